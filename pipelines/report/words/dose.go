package words

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

// Chart is a value along one number, with its band.
type Chart struct {
	Title, Along string
	Unit         Unit
	Status       result.Status // empty for a companion's
	Points       []result.Point
	// Shares says that the numbers along it are shares of the units.
	Shares bool
}

// charts returns the query's curves or, where those are only bounds, the adjusted ones.
func (q *query) charts(adjusted bool) (charts []Chart) {
	for _, curve := range q.Curves {
		c := Chart{Along: curve.Along, Unit: q.unit, Status: q.Status, Points: slices.Clone(curve.Points)}
		switch {
		case slices.Contains(q.Do, curve.Along):
			c.Title = capitalised(q.object(curve.Outcome)[len("the "):]) + " if " + curve.Along + " is set"
		default:
			c.Unit = q.unit.Difference()
			c.Title = capitalised(q.effectName(curve.Comparison)) + ", by " + curve.Along + c.Unit.suffix()
		}
		if others := slices.DeleteFunc(slices.Clone(q.Given), func(name string) bool { return name == curve.Along }); len(others) > 0 {
			c.Title += ", where " + each(curve.Given, others, " is ")
		}
		for i, p := range c.Points {
			if adjusted {
				c.Points[i].Value, c.Status = *cmp.Or(p.Adjusted, &result.Value{}), ""
			}
		}
		if slices.ContainsFunc(c.Points, func(p result.Point) bool { return p.Estimate != nil }) {
			charts = append(charts, c)
		}
	}
	return charts
}

func (q *query) object(outcome result.Levels) string {
	if q.mean {
		return "the " + q.measure()
	}
	return "the chance that " + each(outcome, q.Outcome, " is ")
}

// effectName says what a comparison is, such as "the effect of A = “b” rather than “a” on the mean of Y".
func (q *query) effectName(c result.Comparison) string {
	if c.Do == nil {
		return "the slope of " + q.object(c.Outcome) + " in " + q.Do[0]
	}
	versus := pick(c.Versus, q.Do)
	for i, label := range versus {
		versus[i] = quoted(label)
	}
	return fmt.Sprintf("the effect of %s rather than %s on %s", Treatment(c.Do), List(versus), q.object(c.Outcome))
}

// doseAnswer words the slope. The rows at single doses, and the curve, stand beside it.
func (q *query) doseAnswer(a Answer) Answer {
	c, t := q.slope(func(s *result.Slope) *result.Value { return &s.Value }, q.Status)
	if a.Sentence = c.headline(q.Verdict, fmt.Sprintf("what %s does to %s", q.Do[0], List(q.Outcome))); q.Slope.Estimate != nil && *q.Slope.Estimate == 0 && q.noEffect() {
		a.Sentence = q.sentence(c)
	}
	if a.Tables = slices.DeleteFunc(a.Tables, func(t Table) bool { return len(t.Rows) == 0 || len(q.At) == 0 && !t.HasEstimates() }); len(a.Tables) > 0 && len(q.contrasts) > 0 {
		a.Tables = append(a.Tables, q.contrastTable(func(c *result.Contrast) *result.Value { return &c.Value }, q.Status, -1))
	}
	a.Sentence = sentences(a.Sentence, q.bend())
	a.Tables = append(a.Tables, t)
	for _, kind := range companionKinds {
		if v := kind.of(q.Slope.Companions); v != nil && kind.adds(*v, q.Slope.Value) && (kind != Adjusted || !reflect.DeepEqual(Span(*v), Span(q.Slope.Value))) {
			c, t := q.slope(func(s *result.Slope) *result.Value { return kind.of(s.Companions) }, "")
			a.Companions = append(a.Companions, a.companion(kind, c, t))
		}
	}
	shown := q.Slope.Companions
	if !a.HasAdjusted() {
		shown.Adjusted = nil
	}
	a.Sensitivity = a.sensitivity(shown, "slope", "", c.unit, q.level)
	return a
}

