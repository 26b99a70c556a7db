package openstack

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/tagroll/tagroll/internal/spec"
	"github.com/tagroll/tagroll/internal/transport"
)

const longestName = 255

// LooksLikeID reports whether text has the form of an ID that Keystone makes: 32 hex digits, or 64 for LDAP.
func LooksLikeID(text string) bool {
	return (len(text) == 32 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// query asks for a user or group by ID or else by name. With an ID, the domain is only where it most likely is.
type query struct {
	domain   domain
	name, id string
}

// domain has its ID for a name where the login may not read the name.
type domain = tokens.Domain

func newQuery(in domain, name, id string) query {
	if id != "" {
		name = ""
	}
	return query{domain: in, name: name, id: id}
}

// missing is the error for what is proven not to exist.
func (q query) missing(in collection) error {
	if q.id != "" {
		return spec.Errorf(in.unknown(), "no %s has the ID %q", in.noun(), q.id)
	}
	return spec.Errorf(in.unknown(), "no %s %q%s", in.noun(), q.name, q.place())
}

func (q query) place() string {
	if q.domain.ID == "" {
		return ""
	}
	return " in domain " + q.domain.Name
}

// only is the one entry of a name.
func (q query) only(in collection, matches []entry) (entry, error) {
	switch len(matches) {
	case 0:
		return entry{}, q.missing(in)
	case 1:
		return matches[0], nil
	}
	var ids []string
	for _, match := range matches {
		ids = append(ids, match.ID)
	}
	slices.Sort(ids)
	return entry{}, spec.Errorf(spec.CodeAmbiguous, "%d %s%s go by the name %q", len(ids), in, q.place(), q.name).
		Hintf("name the one you mean by its ID: %s.", spec.Abridge(ids, shownNames))
}

func (s *session) lookUp(ctx context.Context, in collection, q query) (entry, error) {
	if q.id != "" {
		return s.lookUpID(ctx, in, q)
	}
	return s.lookUpName(ctx, in, q)
}

func (s *session) lookUpID(ctx context.Context, in collection, q query) (entry, error) {
	// Servers decode a path before they route it, so these would reach some other resource.
	if strings.Contains(q.id, "/") || strings.Trim(q.id, ".") == "" {
		return entry{}, q.missing(in)
	}
	var reply map[string]entry
	err := get(ctx, s.client, s.client.ServiceURL(string(in), url.PathEscape(q.id)), &reply)
	found := reply[in.noun()]
	switch status, message := refusalOf(err); {
	case status == http.StatusNotFound && message != "":
		return entry{}, q.missing(in)
	case err == nil && found.ID == "":
		return entry{}, errNotKeystone
	}
	return found, err
}

// lookUpName takes an exact name, or else one that the server's filter returns and that differs only in case or Unicode form.
func (s *session) lookUpName(ctx context.Context, in collection, q query) (entry, error) {
	filter := url.Values{"name": {q.name}}
	if in != domainTable {
		if s.hides(q.domain.ID) {
			return entry{}, s.outOfSight(in.noun() + " " + strconv.Quote(q.name) + q.place())
		}
		filter.Set("domain_id", q.domain.ID)
	}
	if strings.TrimSpace(q.name) == "" || utf8.RuneCountInString(q.name) > longestName {
		return entry{}, q.missing(in)
	}
	found, err := s.list(ctx, in, string(in), filter, allPages)
	if err != nil {
		return entry{}, err
	}
	if !found.whole {
		return entry{}, cutShort(string(in) + " named " + strconv.Quote(q.name))
	}
	var exact, alike []entry
	for _, row := range found.rows {
		switch {
		case row.DomainID != q.domain.ID:
		case row.Name == q.name:
			exact = append(exact, row)
		case spec.Fold(row.Name) == spec.Fold(q.name):
			alike = append(alike, row)
		}
	}
	if len(exact) == 0 {
		return q.only(in, alike)
	}
	return q.only(in, exact)
}

// inexact warns of a name that is not spelt as the server spells it.
func inexact(in collection, written, found string) spec.Problem {
	return spec.Warnf(spec.CodeInexactName, "%s %q is spelt %q in Keystone", in.noun(), written, found).Hintf("write it as Keystone does")
}

func (who identity) domains() []domain {
	return slices.DeleteFunc([]domain{who.User.Domain, who.Project.Domain, who.Domain}, func(d domain) bool { return d.ID == "" })
}

// findDomain takes a name or an ID. Empty means the login's user domain.
func (s *session) findDomain(ctx context.Context, text string) (domain, error) {
	for _, d := range s.identity.domains() {
		if text == "" || text == d.ID || text == d.Name {
			return d, nil
		}
	}
	return s.domainsByText.Get(text, func() (domain, error) {
		found, err := s.lookUpDomain(ctx, text)
		if err != nil {
			return domain{}, err
		}
		return s.rememberDomain(found), nil
	})
}

func (s *session) rememberDomain(found entry) domain {
	d := domain{ID: found.ID, Name: found.Name}
	_, _ = s.domainsByID.Get(d.ID, func() (domain, error) { return d, nil })
	return d
}

func (s *session) lookUpDomain(ctx context.Context, text string) (entry, error) {
	first, second := query{name: text}, query{id: text}
	if text == defaultDomainID || LooksLikeID(text) {
		first, second = second, first
	}
	found, err := s.lookUp(ctx, domainTable, first)
	if codeOf(err) != spec.CodeUnknownDomain && statusOf(err) != http.StatusForbidden {
		return found, err
	}
	found, other := s.lookUp(ctx, domainTable, second)
	switch {
	case other == nil:
		return found, nil
	case s.identity.Domain.ID != "":
		return entry{}, s.outOfSight("domain " + strconv.Quote(text))
	case codeOf(err) != spec.CodeUnknownDomain:
		return entry{}, err
	case codeOf(other) != spec.CodeUnknownDomain:
		return entry{}, other
	}
	all, _ := s.list(transport.Once(ctx), domainTable, string(domainTable), nil, 1) // Only for the hint.
	return entry{}, spec.Errorf(spec.CodeUnknownDomain, "no domain has the name or ID %q", text).Hintf("%s", spec.DidYouMean(text, namesOf(all.rows)))
}

func (s *session) domainByID(ctx context.Context, id string) (domain, error) {
	for _, d := range s.identity.domains() {
		if d.ID == id {
			return d, nil
		}
	}
	return s.domainsByID.Get(id, func() (domain, error) {
		found, err := s.lookUpID(ctx, domainTable, query{id: id})
		if statusOf(err) == http.StatusForbidden || codeOf(err) == spec.CodeUnknownDomain {
			err = nil
		}
		return domain{ID: id, Name: cmp.Or(found.Name, id)}, err
	})
}

func namesOf(rows []entry) []string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = row.Name
	}
	return names
}

func (s *session) userRef(ctx context.Context, user entry) (spec.Ref, error) {
	d, err := s.domainByID(ctx, user.DomainID)
	return spec.Ref{Kind: spec.KindUser, Name: user.Name, ID: user.ID, Domain: d.Name, Disabled: bool(user.Disabled)}, err
}

func (s *session) groupRef(ctx context.Context, group entry) (spec.Ref, error) {
	d, err := s.domainByID(ctx, group.DomainID)
	return spec.Ref{Kind: spec.KindGroup, Name: group.Name, ID: group.ID, Domain: d.Name, Cloud: s.cloud}, err
}
