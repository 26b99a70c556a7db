package output

import (
	"encoding/csv"
	"io"
	"strings"
	"unicode/utf8"
)

func writeCSV[T any](w io.Writer, columns []Column[T], items []T, headers bool) error {
	out := csv.NewWriter(w)
	record := make([]string, len(columns))
	if headers {
		for i, column := range columns {
			record[i] = strings.ReplaceAll(strings.ToLower(column.Header), " ", "_")
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	for _, item := range items {
		for i, column := range columns {
			record[i] = withoutFormula(printable(column.Cell(item)))
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// withoutFormula marks as text what a spreadsheet would compute. Some take the full-width signs too.
func withoutFormula(cell string) string {
	if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(cell)); strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + cell
	}
	return cell
}
