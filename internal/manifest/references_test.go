package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func withResource(fields string) string {
	return "gcp: {project: shop-test, targets: [{resource: {" + fields + "}, tags: {1/env: prod}}]}"
}

func TestAProjectMayNotContradictTheName(t *testing.T) {
	t.Parallel()
	const vm = "name: //compute.googleapis.com/projects/shop-prod/zones/us-central1-a/instances/web-1"
	for _, fields := range []string{
		vm, "name: //spanner.googleapis.com/projects/shop-prod/instances/a", "name: project/shop-prod",
		"kind: ServiceAccount, name: robot@shop-prod.iam.gserviceaccount.com",
	} {
		_, problems := load(withResource(fields + ", project: shop-dev"))
		assert.Equal(t, line(1), onlyError(t, problems, "the project is shop-dev here, and shop-prod in the resource's name").Source)
		for _, agreeing := range []string{"", ", project: shop-prod", ", project: 42"} {
			assert.Len(t, mustLoad(t, withResource(fields+agreeing)).Targets, 1)
		}
	}
}

func TestDeepBracketsAreRefusedBeforeParsing(t *testing.T) {
	t.Parallel()
	brackets := strings.Repeat("[", 200)
	// The parser would stop at the first line.
	_, problems := load("a: b: c\nd: " + brackets)
	assert.Equal(t, line(2), onlyError(t, problems, "100 levels").Source)

	for _, description := range []string{`"\"` + brackets + `"`, "'it''s " + brackets + "'", "a # " + brackets, "|\n" + strings.Repeat("        [\n", 200)} {
		assert.Len(t, mustLoad(t, "openstack:\n  domain: d\n  groups:\n    - name: g\n      create: true\n      description: "+description).Groups, 1)
	}
}
