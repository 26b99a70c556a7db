package spec

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// GroupRef names a Keystone group. With an ID, the ID decides and Name is only a label.
type GroupRef struct {
	Cloud Cloud
	// Domain is a name or an ID. Empty means the login's user domain.
	Domain string
	Name   string
	ID     string
}

func (r GroupRef) String() string { return cmp.Or(r.Name, r.ID) }

// Ref is the reference as reports show it before it is resolved.
func (r GroupRef) Ref() Ref {
	return Ref{Kind: KindGroup, Name: r.String(), ID: r.ID, Domain: r.Domain, Cloud: r.Cloud}
}

// UserRef names a Keystone user. With an ID, the ID decides and Name is only a label.
type UserRef struct {
	// Domain is a name or an ID. Empty means the group's domain or, outside a group, the login's user domain.
	Domain string
	Name   string
	ID     string
}

func (r UserRef) String() string { return cmp.Or(r.Name, r.ID) }

// Ref is the reference as reports show it before it is resolved.
func (r UserRef) Ref() Ref {
	return Ref{Kind: KindUser, Name: r.String(), ID: r.ID, Domain: r.Domain}
}

// Member is one mention of a user.
type Member struct {
	User UserRef
	// Until is the last day of the membership. Empty means no end.
	Until  Date
	Source Source
}

// Nested stands for everyone declared for another group of the same spec.
type Nested struct {
	// Group is as Domain and Name, or ID, were written; an empty Domain means the outer group's.
	Group  GroupRef
	Source Source
}

// Leaver is a user who must be in no declared group of a cloud.
type Leaver struct {
	Cloud  Cloud
	User   UserRef
	Source Source
}

// Group is the desired state of one Keystone group.
type Group struct {
	Ref GroupRef
	// Managed says that the group has a member list, even an empty one.
	Managed bool
	Members []Member
	Nested  []Nested
	Absent  []Member
	Ignore  Globs
	// Prune removes members that are not listed. It is never set on a group that is not Managed.
	Prune bool
	// SkipMissingUsers makes a listed user who is proven not to exist a warning, and lets pruning go on.
	SkipMissingUsers bool
	// AbsentMustExist makes an absent user who does not exist an error. In a file that is a leaver whose
	// account has since been deleted; on a command line it is a typing mistake.
	AbsentMustExist bool
	ReadOnly        bool
	Create          bool
	Description     string
	Source          Source
}

// Date is a UTC day written as 2006-01-02, so that dates order as text.
type Date string

// DateOf is the UTC day of an instant.
func DateOf(t time.Time) Date { return Date(t.UTC().Format(time.DateOnly)) }

// ParseDate accepts only the form that cannot be read in two ways.
func ParseDate(text string) (Date, error) {
	t, err := time.Parse(time.DateOnly, text)
	if wrong, ok := errors.AsType[*time.ParseError](err); ok && strings.Contains(wrong.Message, "out of range") {
		return "", fmt.Errorf("%q is not a date: read as YYYY-MM-DD, there is no such day", text)
	} else if err != nil {
		return "", fmt.Errorf("%q is not a date in the form YYYY-MM-DD", text)
	}
	return DateOf(t), nil
}

// Passed reports whether the day is over. The empty date never is.
func (d Date) Passed(today Date) bool { return d != "" && d < today }
