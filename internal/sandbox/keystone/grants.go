package keystone

import (
	"cmp"
	"slices"
	"strings"
)

const inheritedSuffix = "/inherited_to_projects"

func grantPaths() []string {
	var paths []string
	for _, actor := range []string{"/users/{user}", "/groups/{group}"} {
		tail := actor + "/roles/{role}"
		paths = append(paths, "/v3/system"+tail)
		for _, target := range []string{"/projects/{project}", "/domains/{domain}"} {
			paths = append(paths, "/v3"+target+tail, "/v3/OS-INHERIT"+target+tail+inheritedSuffix)
		}
	}
	return paths
}

func (s *Server) putGrant(c *call) (reply, error) { return s.changeGrant(c, "create", s.grant) }

func (s *Server) deleteGrant(c *call) (reply, error) { return s.changeGrant(c, "revoke", s.ungrant) }

func (s *Server) changeGrant(c *call, verb string, change func(Grant) error) (reply, error) {
	g := Grant{
		UserID: c.PathValue("user"), GroupID: c.PathValue("group"), Inherited: strings.HasSuffix(c.URL.Path, inheritedSuffix),
		Scope: Scope{ProjectID: c.PathValue("project"), DomainID: c.PathValue("domain")},
	}
	action := verb + "_grant"
	if g.Scope == (Scope{}) {
		g.Scope.System, action = true, verb+"_system_grant_for_"+g.actorKind()
	}
	if role := s.roles[c.PathValue("role")]; role != nil {
		g.Role = role.Name
	}
	actorDomain := cmp.Or(domainOf(s.users, g.UserID), domainOf(s.groups, g.GroupID))
	if _, err := fetch(s, c, action, g.Role != RoleAdmin && c.manages(actorDomain, s.domainOfScope(g.Scope)), s.roles, "role"); err != nil {
		return reply{}, err
	}
	if err := change(g); err != nil {
		return reply{}, err
	}
	return noContent()
}

func (g Grant) actorKind() string {
	if g.UserID != "" {
		return "user"
	}
	return "group"
}

func (s *Server) grant(g Grant) error {
	switch {
	case s.roleNamed(g.Role) == nil:
		return errNotFound("role", g.Role)
	case s.users[g.UserID] == nil && s.groups[g.GroupID] == nil:
		return errNotFound(g.actorKind(), g.UserID+g.GroupID)
	case g.Scope.ProjectID != "" && s.projects[g.Scope.ProjectID] == nil:
		return errNotFound("project", g.Scope.ProjectID)
	case !g.Scope.System && s.domains[s.domainOfScope(g.Scope)] == nil:
		return errNotFound("domain", g.Scope.DomainID)
	case !slices.Contains(s.grants, g):
		s.grants = append(s.grants, g)
	}
	return nil
}

func (s *Server) ungrant(g Grant) error {
	i := slices.Index(s.grants, g)
	if i < 0 {
		return errNotFound("role assignment with role", g.Role)
	}
	s.grants = slices.Delete(s.grants, i, i+1)
	return nil
}
