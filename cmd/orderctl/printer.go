package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Printer writes a command's result. Progress and errors go to standard error instead.
type Printer struct{ io.Writer }

// PrintLinef prints one formatted line, and ignores write errors.
func (p Printer) PrintLinef(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

// PrintJSON prints value as one indented JSON document.
func (p Printer) PrintJSON(value any) error {
	text, err := json.Marshal(value, jsontext.WithIndent("  "), json.Deterministic(true))
	if err != nil {
		return err
	}
	_, err = p.Write(append(text, '\n'))
	return err
}

// PrintTable prints aligned columns. It replaces control characters in cells with spaces, so that stored text
// cannot inject terminal escape sequences.
func (p Printer) PrintTable(header []string, rows [][]string) error {
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Join(strings.FieldsFunc(cell, unicode.IsControl), " ")
		}
		Printer{table}.PrintLinef("%s", strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// PrintSection prints a table followed by an empty line, or nothing if there are no rows.
func (p Printer) PrintSection(header []string, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	defer p.PrintLinef("")
	return p.PrintTable(header, rows)
}

// formatCount returns count and noun, such as "1 order" or "2 orders".
func formatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}
