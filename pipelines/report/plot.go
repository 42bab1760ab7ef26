package report

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/scale"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// plot is a table with an interval plot as one of its columns. Each row is an SVG strip
// placed in per cent, so that the plot follows the page's width while its text keeps its size.
type plot struct {
	words.Table
	Status result.Status // empty if it differs by row
	Lines  []plotLine
	Axis   template.HTML
	Rivals bool // some are drawn
}

type plotLine struct {
	Labels              []string
	Point, Range, Naive string
	Status              result.Status
	Strip               template.HTML
}

func newPlot(t words.Table, status result.Status, rivals []result.Rival) plot {
	p := plot{Table: t, Status: status}
	others := make([][]float64, len(t.Rows))
	for i, row := range t.Rows {
		for _, r := range rivals {
			if x := estimateOf(r, row); x != nil && r.Plausible {
				others[i], p.Rivals = append(others[i], *x), true
			}
		}
	}
	a := newAxis(t.Rows, slices.Concat(others...))
	p.Axis = a.labels()
	for i, row := range t.Rows {
		f := row.Figure()
		p.Lines = append(p.Lines, plotLine{row.Labels, row.Point(), f.Range(), f.Beside(row.Naive), row.Status, a.strip(row, others[i])})
	}
	return p
}

type axis struct {
	scale.Linear
	unit  words.Unit
	ticks []float64
}

// newAxis spans all that is drawn, and zero for a difference. It has no ticks if there is nothing to draw.
func newAxis(rows []words.Row, numbers []float64) axis {
	var a axis
	for _, row := range rows {
		a.unit = row.Unit
		for _, x := range []*float64{row.Estimate, row.Naive} {
			if x != nil {
				numbers = append(numbers, *x)
			}
		}
		if span := words.Span(row.Value); span != nil {
			numbers = append(numbers, span[:]...)
		}
	}
	if len(numbers) == 0 {
		return a
	}
	if a.unit.Signed() {
		numbers = append(numbers, 0)
	}
	a.Min, a.Max = slices.Min(numbers), slices.Max(numbers)
	if size := max(math.Abs(a.Min), math.Abs(a.Max)); a.Max-a.Min < 1e-6*size+1e-10 {
		a.Min, a.Max = a.Min-0.01*max(size, 1), a.Max+0.01*max(size, 1)
	}
	if a.unit == words.Chance {
		a.Min, a.Max = max(a.Min, 0), min(a.Max, 1)
	}
	options := scale.TickOptions{Max: 11}
	a.Nice(options)
	a.ticks, _ = a.Ticks(options)
	return a
}

func (a axis) at(x float64) string { return fmt.Sprintf("%.1f%%", 100*min(max(a.Map(x), 0), 1)) }

func (a axis) labels() template.HTML {
	var svg strings.Builder
	texts := make([]string, len(a.ticks))
	for i, x := range a.ticks {
		texts[i] = a.unit.Tick(x)
	}
	const room = 32 // characters along the narrowest axis
	step := 1 + len([]rune(strings.Join(texts, " ")))/room
	zero := max(0, slices.Index(texts, a.unit.Tick(0)))
	for i := zero % step; i < len(texts); i += step {
		fmt.Fprintf(&svg, `<text x="%s" y="13">%s</text>`, a.at(a.ticks[i]), texts[i])
	}
	return template.HTML(`<svg class="axis" aria-hidden="true">` + svg.String() + "</svg>")
}

func (a axis) strip(row words.Row, rivals []float64) template.HTML {
	var svg strings.Builder
	line := func(class string, from, to float64, top, bottom string) {
		fmt.Fprintf(&svg, `<line class="%s" x1="%s" x2="%s" y1="%s" y2="%s"/>`, class, a.at(from), a.at(to), top, bottom)
	}
	for _, x := range a.ticks {
		line("grid", x, x, "0", "100%")
	}
	if a.unit.Signed() && a.ticks != nil {
		line("zero", 0, 0, "0", "100%")
	}
	if span := words.Span(row.Value); span != nil {
		class := "interval"
		if row.Estimate == nil && a.Map(span[1])-a.Map(span[0]) > 0.01 { // a narrower band would vanish
			class = "bounds"
		}
		line(class, span[0], span[1], "40%", "40%")
	}
	for _, x := range rivals {
		line("rival", x, x, "15%", "65%")
	}
	if row.Estimate != nil {
		fmt.Fprintf(&svg, `<circle class="estimate" cx="%s" cy="40%%" r="4.5"/>`, a.at(*row.Estimate))
	}
	if row.Naive != nil {
		fmt.Fprintf(&svg, `<svg x="%s" y="60%%"><path class="naive" d="M0 0l5 8h-10z"/></svg>`, a.at(*row.Naive))
	}
	return template.HTML(`<svg class="strip" aria-hidden="true">` + svg.String() + "</svg>")
}
