package manifest

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tagroll/tagroll/internal/spec"
)

// jsonReader gives JSON as YAML nodes. The YAML parser would refuse an emoji that is escaped in two halves,
// and would hold every token of the file in memory at once.
type jsonReader struct {
	*json.Decoder
	content string
	// at is the line at offset.
	at     spec.Source
	offset int
}

// parseJSON takes valid JSON whose depth is within the limit.
func parseJSON(name, content string) (*yaml.Node, error) {
	r := jsonReader{Decoder: json.NewDecoder(strings.NewReader(content)), content: content, at: spec.Source{File: name, Line: 1}}
	r.UseNumber()
	return r.node()
}

func (r *jsonReader) node() (*yaml.Node, error) {
	token, err := r.Token()
	if err != nil {
		return nil, err
	}
	end := int(r.InputOffset())
	r.at.Line, r.offset = r.at.Line+strings.Count(r.content[r.offset:end], "\n"), end
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: r.at.Line}
	switch token := token.(type) {
	case json.Delim:
		if n.Kind = yaml.SequenceNode; token == '{' {
			n.Kind = yaml.MappingNode
		}
		return n, r.fill(n)
	case string:
		n.Value, n.Style = token, yaml.DoubleQuotedStyle
	case nil:
		n.Value, n.Tag = "null", "!!null"
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, nil
}

func (r *jsonReader) fill(n *yaml.Node) error {
	for r.More() {
		item, err := r.node()
		if err != nil {
			return err
		}
		n.Content = append(n.Content, item)
	}
	_, err := r.Token()
	return err
}
