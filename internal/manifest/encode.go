package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"go.yaml.in/yaml/v4"
)

// encode is the reverse of decode: the YAML of a value, with the fields that are given.
func encode(v value) *yaml.Node {
	if l, ok := v.(leaf); ok {
		return l.encode()
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	fields := newFieldSet(v)
	for i, name := range fields.names {
		if field := fields.in(v, i); field.marker().given() {
			n.Content = append(n.Content, textNode(name), encode(field))
		}
	}
	if short, ok := v.(abbreviated); ok {
		if short.shortForm().given() && len(n.Content) <= 2 {
			return short.shortForm().encode()
		}
		n.Style = yaml.FlowStyle
	}
	if noted, ok := v.(interface{ comment() string }); ok && noted.comment() != "" {
		commented := n
		if n.Style != yaml.FlowStyle {
			commented = n.Content[1]
		}
		commented.LineComment = "# " + strings.Trim(strconv.Quote(noted.comment()), `"`)
	}
	return n
}

func (t *text) encode() *yaml.Node { return textNode(t.value) }

func (f *flag) encode() *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(f.value)}
}

func (c *count) encode() *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.Itoa(c.value)}
}

func (l *list[T]) encode() *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for i := range l.items {
		n.Content = append(n.Content, encode(any(&l.items[i]).(value)))
	}
	return n
}

func (p *pairs) encode() *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, item := range p.items {
		n.Content = append(n.Content, textNode(item.key), item.encode())
	}
	return n
}

func (t *tagSet) encode() *yaml.Node {
	if t.asList.given() {
		return t.asList.encode()
	}
	return t.asMap.encode()
}

// textNode leaves text unquoted only where every YAML reader, of version 1.1 too, takes it as that text.
func textNode(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	first := strings.IndexFunc(s, unicode.IsLetter) == 0 || strings.Contains(s, "/") && !strings.ContainsAny(s[:1], "-@.")
	odd := strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(digits+"-_./@", r) })
	if !first || odd || slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(s)) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func toJSON(n *yaml.Node) ([]byte, error) {
	var compact, indented bytes.Buffer
	writeJSON(&compact, n)
	err := json.Indent(&indented, compact.Bytes(), "", "  ")
	return append(indented.Bytes(), '\n'), err
}

// writeJSON keeps the order of the fields, which a Go map would lose.
func writeJSON(out *bytes.Buffer, n *yaml.Node) {
	if n.Kind == yaml.ScalarNode {
		if n.Tag == "!!str" {
			writeJSONString(out, n.Value)
		} else {
			out.WriteString(n.Value)
		}
		return
	}
	brackets, separators := "[]", ",,"
	if n.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out.WriteByte(brackets[0])
	for i, child := range n.Content {
		if i > 0 {
			out.WriteByte(separators[i%2])
		}
		writeJSON(out, child)
	}
	out.WriteByte(brackets[1])
}

// writeJSONString escapes more than JSON must: a YAML reader refuses raw control characters, and a terminal obeys them.
func writeJSONString(out *bytes.Buffer, s string) {
	out.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(out, `\u%04x`, unit)
			}
		}
	}
	out.WriteByte('"')
}
