package estimate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// BoundsThrough tightens [Bounds] with f, a formula for g = P(outcome | do, given ∪ through).
// Of the variables in through, the strata C are unaffected and the mediators M are the rest:
//
//	P(y | do(x), z) = Σ_c P(c | z) Σ_m g(c, m) P(m | do(x), z, c).
//
// Each P(m | do(x), z, c) is at least its lower bound. The mass left over goes to the m with
// the least g, or the greatest. There are strata only if all conditions are unaffected.
func BoundsThrough(q identify.Query, unaffected, through pag.Set, f formula.Formula) Estimator {
	return boundsThrough{q, unaffected.Intersect(q.Given.Union(through)), through, f}
}

type boundsThrough struct {
	query               identify.Query
	unaffected, through pag.Set
	formula             formula.Formula
}

func (e boundsThrough) Query() identify.Query { return e.query }

func (e boundsThrough) Variables() pag.Set {
	return e.query.Variables().Union(e.through).Union(formula.Variables(e.formula))
}

func (e boundsThrough) Key() string {
	return fmt.Sprintf("bounds through %q %q %q %q", e.query, e.unaffected, e.through, formula.Key(e.formula))
}

func (e boundsThrough) Fit(_ context.Context, s Sample) (Fit, error) {
	if e.through.Meets(e.query.Variables()) {
		return nil, errors.New("a variable has two roles in the query")
	}
	fit, err := newCellwise(e, s, e.through)
	if err != nil {
		return nil, err
	}
	wider := e.query
	wider.Given = wider.Given.Union(e.through)
	return fit, checkFormula(e.formula, wider, s.Table.Names())
}

// mediated has the parts of the sum in [BoundsThrough].
type mediated struct {
	effect    *distribution // g
	mediators *distribution // bounds on P(m | do(x), z, c)
	strata    *distribution // P(c | z), or nil without strata
	plain     *distribution // Bounds
	refuted   []bool        // the blocks where the observed counts put g at odds with plain
	extremes  []Interval    // of g over m, by x, z, c and y
	fixed     bool          // extremes hold g's sampling error, and stay as they are
}

func (e boundsThrough) distribution(c *counts, g grid) (*distribution, error) {
	var strata pag.Set
	if e.query.Given.SubsetOf(e.unaffected) {
		strata = e.through.Intersect(e.unaffected)
	}
	cs, ms := everyLevel(c.table, strata), everyLevel(c.table, e.through.Minus(strata))
	zc, unaffected := g.given.times(cs), e.unaffected.Intersect(e.query.Given)
	t := &mediated{
		mediators: manskiDistribution(c, grid{g.do, zc, ms}, unaffected.Union(strata)),
		plain:     manskiDistribution(c, g, unaffected),
		refuted:   make([]bool, g.do.size*g.given.size),
		extremes:  make([]Interval, g.do.size*zc.size*g.outcome.size),
	}
	var err error
	if t.effect, err = formulaDistribution(c, grid{g.do, zc.times(ms), g.outcome}, e.formula); err != nil {
		return nil, err
	}
	if !strata.Empty() {
		if t.strata, err = formulaDistribution(c, grid{axis{size: 1}, g.given, cs}, formula.Prob{Of: strata, Given: e.query.Given}); err != nil {
			return nil, err
		}
	}
	d := newDistribution(g)
	d.update = func() { t.fill(d) }
	d.beforeResampling = func(ctx context.Context, r Resampling) error { return t.fixExtremes(ctx, c, r) }
	d.update()
	for b := range t.refuted {
		sum := total(d.block(b))
		t.refuted[b] = sum.Low > 1+rounding || sum.High < 1-rounding ||
			slices.ContainsFunc(d.block(b), func(r Interval) bool { return r.Width() < -rounding })
	}
	return d, nil
}

func (t *mediated) fill(d *distribution) {
	t.effect.update()
	t.mediators.update()
	t.plain.update()
	if t.strata != nil {
		t.strata.update()
	}
	if !t.fixed {
		t.findExtremes(t.effect.ranges)
	}
	for b, refuted := range t.refuted {
		block, plain := d.block(b), t.plain.block(b)
		if refuted {
			copy(block, plain)
			continue
		}
		shares := []Interval{{1, 1}}
		if t.strata != nil {
			shares = t.strata.block(b % d.given.size)
		}
		clear(block)
		for c, share := range shares {
			t.addStratum(block, share.Low, b*len(shares)+c)
		}
		unseen := lacking(total(shares).Low)
		for y, r := range block {
			block[y] = Interval{max(r.Low, plain[y].Low), min(r.High+unseen, plain[y].High)}
		}
	}
}

// addStratum adds share times the range of P(y | do(x), z, c) for one x, z and c.
func (t *mediated) addStratum(block []Interval, share float64, xzc int) {
	known := t.mediators.block(xzc)
	for m, p := range known {
		for y, g := range t.effect.block(xzc*len(known) + m) {
			block[y].add(share*p.Low, g)
		}
	}
	rest := lacking(total(known).Low)
	for y := range block {
		block[y].add(share*rest, t.extremes[xzc*len(block)+y])
	}
}

func (t *mediated) findExtremes(g []Interval) {
	mediators, outcomes := t.mediators.outcome.size, t.effect.outcome.size
	for i := range t.extremes {
		first := i/outcomes*mediators*outcomes + i%outcomes
		extreme := g[first]
		for m := 1; m < mediators; m++ {
			extreme = extreme.Hull(g[first+m*outcomes])
		}
		t.extremes[i] = anyProbability.clip(extreme)
	}
}

// fixExtremes takes the extremes from the intervals of g. Resampling the least g
// would overlook a small cell that only seems not to be the least.
func (t *mediated) fixExtremes(ctx context.Context, c *counts, r Resampling) error {
	g := statistics{c, len(t.effect.ranges), func(into []Interval) {
		t.effect.update()
		copy(into, t.effect.ranges)
	}}
	intervals := g.observed()
	found, err := g.bootstrap(ctx, r, nil)
	if err != nil {
		return err
	}
	for i, e := range found {
		margin := e.margin(r.Level)
		intervals[i] = Interval{intervals[i].Low - margin.Low, intervals[i].High + margin.High}
	}
	t.findExtremes(intervals)
	t.fixed = true
	return nil
}
