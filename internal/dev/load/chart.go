package load

import (
	"fmt"
	"math"
	"strings"
)

// chart is a line chart over time. Its SVG paths use a 1000 by 1000 view box, which the page scales.
type chart struct {
	Title, Unit string
	Lines       []chartLine
	// YLabels are ordered from top to bottom, and XLabels from left to right.
	YLabels, XLabels []string
}

type chartLine struct{ Name, Path string }

// series is one line of a chart. getValue returns false if a point has no value for it.
type series struct {
	name     string
	getValue func(Point) (float64, bool)
}

const gridSteps = 4

// buildCharts returns the report's charts. It omits those for which timeline has no values.
func buildCharts(timeline []Point) (charts []chart) {
	addChart := func(title, unit string, seriesList ...series) {
		if c, ok := newChart(timeline, seriesList); ok {
			c.Title, c.Unit = title, unit
			charts = append(charts, c)
		}
	}
	addChart("Requests", "a second",
		series{"succeeded", func(p Point) (float64, bool) { return p.SuccessRate, true }},
		series{"failed", func(p Point) (float64, bool) { return p.ErrorRate, true }})
	addChart("Latency", "ms", newPercentileSeries(func(p Point) Percentiles { return p.Latency })...)
	addChart("Time until readable", "ms",
		newPercentileSeries(func(p Point) Percentiles { return p.ReadableLatency })...)
	addChart("Backlog", "events", series{"pending, excluding the topic", func(p Point) (float64, bool) {
		if p.PendingCount == nil {
			return 0, false
		}
		return float64(*p.PendingCount), true
	}})
	return charts
}

func newPercentileSeries(getLatency func(Point) Percentiles) []series {
	return []series{
		{"median", func(p Point) (float64, bool) { return getLatency(p).P50, getLatency(p).Count > 0 }},
		{"99th percentile", func(p Point) (float64, bool) { return getLatency(p).P99, getLatency(p).Count > 0 }},
	}
}

// newChart plots seriesList over timeline. hasData is false if no series has a value.
func newChart(timeline []Point, seriesList []series) (c chart, hasData bool) {
	var maxValue float64
	for _, s := range seriesList {
		for _, point := range timeline {
			if value, ok := s.getValue(point); ok {
				maxValue, hasData = max(maxValue, value), true
			}
		}
	}
	if !hasData {
		return c, false
	}
	yMax, xMax := computeAxisMax(maxValue), computeAxisMax(math.Round(timeline[len(timeline)-1].Second))
	for step := range gridSteps + 1 {
		c.YLabels = append(c.YLabels, formatInteger(yMax*float64(gridSteps-step)/gridSteps))
		c.XLabels = append(c.XLabels, formatInteger(xMax*float64(step)/gridSteps)+" s")
	}
	for _, s := range seriesList {
		var path strings.Builder
		hasPreviousPoint := false
		for _, point := range timeline {
			value, ok := s.getValue(point)
			x, y := min(1000, 1000*point.Second/xMax), 1000-1000*value/yMax
			switch {
			case ok && hasPreviousPoint:
				fmt.Fprintf(&path, "L%.0f %.0f", x, y)
			case ok: // The zero-length segment makes an isolated point visible.
				fmt.Fprintf(&path, "M%.0f %.0fh0", x, y)
			}
			hasPreviousPoint = ok
		}
		c.Lines = append(c.Lines, chartLine{s.name, path.String()})
	}
	return c, true
}

// computeAxisMax returns an axis maximum of at least maxValue, chosen so that the grid lines fall on round integers.
func computeAxisMax(maxValue float64) float64 {
	step := max(1, maxValue/gridSteps)
	magnitude := math.Pow(10, math.Floor(math.Log10(step)))
	if magnitude >= 10 {
		magnitude /= 2
	}
	return gridSteps * magnitude * math.Ceil(step/magnitude)
}
