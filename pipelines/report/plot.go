package report

import (
	"html/template"
	"slices"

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
	words.Row
	Strip template.HTML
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
	a := axisOf(t.Rows, slices.Concat(others...))
	p.Axis = a.labels()
	for i, row := range t.Rows {
		p.Lines = append(p.Lines, plotLine{row, a.interval(row, others[i])})
	}
	return p
}

// axisOf spans all that is drawn of some rows, and some further numbers.
func axisOf(rows []words.Row, numbers []float64) axis {
	var unit words.Unit
	for _, row := range rows {
		unit = row.Unit
		for _, x := range []*float64{row.Estimate, row.Naive} {
			if x != nil {
				numbers = append(numbers, *x)
			}
		}
		if span := words.Span(row.Value); span != nil {
			numbers = append(numbers, span[:]...)
		}
	}
	return newAxis(unit, numbers)
}

func (a axis) interval(row words.Row, rivals []float64) template.HTML {
	s := a.strip()
	if span := words.Span(row.Value); span != nil {
		class := "interval"
		if row.Estimate == nil && a.Map(span[1])-a.Map(span[0]) > 0.01 { // a narrower band would vanish
			class = "bounds"
		}
		s.across(class, span[0], span[1], "40%")
	}
	for _, x := range rivals {
		s.upright("rival", x, "15%", "65%")
	}
	if row.Estimate != nil {
		s.dot(*row.Estimate, "40%")
	}
	if row.Naive != nil {
		s.triangle(*row.Naive, "60%")
	}
	return s.close()
}
