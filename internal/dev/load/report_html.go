package load

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"strings"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("report").Funcs(template.FuncMap{
	"buildCharts":        buildCharts,
	"formatNumber":       formatNumber,
	"formatMilliseconds": formatMilliseconds,
	"toLower":            strings.ToLower,
	"formatInt":          formatInteger[int],
	"formatInt64":        formatInteger[int64],
	"getPercent":         func(part, total int) float64 { return 100 * float64(part) / float64(max(1, total)) },
}).Parse(pageSource))

// WriteHTML writes the report to path as a self-contained page, with no scripts or external resources.
func (r *Report) WriteHTML(path string) error {
	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, r); err != nil {
		return fmt.Errorf("render HTML report: %w", err)
	}
	return os.WriteFile(path, html.Bytes(), 0o644)
}
