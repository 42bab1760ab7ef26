package report

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// chart is a curve with its band, over a histogram of the units.
type chart struct {
	words.Chart
	Axis, Strip      template.HTML
	HasNaive, HasGap bool
}

// shapeView is an answer's curves, and how its effect varies.
type shapeView struct {
	Curves, AdjustedCurves []chart
	Varies                 []findingView
}

func newShapeView(a words.Answer) shapeView {
	return shapeView{newCharts(a.Charts), newCharts(a.AdjustedCharts), findingViews(a.Findings)}
}

type findingView struct {
	words.Finding
	Plots  []plot
	Curves []chart
}

func findingViews(findings []words.Finding) (views []findingView) {
	for _, f := range findings {
		v := findingView{Finding: f, Curves: newCharts(f.Charts)}
		for _, t := range f.Tables {
			v.Plots = append(v.Plots, newPlot(t, f.Status, nil))
		}
		views = append(views, v)
	}
	return views
}

// newCharts puts all on one scale. A point without an estimate has bounds that would dwarf the rest, so it is drawn as a gap.
func newCharts(all []words.Chart) (charts []chart) {
	var heights []float64
	for _, c := range all {
		for _, p := range c.Points {
			if p.Estimate != nil {
				heights = append(heights, *p.Estimate)
				if span := words.Span(p.Value); span != nil {
					heights = append(heights, span[:]...)
				}
			}
			if p.Naive != nil {
				heights = append(heights, *p.Naive)
			}
		}
	}
	for _, c := range all {
		charts = append(charts, newChart(c, newAxis(c.Unit, heights)))
	}
	return charts
}

func newChart(c words.Chart, up axis) chart {
	const top, bottom = 4, 84 // of the curve, in per cent; the histogram has the rest
	first, last, unit := c.Points[0].At, c.Points[len(c.Points)-1].At, words.Amount(0)
	if c.Shares {
		unit = words.Chance()
	}
	along := newAxis(unit, []float64{first, last})
	if first < last {
		along.clip(first, last)
	}
	v, s := chart{Chart: c, Axis: along.labels()}, along.strip()
	height := func(y float64) float64 { return bottom - float64((bottom-top)*up.share(y))/100 }
	up.labelsUp(s, height, true)
	if c.Unit.Signed() {
		s.across("zero", along.Min, along.Max, fmt.Sprintf("%.1f%%", height(0)))
	}
	corner := func(x, y float64) string { return fmt.Sprintf("%.2f %.2f", along.share(x), height(y)) }
	var band, line, naive, units, gaps strings.Builder
	var lows []string
	tallest := slices.MaxFunc(c.Points, func(a, b result.Point) int { return cmp.Compare(a.Share, b.Share) }).Share
	for i, p := range c.Points {
		left, right := along.share((p.At+c.Points[max(i-1, 0)].At)/2), along.share((p.At+c.Points[min(i+1, len(c.Points)-1)].At)/2)
		if p.Share > 0 {
			fmt.Fprintf(&units, "M%.2f 100V%.2f H%.2fV100z", left, 100-12*p.Share/tallest, right)
		}
		if p.Naive != nil {
			v.HasNaive = true
			fmt.Fprintf(&naive, "%s%s", pen(naive.Len() > 0), corner(p.At, *p.Naive))
		}
		if p.Estimate == nil {
			v.HasGap = true
			fmt.Fprintf(&gaps, "M%.2f 0V%dH%.2fV0z", left, bottom, right)
			continue
		}
		span := cmp.Or(words.Span(p.Value), &result.Interval{*p.Estimate, *p.Estimate})
		fmt.Fprintf(&line, "%s%sh0", pen(lows != nil), corner(p.At, *p.Estimate))
		fmt.Fprintf(&band, "%s%s", pen(lows != nil), corner(p.At, span[1]))
		if lows = slices.Insert(lows, 0, corner(p.At, span[0])); i+1 == len(c.Points) || c.Points[i+1].Estimate == nil {
			band.WriteString("L" + strings.Join(lows, "L") + "z")
			lows = nil
		}
	}
	for _, layer := range [][2]string{{"gap", gaps.String()}, {"units", units.String()}, {"spread", band.String()}, {"seen", naive.String()}, {"curve", line.String()}} {
		if layer[1] != "" {
			s.shape(layer[0], layer[1])
		}
	}
	v.Strip = s.close()
	return v
}

func pen(down bool) string {
	if down {
		return "L"
	}
	return "M"
}
