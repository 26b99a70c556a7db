package output

import (
	"fmt"
	"slices"
	"strings"
)

// Format is a value of --output.
type Format string

// The formats. JUnit and GitHub report on checks, so they cannot show plain rows.
const (
	Table    Format = "table"
	JSON     Format = "json"
	YAML     Format = "yaml"
	CSV      Format = "csv"
	Markdown Format = "markdown"
	JUnit    Format = "junit"
	GitHub   Format = "github"
)

// Formats lists them all.
func Formats() []Format { return []Format{Table, JSON, YAML, CSV, Markdown, JUnit, GitHub} }

// ParseFormat reads a format's name in any letter case.
func ParseFormat(name string) (Format, error) {
	if format := Format(strings.ToLower(name)); slices.Contains(Formats(), format) {
		return format, nil
	}
	return "", fmt.Errorf("unknown output format %q; use table, json, yaml, csv, markdown, junit or github", name)
}
