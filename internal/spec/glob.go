package spec

import (
	"fmt"
	"path"
	"strings"
)

// Glob is a pattern with *, ? and [a-z]. Names may hold slashes and backslashes, so neither is special.
type Glob string

// ParseGlob checks a pattern.
func ParseGlob(text string) (Glob, error) {
	if _, err := path.Match(Glob(text).forPath(), ""); err != nil || text == "" {
		return "", fmt.Errorf("%q is not a pattern: * and ? match any characters, [a-z] one of a set, and [[] a bracket", text)
	}
	return Glob(text), nil
}

// Match reports whether the whole name fits the pattern, or is the pattern's very text.
func (g Glob) Match(name string) bool {
	ok, _ := path.Match(g.forPath(), hideSlashes(name))
	return ok || name == string(g)
}

// Selects is Match for a target. Only a pattern with a slash is tried on KIND/NAME, DOMAIN/NAME and a full resource
// name, and a Keystone ID must be given whole, so that g* does not select every group.
func (g Glob) Selects(target Ref, aliases ...string) bool {
	if !strings.Contains(string(g), "/") {
		return string(g) == target.ID || Globs{g}.Match(target.Name) || Globs{g}.Match(aliases...)
	}
	return Globs{g}.Match(target.Names()...)
}

func (g Glob) forPath() string { return strings.ReplaceAll(hideSlashes(string(g)), `\`, `\\`) }

func hideSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

// Globs match what any one of them matches.
type Globs []Glob

// Match reports whether any pattern fits any of the names that are not empty.
func (gs Globs) Match(names ...string) bool {
	for _, g := range gs {
		for _, name := range names {
			if name != "" && g.Match(name) {
				return true
			}
		}
	}
	return false
}
