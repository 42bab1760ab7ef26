package report

import (
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/scale"

	"github.com/dopag/dopag/pipelines/report/words"
)

// axis places numbers across a plot's column. It has no ticks if there is nothing to draw.
type axis struct {
	scale.Linear
	unit  words.Unit
	ticks []float64
}

// newAxis spans some numbers, and zero for a difference.
func newAxis(unit words.Unit, numbers []float64) axis {
	a := axis{unit: unit}
	if len(numbers) == 0 {
		return a
	}
	a.Min, a.Max = slices.Min(numbers), slices.Max(numbers)
	if unit.Signed() {
		a.Min, a.Max = min(a.Min, 0), max(a.Max, 0)
	}
	if size := max(math.Abs(a.Min), math.Abs(a.Max)); unit.Zero(size) {
		a.Min, a.Max = -0.01, 0.01
	} else if a.Max-a.Min < 1e-9*size {
		a.Min, a.Max = a.Min-size/100, a.Max+size/100
	}
	if unit == words.Chance() {
		a.Min, a.Max = max(a.Min, 0), min(a.Max, 1)
	}
	options := scale.TickOptions{Max: 11}
	a.Nice(options)
	a.ticks, _ = a.Ticks(options)
	return a
}

// share returns how far along the axis x lies, in per cent.
func (a axis) share(x float64) float64 { return 100 * min(max(a.Map(x), 0), 1) }

func (a axis) at(x float64) string { return fmt.Sprintf("%.1f%%", a.share(x)) }

// labelled returns every step-th tick with its text, counting from zero.
func (a axis) labelled(step int) (ticks []float64, texts []string) {
	all := a.unit.Ticks(a.ticks)
	zero := max(0, slices.IndexFunc(a.ticks, func(x float64) bool { return math.Abs(x) < 1e-6*(a.Max-a.Min) }))
	for i := zero % step; i < len(all); i += step {
		ticks, texts = append(ticks, a.ticks[i]), append(texts, all[i])
	}
	return ticks, texts
}

func (a axis) labels() template.HTML {
	const room = 32 // characters along the narrowest axis
	var svg strings.Builder
	ticks, texts := a.labelled(1 + len([]rune(strings.Join(a.unit.Ticks(a.ticks), " ")))/room)
	for i, x := range ticks {
		fmt.Fprintf(&svg, `<text x="%s" y="13">%s</text>`, a.at(x), texts[i])
	}
	return template.HTML(`<svg class="axis" aria-hidden="true">` + svg.String() + "</svg>")
}

// labelsUp writes the labels of an upright axis to the left of a plot, at heights in per cent, and if asked its grid lines.
func (a axis) labelsUp(svg io.Writer, height func(y float64) float64, grid bool) {
	const most = 7
	ticks, texts := a.labelled(1 + len(a.ticks)/most)
	for i, y := range ticks {
		if grid {
			fmt.Fprintf(svg, `<line class="grid" x1="0.0%%" x2="100.0%%" y1="%.1f%%" y2="%.1[1]f%%"/>`, height(y))
		}
		fmt.Fprintf(svg, `<text class="tick" x="-8" y="%.1f%%" dy="4">%s</text>`, height(y), texts[i])
	}
}

// strip is the SVG of one row of a plot. Heights are in per cent of the row's.
type strip struct {
	axis
	strings.Builder
}

func (a axis) strip() *strip {
	s := &strip{axis: a}
	for _, x := range a.ticks {
		s.upright("grid", x, "0", "100%")
	}
	if a.unit.Signed() && a.ticks != nil {
		s.upright("zero", 0, "0", "100%")
	}
	return s
}

func (s *strip) upright(class string, x float64, top, bottom string) {
	fmt.Fprintf(s, `<line class="%s" x1="%[2]s" x2="%[2]s" y1="%s" y2="%s"/>`, class, s.at(x), top, bottom)
}

func (s *strip) across(class string, from, to float64, y string) {
	fmt.Fprintf(s, `<line class="%s" x1="%s" x2="%s" y1="%[4]s" y2="%[4]s"/>`, class, s.at(from), s.at(to), y)
}

func (s *strip) dot(x float64, y string) {
	fmt.Fprintf(s, `<circle class="estimate" cx="%s" cy="%s" r="4.5"/>`, s.at(x), y)
}

func (s *strip) triangle(x float64, top string) {
	fmt.Fprintf(s, `<svg x="%s" y="%s"><path class="naive" d="M0 0l5 8h-10z"/></svg>`, s.at(x), top)
}

// shape fills a path whose coordinates are in per cent of the strip.
func (s *strip) shape(class, path string) {
	fmt.Fprintf(s, `<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="%s" d="%s"/></svg>`, class, path)
}

func (s *strip) close() template.HTML {
	return template.HTML(`<svg class="strip" aria-hidden="true">` + s.String() + "</svg>")
}

// clip makes the axis end at two numbers that need not be round.
func (a *axis) clip(low, high float64) {
	a.Min, a.Max = low, high
	a.ticks = slices.DeleteFunc(a.ticks, func(tick float64) bool { return tick < low-1e-9 || tick > high+1e-9 })
}
