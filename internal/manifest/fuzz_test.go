package manifest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tagroll/tagroll/internal/manifest"
)

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"orc.yaml", "capg.yaml", "twenty-mistakes.yaml"} {
		f.Add(sample(f, name))
	}
	f.Add(strings.Replace(sample(f, "full/manifest.yaml"), "hr.csv", "testdata/full/hr.csv", 1))
	f.Add(groups("&a {name: a, members: &m [x]}, {<<: *a, name: b, absent: [y]}"))
	for _, m := range slices.Concat(shapeMistakes(), meaningMistakes(), textMistakes()) {
		f.Add(m.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		s, problems := load(content)
		for _, problem := range problems {
			require.NotEmpty(t, problem.Hint, problem)
			require.NotEmpty(t, problem.Source.File, problem)
		}
		if problems.Failed() {
			require.Zero(t, s)
			return
		}
		for _, g := range s.Groups {
			require.NotEmpty(t, g.Ref.String())
			require.NotContains(t, names(g), "")
			require.True(t, g.Managed || !g.Prune)
		}
		for _, target := range s.Targets {
			require.NotEqual(t, target.Resource == nil, target.Select == nil)
		}
	})
}

func FuzzReadRoster(f *testing.F) {
	for _, form := range rosterForms() {
		f.Add(form.content, form.column)
	}
	f.Fuzz(func(t *testing.T, content, column string) {
		entries, problems := manifest.ReadRoster("r", strings.NewReader(content), column)
		require.Equal(t, problems.Failed(), len(entries) == 0)
		for _, e := range entries {
			require.NotEmpty(t, e.Name)
			require.Positive(t, e.Source.Line)
		}
	})
}
