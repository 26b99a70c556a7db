package gcp

import (
	"path"
	"slices"
	"strings"

	"github.com/tagroll/tagroll/internal/plan"
	"github.com/tagroll/tagroll/internal/spec"
)

// overlap is how a target in trouble may bear on a resource.
type overlap int

const (
	apart overlap = iota
	// nearby is a resource that the target may have been meant to reach: a selector with too few matches may be misspelt.
	nearby
	possible
)

// overlapWith judges a resource that some target reached.
func (e *expansion) overlapWith(r *reached) overlap {
	if slices.ContainsFunc(r.by, func(by mention) bool { return by.from == e }) {
		return possible
	}
	if e.projects != nil && r.project != "" && !e.projects[r.project] {
		return apart
	}
	switch {
	case e.IncludeDisks && r.Kind == spec.KindDisk && kindOf(e.Target) != spec.KindDisk:
		return e.overlapWithDisks()
	case r.Kind != kindOf(e.Target):
		return apart
	case e.Select == nil && mayBeNamed(*e.Resource, r.resource):
		return possible
	case e.Select == nil:
		return apart
	case len(e.errs) > 0 && (!r.described || fits(*e.Select, r.resource)):
		return possible
	case e.tooFew != nil:
		return nearby
	}
	return apart
}

// overlapWithDisks judges disks that the target has not reached, whose instance is not known.
func (e *expansion) overlapWithDisks() overlap {
	switch {
	case len(e.errs) == 0:
		return nearby
	case e.Select == nil && len(e.matches) == 0 && hasCode(e.errs[0], spec.CodeUnknownResource):
		return apart
	}
	return possible
}

// mayBeNamed leaves the location aside, since a wrong one may be why the reference was not resolved.
func mayBeNamed(wanted spec.Resource, r resource) bool {
	name, known := path.Base(wanted.Name), path.Base(r.Name)
	if wanted.Kind == spec.KindServiceAccount && !strings.Contains(name, "@") {
		known, _, _ = strings.Cut(known, "@")
	}
	// A resource that is known only by its number may bear any name.
	return name == known || name == path.Base(r.ID) || !r.described && spec.IsNumber(known) && !spec.IsNumber(name)
}

// hold keeps back what a target in trouble might have decided otherwise.
func (e *expansion) hold(claim plan.Claim, r *reached, how overlap) {
	t := r.target
	t.Hold.Pruning = true
	if e.OnlyRequires() {
		return
	}
	wants := slices.Concat(claim.Tags, claim.Absent)
	if how == possible {
		wants = append(wants, claim.DocumentTags...)
		t.Hold.All = t.Hold.All || claim.InDoubt
	}
	if t.Hold.Keys == nil {
		t.Hold.Keys = map[plan.Key]bool{}
	}
	rank, diskRank := ranksOf(e.Target)
	if r.Kind != kindOf(e.Target) {
		rank = diskRank
	}
	for _, want := range wants {
		if key := want.Item.Key; how == possible || !r.decidesAbove(rank, key) {
			t.Hold.Keys[key] = true
		}
	}
}

// decidesAbove reports whether a claim that outranks rank names the key.
func (r *reached) decidesAbove(rank plan.Rank, key plan.Key) bool {
	names := func(want plan.Want) bool { return want.Item.Key == key }
	return slices.ContainsFunc(r.claims, func(claim plan.Claim) bool {
		return claim.Rank < rank && (slices.ContainsFunc(claim.Tags, names) || slices.ContainsFunc(claim.Absent, names))
	})
}
