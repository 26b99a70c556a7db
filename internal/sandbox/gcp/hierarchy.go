package gcp

import (
	"slices"
	"strings"
)

func (s *Server) hierarchyRoutes() []route {
	const api = ResourceManagerAPI
	return []route{
		get(api, "v3/organizations/*", s.getNode(Organization)),
		get(api, "v3/folders/*", s.getNode(Folder)),
		get(api, "v3/projects/*", s.getNode(Project)),
		get(api, "v3/folders", s.listNodes(Folder)),
		get(api, "v3/projects", s.listNodes(Project)),
		get(api, "v3/projects:search", s.searchProjects),
		post(api, "v3/organizations/*:testIamPermissions", s.testNodePermissions(Organization)),
		post(api, "v3/folders/*:testIamPermissions", s.testNodePermissions(Folder)),
		post(api, "v3/projects/*:testIamPermissions", s.testNodePermissions(Project)),
	}
}

// node finds an organization, folder or project on which the caller has the permission.
func (s *Server) node(c *call, name, permission string, kinds ...Kind) (*Resource, *apiError) {
	prefix, id, _ := strings.Cut(name, "/")
	kind := Kind("resourcemanager." + prefix)
	if !slices.Contains(kinds, kind) || id == "" || kind != Project && !isNumber(id) {
		return nil, invalidName(name)
	}
	r := s.nodes[name]
	if r == nil || s.denied(c, permission, r.FullName) {
		return nil, iamDenied(ResourceManagerAPI, permission, "//"+string(ResourceManagerAPI)+"/"+name)
	}
	return r, nil
}

func (s *Server) getNode(kind Kind) handler {
	return func(c *call) (object, *apiError) {
		r, fault := s.node(c, kind.collection()+"/"+c.args[0], string(kind)+".get", kind)
		if fault != nil {
			return nil, fault
		}
		return c.nodeReply(r), nil
	}
}

func (s *Server) listNodes(kind Kind) handler {
	return func(c *call) (object, *apiError) {
		parent, fault := s.node(c, c.query.Get("parent"), string(kind)+".list", Organization, Folder)
		if fault != nil {
			return nil, fault
		}
		showDeleted := c.query.Get("showDeleted") == "true"
		children := where(s.collections[collection{parent, kind}], func(r *Resource) bool { return showDeleted || !r.deleting })
		return listReply(s, c, tagPaging(), kind.collection(), children, c.nodeReply)
	}
}

func (r *Resource) state() (name string, number int) {
	if r.deleting {
		return "DELETE_REQUESTED", 2
	}
	return "ACTIVE", 1
}

func (c *call) nodeReply(r *Resource) object {
	reply := object{
		"name": r.nodeName(), "displayName": r.Name, "state": c.enum(r.state()),
		"createTime": createTime, "updateTime": createTime, "etag": `W/"` + r.ID + `"`,
	}
	if r.Parent != nil {
		reply["parent"] = r.Parent.nodeName()
	}
	if r.Kind == Project {
		reply["projectId"] = r.Name
	}
	return reply.labels("labels", r.labels)
}

// searchProjects matches any of the query's terms, as the API documents, unless AND joins them.
// Projects that the caller may not get are left out without a word.
func (s *Server) searchProjects(c *call) (object, *apiError) {
	alternatives, fault := parseSearch(c.query.Get("query"))
	if fault != nil {
		return nil, fault
	}
	found := where(s.projects, func(r *Resource) bool {
		return !s.denied(c, string(Project)+".get", r.FullName) &&
			slices.ContainsFunc(alternatives, func(terms filter) bool { return terms.matches(r) })
	})
	return listReply(s, c, tagPaging(), "projects", found, c.nodeReply)
}

func parseSearch(query string) ([]filter, *apiError) {
	alternatives, joined := []filter{nil}, true
	for word := range strings.FieldsSeq(query) {
		if word == "AND" || word == "OR" {
			joined = word == "AND"
			continue
		}
		name, want, _ := strings.Cut(strings.ToLower(strings.Replace(word, "=", ":", 1)), ":")
		field := searchField(name)
		if field == nil || want == "" {
			return nil, errorf(InvalidArgument, "Invalid query: '%s'.", query)
		}
		if !joined {
			alternatives = append(alternatives, nil)
		}
		want, prefix := strings.CutSuffix(strings.Trim(want, `"`), "*")
		last := &alternatives[len(alternatives)-1]
		*last, joined = append(*last, func(r *Resource) bool {
			have, present := field(r)
			have = strings.ToLower(have)
			return present && (have == want || prefix && strings.HasPrefix(have, want))
		}), false
	}
	return alternatives, nil
}

func searchField(name string) field {
	ofParent := func(part func(*Resource) string) field {
		return func(r *Resource) (string, bool) {
			if r.Parent == nil {
				return "", false
			}
			return part(r.Parent), true
		}
	}
	switch name {
	case "id", "projectid", "name", "displayname":
		return func(r *Resource) (string, bool) { return r.Name, true }
	case "projectnumber":
		return func(r *Resource) (string, bool) { return r.ID, true }
	case "state", "lifecyclestate":
		return func(r *Resource) (string, bool) { state, _ := r.state(); return state, true }
	case "parent":
		return ofParent((*Resource).nodeName)
	case "parent.id":
		return ofParent(func(p *Resource) string { return p.ID })
	case "parent.type":
		return ofParent(func(p *Resource) string { return strings.TrimSuffix(p.Kind.collection(), "s") })
	default:
		return labelField(name)
	}
}

func (s *Server) testNodePermissions(kind Kind) handler {
	return func(c *call) (object, *apiError) {
		r := s.nodes[kind.collection()+"/"+c.args[0]]
		if r == nil {
			return nil, errorf(PermissionDenied, "The caller does not have permission")
		}
		return s.testPermissions(c, r.FullName)
	}
}
