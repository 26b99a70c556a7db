package openstack

import (
	"maps"
	"slices"
)

// CloudNames are the entries of clouds.yaml, for completion. A file that cannot be read has none.
func CloudNames(getenv func(string) string) []string {
	entries, _ := readEntries(cloudsFile(getenv))
	return slices.Sorted(maps.Keys(entries))
}