// slope returns the sentence about the overall slope, and the table of all.
func (q *query) slope(of func(*result.Slope) *result.Value, status result.Status) (change, Table) {
	unit := q.unit.Difference()
	unit.noise *= 1e-6 // a slope is smaller than its outcome by the scale of the dose
	t := Table{Title: "Change in the " + q.measure() + " for one unit more of " + q.Do[0] + unit.suffix(), Columns: slices.Clone(q.groups())}
	add := func(s *result.Slope, labels []string) {
		if v := of(s); v != nil {
			row := Row{Labels: labels, Value: *v, Unit: unit, Index: math.MaxInt}
			if v == &s.Value {
				row.Naive = s.Naive
			}
			t.Rows = append(t.Rows, row)
		}
	}
	overall := slices.Concat(slices.Repeat([]string{"all"}, len(q.Given)), pick(q.Slope.Outcome, q.groups()[len(q.Given):]))
	if len(overall) == 0 {
		t.Columns, overall = []string{"Among"}, []string{"all units"}
	}
	add(q.Slope, overall)
	for i := range q.Slopes {
		s := &q.Slopes[i]
		if labels := q.labels(s.Given, s.Outcome, "")[:len(q.groups())]; len(labels) > 0 && !slices.Equal(labels, overall) && (q.event == nil || maps.Equal(s.Outcome, q.event)) {
			add(s, labels)
		}
	}
	t = t.finish(status, q.level, q.most)
	scope := ""
	if len(q.Given) > 0 {
		scope = "on average over " + List(q.Given) + ", "
	}
	return change{Value: *of(q.Slope), scope: scope, cause: "one unit more of " + q.Do[0], object: q.object(q.Slope.Outcome), unit: unit, figure: t.Rows[0].Figure, status: status, level: q.level}, t
}

// bend warns against the slope where a straight line passes through the curve's band nowhere.
func (q *query) bend() string {
	if len(q.Curves) != 1 || q.Curves[0].Along != q.Do[0] {
		return ""
	}
	points := slices.DeleteFunc(slices.Clone(q.Curves[0].Points), func(p result.Point) bool { return p.Estimate == nil || p.Interval == nil })
	for i, first := range points {
		for j := i + 1; j < len(points); j++ {
			for _, last := range points[j+1:] {
				share := (points[j].At - first.At) / (last.At - first.At)
				chord := func(end int) float64 {
					return float64((1-share)*first.Interval[end]) + float64(share*last.Interval[end])
				}
				if points[j].Interval[0] > chord(1)+q.unit.noise || points[j].Interval[1] < chord(0)-q.unit.noise {
					return "That is an average: the curve bends."
				}
			}
		}
	}
	return ""
}

// shift writes what a rule does to a dose, such as "× 0.9, at least 8".
func shift(s result.Shift) string {
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	var steps []string
	if s.Times != 1 {
		steps = append(steps, "× "+number(s.Times))
	}
	if s.Plus > 0 {
		steps = append(steps, "+ "+number(s.Plus))
	} else if s.Plus < 0 {
		steps = append(steps, "− "+number(-s.Plus))
	}
	text := "as it was " + strings.Join(steps, " ")
	if s.AtLeast != nil {
		text += ", at least " + number(*s.AtLeast)
	}
	if s.AtMost != nil {
		text += ", at most " + number(*s.AtMost)
	}
	return strings.TrimSpace(text)
}

// action writes what a rule does.
func action(r result.Rule) string {
	if r.Shift != nil {
		return shift(*r.Shift)
	}
	return choice(r.Choose)
}

// strength says how far the instruments of a slope move its treatment, or nothing.
func strength(i *result.Instrument) string {
	if i == nil || i.Strength == nil {
		return ""
	}
	return "The first stage has F = " + Factor(*i.Strength) + "."
}
