package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/tagroll/tagroll/internal/spec"
)

// read takes in every document of one file.
func (f file) read(r io.Reader) {
	if err := f.readDocuments(r); err != nil {
		f.groupsMissed, f.objects.missed = true, true
		f.fail(err, spec.Source{File: f.name})
	}
}

func (f file) readDocuments(r io.Reader) error {
	content, err := readText(f.name, r, &f.budget.bytes)
	if err != nil {
		return err
	}
	if err := f.budget.values.spend(estimateValues(content)); err != nil {
		return err
	}
	d := &decoder{file: f, isJSON: looksLikeJSON(content), wrapped: map[*yaml.Node]bool{}}
	if d.isJSON {
		content = joinSurrogates(content)
	}
	documents, err := yaml.NewLoader(strings.NewReader(content), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth))))
	if err != nil {
		return err
	}
	s := survey{decoder: d, unread: content, sizes: map[*yaml.Node]int{}}
	for !f.stopped {
		var root yaml.Node
		if err := documents.Load(&root); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return syntaxProblem(f.name, content, err)
		}
		if _, err := s.measure(&root); err != nil {
			return err
		}
		if err := d.readDocument(root.Content[0]); err != nil {
			return err
		}
	}
	return nil
}

func looksLikeJSON(content string) bool {
	return strings.HasPrefix(strings.TrimSpace(content), "{") && json.Valid([]byte(content))
}

// joinSurrogates rewrites the one JSON escape that YAML lacks: a character written as two halves.
func joinSurrogates(content string) string {
	if !strings.Contains(content, `\ud`) && !strings.Contains(content, `\uD`) {
		return content
	}
	return regexp.MustCompile(`\\\\|(?i:\\ud[89ab]\w\w\\ud[c-f]\w\w)`).ReplaceAllStringFunc(content, func(escape string) string {
		var character string
		if err := json.Unmarshal([]byte(`"`+escape+`"`), &character); err != nil {
			return escape
		}
		return strings.Trim(strconv.QuoteToASCII(character), `"`)
	})
}

// readDocument tells the kinds of document apart. An error ends the file.
func (d *decoder) readDocument(n *yaml.Node) error {
	if isNull(n) {
		return nil
	}
	at := spec.Source{File: d.name, Line: n.Line}
	kind, version := peek(n, "kind"), peek(n, "version")
	switch number, _ := strconv.Atoi(version); {
	case peek(n, "apiVersion") != "" && kind != "":
		d.readObject(n)
	case kind == "Plan":
		return spec.Errorf(spec.CodeUsage, "this is a saved plan, not a manifest").At(at).Hintf("give it to tagroll apply or tagroll show, without -f")
	case kind == "Receipt":
		return spec.Errorf(spec.CodeUsage, "this is a receipt, not a manifest").At(at).Hintf("give it to tagroll undo or tagroll show, without -f")
	case number > formatVersion:
		d.groupsMissed = true
		d.add(spec.Errorf(spec.CodeInvalid, "this manifest has version %d, and this tagroll reads version %d", number, formatVersion).
			At(at).Hintf("use a newer tagroll"))
	case !resemblesManifest(n):
		d.groupsMissed = true
		d.add(spec.Errorf(spec.CodeInvalid, "this is neither a manifest nor a Kubernetes object").At(at).
			Hintf("a manifest has the fields version, openstack and gcp at the top; keep other files out of the folders given to -f"))
	default:
		var doc document
		d.decode(n, &doc, place{line: n.Line, label: "the manifest"})
		d.addDocument(doc)
	}
	return nil
}

// resemblesManifest spares a file of another purpose an error for each of its fields.
func resemblesManifest(n *yaml.Node) bool {
	if n.Kind != yaml.MappingNode {
		return false
	}
	for i := 0; i < len(n.Content); i += 2 {
		if spec.Nearest(n.Content[i].Value, []string{"version", "openstack", "gcp", "groups", "targets"}) != "" {
			return true
		}
	}
	return len(n.Content) == 0
}

// survey walks a file's nodes once, in the order of the text and without following aliases.
type survey struct {
	*decoder
	// sizes holds what each finished anchor expands to.
	sizes map[*yaml.Node]int
	// unread is the text after line, which is width characters long.
	unread      string
	line, width int
}

// measure gives the size that a node expands to, and notes the unquoted text that runs over a line's end.
func (s *survey) measure(n *yaml.Node) (int, error) {
	at := spec.Source{File: s.name, Line: n.Line}
	if n.Kind == yaml.AliasNode {
		size, finished := s.sizes[n.Alias]
		if !finished {
			return 0, spec.Errorf(spec.CodeSyntax, "this alias is inside the value that it stands for").At(at).Hintf("take the alias out")
		}
		if err := s.budget.aliasGrowth.spend(size); err != nil {
			return 0, spec.AsProblem(err, spec.CodeLimit).At(at)
		}
		return size, nil
	}
	if isPlain(n) && strings.ContainsAny(n.Value, " \n") && n.Column-1+utf8.RuneCountInString(n.Value) > s.widthOf(n.Line) {
		s.wrapped[n] = true
	}
	size := 1 + len(n.Value)/bytesPerValue
	for _, child := range n.Content {
		childSize, err := s.measure(child)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if n.Anchor != "" {
		s.sizes[n] = size
	}
	return size, nil
}

func (s *survey) widthOf(line int) int {
	for ; s.line < line; s.line++ {
		// The parser also ends a line at these three characters of Unicode.
		end := strings.IndexAny(s.unread, "\n\u0085\u2028\u2029")
		if end < 0 {
			end = len(s.unread)
		}
		_, size := utf8.DecodeRuneInString(s.unread[end:])
		s.width, s.unread = utf8.RuneCountInString(strings.TrimRight(s.unread[:end], " \t")), s.unread[end+size:]
	}
	return s.width
}
