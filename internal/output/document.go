package output

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/tagroll/tagroll/internal/plan"
	"github.com/tagroll/tagroll/internal/spec"
)

// Document prints the result of diff, plan, or a command that writes. Problems are told even if stdout fails.
func (p *Printer) Document(doc plan.Document) error {
	switch p.Format() {
	case JSON, YAML:
		defer p.recap(p.untold(doc.Problems))
		doc.Changes, doc.Problems = orEmpty(doc.Changes), orEmpty(doc.Problems)
		return Object(p, doc)
	case Markdown:
		defer p.recap(p.untold(doc.Problems))
		return p.printText(documentPage(doc).String())
	case JUnit:
		defer p.recap(p.untold(doc.Problems))
		return p.print(documentSuite(doc).write)
	case GitHub:
		return p.annotate(doc, summarise(doc))
	case CSV:
		err := p.print(func(w io.Writer) error { return writeCSV(w, fullChangeColumns(), doc.Changes, !p.options.NoHeaders) })
		if len(doc.Access) > 0 {
			p.Notef("CSV holds only the changes; for the roles, use another format")
		}
		p.Problems(p.untold(doc.Problems))
		return cmp.Or(err, p.printSummary(summarise(doc)))
	default:
		return p.documentTable(doc)
	}
}

func (p *Printer) documentTable(doc plan.Document) error {
	changes, access := doc.Changes, doc.Access
	if p.previewed != nil && p.stdout.isTerminal() {
		changes, access = slices.DeleteFunc(slices.Clone(changes), func(c plan.Change) bool { return c.Status == plan.Done }), nil
	}
	err := p.print(func(w io.Writer) error {
		return newLabels(doc).writeTables(w, p.stdout, changes, access, !p.options.NoHeaders)
	})
	p.Problems(p.untold(doc.Problems))
	return cmp.Or(err, p.printSummary(summarise(doc)))
}

// Preview shows a plan as a table on stderr, before a prompt. Document does not tell its problems again.
func (p *Printer) Preview(doc plan.Document) {
	p.progress.stopFor(func() {
		// A failure of stderr has nowhere to be reported.
		w := bufio.NewWriter(p.stderr)
		_ = newLabels(doc).writeTables(w, p.stderr, doc.Changes, doc.Access, true)
		_ = w.Flush()
	})
	p.Problems(doc.Problems)
	p.Notef("%s", summarise(doc))
	p.previewed = map[spec.Problem]bool{}
	for _, problem := range doc.Problems {
		p.previewed[problem] = true
	}
}

func (p *Printer) untold(problems spec.Problems) spec.Problems {
	return slices.DeleteFunc(slices.Clone(problems), func(problem spec.Problem) bool { return p.previewed[problem] })
}

// writeTables ends each table with an empty line, except that without headers one only separates the two.
func (l labels) writeTables(w io.Writer, to stream, changes []plan.Change, access []plan.Grant, headers bool) error {
	if len(changes) > 0 {
		if err := writeTable(w, to, l.changeColumns(), changes, headers); err != nil {
			return err
		}
		if headers || len(access) > 0 {
			fmt.Fprintln(w)
		}
	}
	if len(access) == 0 {
		return nil
	}
	err := writeTable(w, to, l.accessColumns(), access, headers)
	if headers {
		fmt.Fprintln(w)
	}
	return err
}
