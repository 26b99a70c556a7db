package spec_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tagroll/tagroll/internal/spec"
)

func tagExamples() map[string]spec.Tag {
	named := func(parent, key, value string) spec.Tag {
		return spec.Tag{Key: spec.TagKey{Parent: parent, Name: key}, Value: value}
	}
	long := strings.Repeat("é", 256)
	return map[string]spec.Tag{
		"env=prod":                      named("42", "env", "prod"),
		"env/prod":                      named("42", "env", "prod"),
		"shop/env=prod":                 named("shop", "env", "prod"),
		"42/build/_x":                   named("42", "build", "_x"),
		"query=a=b":                     named("42", "query", "a=b"),
		"shop/a=b/c=d":                  named("shop", "a=b", "c=d"),
		"example.com:proj/équipe/a b":   named("example.com:proj", "équipe", "a b"),
		"google:AppHub/criticality/low": named("google:AppHub", "criticality", "low"),
		long + "=007":                   named("42", long, "007"),
		"tagValues/7":                   {ID: "tagValues/7"},
		"tagKeys/1=prod":                {Key: spec.TagKey{ID: "tagKeys/1"}, Value: "prod"},
		"tagKeys/1=tagValues/7":         {Key: spec.TagKey{ID: "tagKeys/1"}, ID: "tagValues/7"},
	}
}

func badTags() []string {
	return []string{"", "test", "tagValues/test", "tagKeys/env=prod", "env=", "=prod", `e"v=x`, "My Org/env/prod", "a/b/c/d", strings.Repeat("k", 257) + "=v"}
}

func TestParseTag(t *testing.T) {
	t.Parallel()
	for text, want := range tagExamples() {
		got, err := spec.ParseTag(text, "organizations/42")
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range badTags() {
		_, err := spec.ParseTag(text, "42")
		require.ErrorContains(t, err, "PARENT/KEY/VALUE or tagValues/ID", text)
	}
	_, err := spec.ParseTag("env/prod", "")
	require.ErrorContains(t, err, "--parent")
}

func FuzzParseTag(f *testing.F) {
	for text := range tagExamples() {
		f.Add(text, "42")
	}
	for _, text := range badTags() {
		f.Add(text, "")
	}
	f.Fuzz(func(t *testing.T, text, parent string) {
		tag, err := spec.ParseTag(text, parent)
		if err != nil {
			return
		}
		// Plans and receipts keep a tag as its name or ID, and read it back with no parent.
		again, err := spec.ParseTag(tag.String(), "")
		require.NoError(t, err)
		if tag.ID != "" {
			tag.Key = spec.TagKey{}
		}
		require.Equal(t, tag, again)
	})
}
