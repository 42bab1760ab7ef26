package pipelines

import (
	"maps"
	"slices"
	"strconv"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

const (
	listedNumbers = 7  // the most doses or points that get rows unless the job picks them
	plottedPoints = 32 // the most points of a curve
	mostCurves    = 8
)

// layout is a query's targets: its effects and contrasts and then, for numbers, the overall slope, the other slopes, and the points of the curves.
type layout struct {
	question
	numbers
	// rows, slopes and curves are where the first two kinds end, and where the other slopes and the points start.
	rows, slopes, curves int
	// spread is that of the column along which the curves run, at the numbers of grid.
	spread estimate.Spread
	grid   []float64
	points []float64 // those of the condition that get rows
}

// layOut returns the targets by which a query is assessed. Those at doses follow in addNumbers, since they depend on its fit.
func (a *analysis) layOut(q plan.Query) (l *layout, err error) {
	l = &layout{question: question{Query: q.Query, assumed: byTrends(q)}, numbers: a.numbersOf(q.Query, pag.Set{})}
	if !l.any() {
		l.targets, err = estimate.EffectTargets(a.Table, q.Query, q.Among)
		l.rows, l.slopes, l.curves = len(l.targets), len(l.targets), len(l.targets)
		return l, err
	}
	l.spread = estimate.SpreadOf(a.Table, l.along())
	l.grid = l.spread.Grid(l.spread.At(0.02), l.spread.At(0.98), plottedPoints)
	if l.points = q.Points; l.points == nil && !l.condition.Empty() {
		l.points = l.spread.Grid(l.spread.At(0.05), l.spread.At(0.95), listedNumbers)
	}
	if l.dose.Empty() {
		l.targets = estimate.TargetsAt(a.Table, q.Query, nil, l.points)
		l.rows, l.slopes, l.curves = len(l.targets), len(l.targets), len(l.targets)
	} else {
		overall := estimate.SlopeTargets(a.Table, identify.Query{Do: q.Do, Outcome: q.Outcome}, nil)
		l.targets = overall[len(overall)-1:]
	}
	return l, nil
}

func (n numbers) along() dataset.Var {
	if n.condition.Empty() {
		return estimate.Columns(n.dose)[0]
	}
	return estimate.Columns(n.condition)[0]
}

// addNumbers completes the targets. Unless the job picks the doses, they are round ones that are open to all the units.
func (a *analysis) addNumbers(l *layout, q plan.Query, s assessed, fits *estimate.Fits) error {
	if !l.any() {
		return nil
	}
	var curves []estimate.Target
	if l.dose.Empty() {
		curves = slices.DeleteFunc(estimate.TargetsAt(a.Table, q.Query, nil, l.grid), func(t estimate.Target) bool { return len(t.Terms) == 1 })
	} else {
		doses := q.Doses
		if doses == nil && l.condition.Empty() {
			fit, err := fits.Of(a.ctx, s.estimators[0])
			if err != nil {
				return err
			}
			doses = l.spread.OpenGrid(func(dose float64) bool { return s.Estimator == nil || fit.Dose.Open(dose) }, listedNumbers)
		}
		l.targets = append(estimate.TargetsAt(a.Table, q.Query, doses, l.points), l.targets...)
		l.rows, l.slopes = len(l.targets)-1, len(l.targets)
		if slopes := estimate.SlopeTargets(a.Table, q.Query, l.points); len(slopes) > 1 || !q.Given.Empty() {
			l.targets = append(l.targets, slopes...)
		}
		if l.curves = len(l.targets); !l.condition.Empty() {
			curves = estimate.SlopeTargets(a.Table, q.Query, l.grid)
		} else if doses != nil {
			curves = slices.DeleteFunc(estimate.TargetsAt(a.Table, q.Query, l.grid, nil), func(t estimate.Target) bool { return len(t.Terms) > 1 })
		}
	}
	if curves = slices.DeleteFunc(curves, func(t estimate.Target) bool { return t.Mirrored(a.Table, q.Outcome) }); len(curves) <= mostCurves*len(l.grid) {
		l.targets = append(l.targets, curves...)
	}
	return nil
}

// upTo returns the answer for its first n targets.
func (found *answer) upTo(n int) *answer {
	part := *found
	part.targets, part.values, part.naive = found.targets[:n], found.values[:n], found.naive[:n]
	return &part
}

func spelled(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// setting names what a term does to the treatments, or is nil for a slope.
func (a *analysis) setting(do pag.Set, term estimate.Term) result.Levels {
	switch {
	case term.Slope:
		return nil
	case term.Dose != nil:
		return result.Levels{do.Names(a.names)[0]: spelled(term.Dose.Plus)}
	}
	return levelsOf(a.Table, do, term.Do)
}

// subgroup names the levels or the number of a target's conditions.
func (a *analysis) subgroup(given pag.Set, t estimate.Target) result.Levels {
	named := levelsOf(a.Table, given, t.Given)
	if t.At != nil {
		named[a.Table.Name(t.At.Var)] = spelled(t.At.Number)
	}
	return named
}

func (a *analysis) comparison(q identify.Query, t estimate.Target) result.Comparison {
	c := result.Comparison{Outcome: levelsOf(a.Table, q.Outcome, t.Terms[0].Utility.Event)}
	if len(t.Terms) > 1 {
		c.Do, c.Versus = a.setting(q.Do, t.Terms[0]), a.setting(q.Do, t.Terms[1])
	}
	return c
}

// reportNumbers names the doses and points of the rows, and adds the slopes and the curves.
func (a *analysis) reportNumbers(r *result.Query, q plan.Query, l *layout, found *answer) {
	if !l.any() {
		return
	}
	if r.Effects == nil {
		r.Effects = []result.Effect{}
	}
	r.At = map[string][]float64{}
	for numeric, asked := range map[pag.Set][]float64{l.dose: q.Doses, l.condition: q.Points} {
		if asked != nil {
			r.At[numeric.Names(a.names)[0]] = asked
		}
	}
	for i, t := range found.targets[:l.curves] {
		do, given := a.setting(q.Do, t.Terms[0]), a.subgroup(q.Given, t)
		slope := result.Slope{Outcome: a.comparison(q.Query, t).Outcome, Value: found.gated(i, found.anytime()), Naive: roundedIfSet(found.naive[i].Estimate)}
		switch {
		case i < len(r.Effects):
			r.Effects[i].Do, r.Effects[i].Given = do, given
		case i < l.rows:
			c := &r.Contrasts[i-len(r.Effects)]
			c.Do, c.Versus, c.Given = do, a.setting(q.Do, t.Terms[1]), given
		case i < l.slopes:
			r.Slope = &slope
		default:
			slope.Given = given
			r.Slopes = append(r.Slopes, slope)
		}
	}
	l.eachPoint(r, a, found, func(p *result.Point, i int) {
		p.Value, p.Naive = valueOf(found.values[i]), roundedIfSet(found.naive[i].Estimate)
	})
	if d := l.dose; !d.Empty() && l.condition.Empty() && len(r.Effects) == 0 && r.Slope.Estimate != nil {
		r.Reasons = append(r.Reasons, a.names.Reason(robustness.NoCommonDose, d,
			"No one %s is open to all the units, since theirs lie too far apart. So there is no curve, and the slope is that within each unit's own range.", d.InWords(a.names)))
	}
}

// eachPoint visits the point of each target of the curves, which it adds if need be.
func (l *layout) eachPoint(r *result.Query, a *analysis, found *answer, visit func(p *result.Point, target int)) {
	name := a.Table.Name(l.along())
	for i := l.curves; i < len(found.targets); i++ {
		t := found.targets[i]
		c := result.Curve{Along: name, Given: a.subgroup(l.Given, t), Comparison: a.comparison(l.Query, t)}
		delete(c.Given, name)
		at := slices.IndexFunc(r.Curves, func(other result.Curve) bool {
			return maps.Equal(c.Given, other.Given) && maps.Equal(c.Do, other.Do) && maps.Equal(c.Outcome, other.Outcome)
		})
		if at < 0 {
			c.Points = l.emptyPoints()
			at, r.Curves = len(r.Curves), append(r.Curves, c)
		}
		x := t.At
		if x == nil {
			x = &estimate.Point{Number: t.Terms[0].Dose.Plus}
		}
		visit(&r.Curves[at].Points[slices.Index(l.grid, x.Number)], i)
	}
}

func (l *layout) emptyPoints() (points []result.Point) {
	for i, x := range l.grid {
		before, after := x-l.grid[max(i-1, 0)], l.grid[min(i+1, len(l.grid)-1)]-x
		if before == 0 || after == 0 {
			before, after = before+after, before+after
		}
		points = append(points, result.Point{At: x, Share: short(l.spread.Below(x+float64(after/2)) - l.spread.Below(x-float64(before/2)))})
	}
	return points
}

// examineNumbers is examineQuery for a query with numbers. Overlap is judged at the slope, and at the doses and points that have rows.
func (a *analysis) examineNumbers(r *result.Query, l *layout, found *answer) error {
	var arms []estimate.Target
	for _, t := range slices.Concat(found.targets[l.rows:l.slopes], found.targets[:len(r.Effects)]) {
		if t.At == nil {
			t.Given = nil
		}
		if !t.Mirrored(a.Table, l.Outcome) {
			arms = append(arms, t)
		}
	}
	companions, err := a.examine(&r.Verdict, found, arms, between(l.rows, l.slopes)...)
	if err != nil {
		return err
	}
	if r.Slope != nil {
		r.Slope.Companions = companions[0]
	}
	if found.adjusted == nil {
		return nil
	}
	adjusted := make([]result.Companions, len(found.targets))
	if _, err := a.addAdjusted(adjusted, found.adjusted.Under(1), found.targets); err != nil {
		return err
	}
	for i := range r.Contrasts {
		r.Contrasts[i].Adjusted = adjusted[len(r.Effects)+i].Adjusted
	}
	for i := range r.Slopes {
		r.Slopes[i].Adjusted = adjusted[l.slopes+i].Adjusted
	}
	l.eachPoint(r, a, found, func(p *result.Point, i int) { p.Adjusted = adjusted[i].Adjusted })
	return nil
}
