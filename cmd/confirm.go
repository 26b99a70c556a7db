package cmd

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/tagroll/tagroll/internal/plan"
	"github.com/tagroll/tagroll/internal/spec"
)

// asking is when a command asks before it writes.
type asking int

const (
	askAlways asking = iota
	askToReplace
	askNever
)

func (a asking) about(doc plan.Document) bool {
	return a == askAlways || a == askToReplace && doc.Summary.Replace > 0
}

func (a *app) confirm(ctx context.Context, doc plan.Document) error {
	stderr, isFile := a.stderr.(*os.File)
	if !isFile || !term.IsTerminal(int(stderr.Fd())) || !term.IsTerminal(int(a.stdin.Fd())) {
		return spec.Errorf(spec.CodeNotConfirmed, "nothing was written: there is no terminal to ask on").Hintf("pass --yes to write without asking")
	}
	a.printer.Preview(doc)
	s := doc.Summary
	fmt.Fprintf(a.stderr, "\nMake %s? [y/N] ", spec.Plural(s.Add+s.Remove+s.Replace+s.Create, "change"))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	}
	return spec.Errorf(spec.CodeNotConfirmed, "not confirmed: nothing was written")
}
