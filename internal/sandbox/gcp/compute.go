package gcp

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const computeLink = "https://www.googleapis.com/compute/v1/"

// computeScopes says where the common Compute kinds live. Other kinds live wherever they are seeded.
func computeScopes() map[Kind][]string {
	return map[Kind][]string{
		Instance: {"zones"}, Disk: {"zones", "regions"}, Subnetwork: {"regions"},
		Snapshot: {global}, Image: {global}, Network: {global}, Firewall: {global},
	}
}

func computeScope(location string) string {
	switch {
	case location == global:
		return global
	case isZone(location):
		return "zones/" + location
	default:
		return "regions/" + location
	}
}

func (s *Server) computeRoutes() []route {
	const root = "compute/v1/projects/*/"
	routes := []route{get(ComputeAPI, root+"aggregated/*", s.aggregatedList)}
	for _, scope := range []string{global, "zones/*", "regions/*"} {
		routes = append(routes,
			get(ComputeAPI, root+scope+"/*", s.inScope(scope, s.listCompute)),
			get(ComputeAPI, root+scope+"/*/*", s.inScope(scope, s.getCompute)))
	}
	return routes
}

// computePlace is a Compute request's collection, in one zone, one region or the global scope.
type computePlace struct {
	collection
	location string
}

func (s *Server) inScope(scope string, handle func(*call, computePlace) (object, *apiError)) handler {
	scopeKind, _, _ := strings.Cut(scope, "/")
	return func(c *call) (object, *apiError) {
		location, name := global, c.args[1]
		if scope != global {
			location, name = c.args[1], c.args[2]
		}
		kind := ComputeKind(name)
		if scopes, fixed := computeScopes()[kind]; fixed && !slices.Contains(scopes, scopeKind) {
			return nil, noSuchURL()
		}
		project := s.project(c.args[0])
		switch {
		case project == nil:
			return nil, missing(ComputeAPI, "projects/"+c.args[0])
		case scope != global && (!s.locations[location] || !strings.Contains(location, "-") || computeScope(location) != scopeKind+"/"+location):
			return nil, errorf(InvalidArgument, "Invalid value for field '%s': '%s'. Unknown %[1]s.", strings.TrimSuffix(scopeKind, "s"), location).because("invalid")
		case s.unreachable(location):
			return nil, locationDown(location)
		}
		return handle(c, computePlace{collection{project, kind}, location})
	}
}

func (s *Server) getCompute(c *call, at computePlace) (object, *apiError) {
	name := computeScope(at.location) + "/" + at.kind.collection() + "/" + c.args[len(c.args)-1]
	r, fault := s.lookUp(c, address{at.parent, at.kind, name})
	if fault != nil {
		return nil, fault
	}
	return computeReply(r), nil
}

// matching returns a project's resources of one kind that pass the request's filter.
func (s *Server) matching(c *call, in collection) ([]*Resource, *apiError) {
	all, seeded := s.collections[in]
	if _, common := computeScopes()[in.kind]; !common && !seeded {
		return nil, noSuchURL()
	}
	if permission := string(in.kind) + ".list"; s.denied(c, permission, in.parent.FullName) {
		return nil, iamDenied(ComputeAPI, permission, "projects/"+in.parent.Name)
	}
	tests, fault := parseFilter(c.query.Get("filter"))
	if fault != nil {
		return nil, fault
	}
	return where(all, tests.matches), nil
}

func (s *Server) listCompute(c *call, at computePlace) (object, *apiError) {
	found, fault := s.matching(c, at.collection)
	if fault != nil {
		return nil, fault
	}
	found = where(found, func(r *Resource) bool { return r.Location == at.location })
	reply, fault := listReply(s, c, computePaging(), "items", found, computeReply)
	if fault != nil {
		return nil, fault
	}
	return reply.text("kind", computeType(at.kind)+"List"), nil
}

func (s *Server) aggregatedList(c *call) (object, *apiError) {
	project, kind := s.project(c.args[0]), ComputeKind(c.args[1])
	scopes, fixed := computeScopes()[kind]
	if slices.Contains(scopes, global) {
		return nil, noSuchURL()
	}
	if project == nil {
		return nil, missing(ComputeAPI, "projects/"+c.args[0])
	}
	found, fault := s.matching(c, collection{project, kind})
	if fault != nil {
		return nil, fault
	}
	locations := s.locationsWhere(func(l string) bool {
		return isZone(l) && (!fixed || slices.Contains(scopes, "zones")) || isRegion(l) && (!fixed || slices.Contains(scopes, "regions"))
	})
	down := where(locations, s.unreachable)
	if len(down) > 0 && c.query.Get("returnPartialSuccess") != "true" {
		return nil, locationDown(down[0])
	}
	found, next, fault := page(s, c, computePaging(), where(found, func(r *Resource) bool { return !s.unreachable(r.Location) }))
	if fault != nil {
		return nil, fault
	}
	reply := object{"kind": computeType(kind) + "AggregatedList", "items": s.scopedLists(kind, locations, found)}
	return with(reply, "unreachables", each(down, computeScope)).text("nextPageToken", next), nil
}

// scopedLists has an entry for every scope: its resources, or a warning that says why it has none.
func (s *Server) scopedLists(kind Kind, locations []string, found []*Resource) object {
	items := object{}
	for _, location := range locations {
		scope := computeScope(location)
		code, message := "NO_RESULTS_ON_PAGE", "There are no results for scope '"+scope+"' on this page."
		if s.unreachable(location) {
			code, message = "UNREACHABLE", "The scope '"+scope+"' could not be reached."
		}
		items[scope] = object{"warning": object{"code": code, "message": message, "data": []object{{"key": "scope", "value": scope}}}}
	}
	byLocation := map[string][]object{}
	for _, r := range found {
		byLocation[r.Location] = append(byLocation[r.Location], computeReply(r))
	}
	for location, list := range byLocation {
		items[computeScope(location)] = object{kind.collection(): list}
	}
	return items
}

func computeType(kind Kind) string { return "compute#" + strings.TrimSuffix(kind.collection(), "s") }

func computeReply(r *Resource) object {
	reply := object{
		"kind": computeType(r.Kind), "id": r.ID, "name": r.Name,
		"selfLink": computeLink + r.relativeName(), "creationTimestamp": createTime,
	}.labels("labels", r.labels)
	scope := computeLink + path.Join("projects", r.Parent.Name, computeScope(r.Location))
	if isZone(r.Location) {
		reply["zone"] = scope
	} else if r.Location != global {
		reply["region"] = scope
	}
	if r.Kind == Instance {
		reply["status"] = "RUNNING"
	}
	return with(reply, "disks", attachedDisks(r))
}

func attachedDisks(r *Resource) []object {
	var disks []object
	for i := range len(r.disks) + r.scratch {
		disk := object{"kind": "compute#attachedDisk", "index": i, "type": "SCRATCH", "boot": false, "deviceName": fmt.Sprint("local-ssd-", i)}
		if i < len(r.disks) {
			disk["type"], disk["boot"], disk["deviceName"] = "PERSISTENT", i == 0, fmt.Sprint("persistent-disk-", i)
			disk["source"] = computeLink + r.disks[i].relativeName()
		}
		disks = append(disks, disk)
	}
	return disks
}
