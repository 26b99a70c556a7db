package gcp

import (
	"regexp"
	"slices"
	"strings"
)

// filter is a list of tests that must all hold.
type filter []func(*Resource) bool

func (f filter) matches(r *Resource) bool {
	return !slices.ContainsFunc(f, func(test func(*Resource) bool) bool { return !test(r) })
}

// field reads one field of a resource, and says whether the resource has it.
type field func(*Resource) (string, bool)

func labelField(name string) field {
	key, isLabel := strings.CutPrefix(name, "labels.")
	if !isLabel || key == "" {
		return nil
	}
	return func(r *Resource) (string, bool) {
		value, present := r.labels[unquote(key)]
		return value, present
	}
}

func computeField(name string) field {
	switch name {
	case "name":
		return func(r *Resource) (string, bool) { return r.Name, true }
	case "id":
		return func(r *Resource) (string, bool) { return r.ID, true }
	default:
		return labelField(name)
	}
}

// filterParser reads the part of Compute's filter language that has only AND.
type filterParser struct {
	comparison, regex *regexp.Regexp
	tests             filter
	sawRegex, sawAIP  bool
}

func parseFilter(text string) (filter, *apiError) {
	if text == "" {
		return nil, nil
	}
	const name, quoted = `^([\pL\pN_."-]+)`, `"(?:[^"\\]|\\.)*"|'[^']*'`
	p := filterParser{
		comparison: regexp.MustCompile(name + `\s*(=|!=|:)\s*(` + quoted + `|[\pL\pN_.-]+|\*)(?:\s+|$)`),
		regex:      regexp.MustCompile(name + `\s+(eq|ne)\s+(` + quoted + `|[^\s"']+)$`),
	}
	if !p.terms(text) || p.sawRegex && p.sawAIP {
		return nil, errorf(InvalidArgument, "Invalid value for field 'filter': '%s'. Invalid list filter expression.", text).because("invalid")
	}
	return p.tests, nil
}

func (p *filterParser) terms(text string) bool {
	rest, ok := p.term(strings.TrimSpace(text))
	rest = strings.TrimSpace(rest)
	if !ok || rest == "" {
		return ok
	}
	return p.terms(strings.TrimPrefix(rest, "AND "))
}

func (p *filterParser) term(text string) (rest string, ok bool) {
	if strings.HasPrefix(text, "(") {
		end := closingParenthesis(text)
		return text[end+1:], end > 0 && p.terms(text[1:end])
	}
	if m := p.regex.FindStringSubmatch(text); m != nil {
		p.sawRegex = true
		whole, err := regexp.Compile("^(?:" + unquote(m[3]) + ")$")
		return "", err == nil && p.add(m[1], m[2] == "ne", whole.MatchString)
	}
	m := p.comparison.FindStringSubmatch(text)
	if m == nil {
		return "", false
	}
	p.sawAIP = true
	want, anyValue := unquote(m[3]), m[2] == ":" && m[3] == "*"
	return text[len(m[0]):], p.add(m[1], m[2] == "!=", func(have string) bool { return anyValue || have == want })
}

func (p *filterParser) add(name string, negate bool, matches func(string) bool) bool {
	read := computeField(name)
	p.tests = append(p.tests, func(r *Resource) bool {
		have, present := read(r)
		return (present && matches(have)) != negate
	})
	return read != nil
}

// closingParenthesis finds the partner of text's first character, or returns -1.
func closingParenthesis(text string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func unquote(text string) string {
	if len(text) < 2 || text[0] != text[len(text)-1] || text[0] != '"' && text[0] != '\'' {
		return text
	}
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(text[1 : len(text)-1])
}
