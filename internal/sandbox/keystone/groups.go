package keystone

func (s *Server) groupView(c *call, g *Group) object {
	view := object{"id": g.ID, "name": g.Name, "domain_id": g.DomainID, "links": c.self("groups/" + g.ID)}
	if !s.isLDAP(g.DomainID) {
		view["description"] = g.Description
	}
	return view
}

func (s *Server) listGroups(c *call) (reply, error) {
	if err := s.allow(c, "list_groups", c.lists()); err != nil {
		return reply{}, err
	}
	return serveList(s, c, listing[*Group]{
		key: "groups", kind: directoryList, rows: candidates(c, s.groups, s.groupsByName), view: s.groupView,
		inDomain: s.listDomain(c), visibleIn: c.caller.scope.DomainID,
	})
}

func (s *Server) readGroup(c *call, action string) (*Group, error) {
	return fetch(s, c, action, c.reads(domainOf(s.groups, c.PathValue("group"))), s.groups, "group")
}

func (s *Server) groupToChange(c *call, action string) (*Group, error) {
	g, err := fetch(s, c, action, c.manages(domainOf(s.groups, c.PathValue("group"))), s.groups, "group")
	if err != nil {
		return nil, err
	}
	return g, s.writable(g.DomainID)
}

func (s *Server) getGroup(c *call) (reply, error) {
	g, err := s.readGroup(c, "get_group")
	if err != nil {
		return reply{}, err
	}
	return found("group", s.groupView(c, g))
}

func (s *Server) postGroup(c *call) (reply, error) {
	f, err := s.toCreate(c, "group")
	if err != nil {
		return reply{}, err
	}
	if err := s.writable(f.DomainID); err != nil {
		return reply{}, err
	}
	g, err := s.createGroup(f.DomainID, f.name())
	if err != nil {
		return reply{}, err
	}
	g.Description, _ = optional(f.Description)
	return created("group", s.groupView(c, g))
}

func (s *Server) patchGroup(c *call) (reply, error) {
	g, err := s.groupToChange(c, "update_group")
	if err != nil {
		return reply{}, err
	}
	f, err := c.fields("group")
	if err == nil && f.Name != nil {
		err = s.renameGroup(g, *f.Name)
	}
	if err != nil {
		return reply{}, err
	}
	if f.Description != nil {
		g.Description = *f.Description
	}
	return found("group", s.groupView(c, g))
}

func (s *Server) deleteGroup(c *call) (reply, error) {
	g, err := s.groupToChange(c, "delete_group")
	if err != nil {
		return reply{}, err
	}
	s.dropGroup(g)
	return noContent()
}
