package cmd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tagroll/tagroll/internal/spec"
	"github.com/tagroll/tagroll/internal/work"
)

func TestAWorkersPanicExits70(t *testing.T) {
	var stderr strings.Builder
	code := guard(&stderr, func() exitCode {
		work.Each(work.Pool{Limit: 2}, "", []string{"boom"}, func(_ int, text string) { panic(text) })
		return exitOK
	})
	assert.Equal(t, exitPanic, code)
	assert.Contains(t, stderr.String(), "a bug in tagroll: boom")
}

func TestTheFirstExitCodeThatFitsWins(t *testing.T) {
	failed, refused, warned := spec.Errorf(spec.CodeUnknownUser, "x"), spec.Errorf(spec.CodeMassRemoval, "x"), spec.Warnf(spec.CodeMassRemoval, "x")
	for want, endings := range map[exitCode][]ending{
		exitPartial: {{problems: spec.Problems{failed}, wrote: true}, {problems: spec.Problems{refused}, wrote: true}},
		exitError:   {{problems: spec.Problems{refused, failed}, differs: true}},
		exitRefused: {{problems: spec.Problems{refused}, differs: true}},
		exitDrift:   {{problems: spec.Problems{warned}, differs: true}},
		exitOK:      {{problems: spec.Problems{warned, failed.WithSeverity(spec.Violation)}, wrote: true}},
	} {
		for _, e := range endings {
			assert.Equal(t, want, e.code(), "%+v", e)
		}
	}
}
