package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// Object prints a value by its JSON tags: as YAML if that is the format, and otherwise as JSON.
func Object[T any](p *Printer, value T) error {
	return p.print(func(w io.Writer) error {
		if p.Format() != YAML {
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", "  ")
			return encoder.Encode(value)
		}
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return writeYAML(w, data)
	})
}

// writeYAML goes by way of JSON, so that the two formats cannot differ in fields or order.
// A top-level list is written an element at a time, since nodes take many times the room of their text.
func writeYAML(w io.Writer, data []byte) error {
	in := tokens{json.NewDecoder(bytes.NewReader(data))}
	in.UseNumber()
	top, err := in.open()
	if err != nil {
		return err
	}
	if top.Kind != yaml.MappingNode || !in.More() {
		return in.dump(w, top, top)
	}
	for in.More() {
		if err := in.writeField(w); err != nil {
			return err
		}
	}
	return nil
}

// tokens turns JSON into YAML nodes.
type tokens struct{ *json.Decoder }

func (in tokens) writeField(w io.Writer) error {
	key, err := in.open()
	if err != nil {
		return err
	}
	value, err := in.open()
	if err != nil {
		return err
	}
	holder := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}
	// After a key that is quoted or long, YAML may indent the list, and later elements would not line up.
	const longKey = 100
	if value.Kind != yaml.SequenceNode || !in.More() || key.Style != 0 || len(key.Value) > longKey {
		return in.dump(w, holder, value)
	}
	for list := value; in.More(); holder = list {
		element, err := in.open()
		if err != nil {
			return err
		}
		list.Content = []*yaml.Node{element}
		if err := in.dump(w, holder, element); err != nil {
			return err
		}
	}
	_, err = in.Token()
	return err
}

// dump reads the rest of the open node, and writes the holder that it is part of.
func (in tokens) dump(w io.Writer, holder, open *yaml.Node) error {
	if err := in.fill(open); err != nil {
		return err
	}
	text, err := yaml.Dump(holder, yaml.WithIndent(2), yaml.WithCompactSeqIndent(true), yaml.WithLineWidth(-1))
	if err != nil {
		return err
	}
	_, err = w.Write(text)
	return err
}

// open reads a scalar, or the start of a list or an object.
func (in tokens) open() (*yaml.Node, error) {
	token, err := in.Token()
	switch token := token.(type) {
	case json.Delim:
		if token == '[' {
			return &yaml.Node{Kind: yaml.SequenceNode}, nil
		}
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	case string:
		return stringNode(token), nil
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, err
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
	}
}

func (in tokens) fill(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return nil
	}
	for in.More() {
		child, err := in.open()
		if err != nil {
			return err
		}
		if err := in.fill(child); err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	_, err := in.Token()
	return err
}

// stringNode also quotes what only a YAML 1.1 reader would take for something else, such as no or 1:30.
func stringNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	words := []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
	if strings.IndexFunc(text, unicode.IsLetter) != 0 || printable(text) != text || slices.Contains(words, strings.ToLower(text)) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
