package estimate

import (
	"context"
	"slices"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// through is the source of [BoundsThrough]. Of the variables that it bounds
// through, the strata C are unaffected and the mediators M are the rest:
//
//	P(y | do(x), z) = Σ_c P(c | z) Σ_m g(c, m) P(m | do(x), z, c).
//
// Each P(m | do(x), z, c) is at least its lower bound. The mass left over goes
// to the m with the least g, or the greatest.
type through struct {
	sample     *sample
	effect     *surface   // g = P(y | do(x), z, c, m)
	mediators  *surface   // bounds on P(m | do(x), z, c)
	strata     *surface   // P(c | z), or nil without strata
	plain      *surface   // Bounds
	refuted    []bool     // the blocks where the observed counts put g at odds with plain
	extremes   []Interval // of g over m, by x, z, c and y
	extremeSet bool       // extremes hold g's sampling error, and stay as they are
}

func newThrough(s *sample, g grid, e Estimand) (*surface, error) {
	var strata pag.Set
	if e.query.Given.SubsetOf(e.unaffected) {
		strata = e.through.Intersect(e.unaffected)
	}
	c, m := everyLevel(s.table, strata), everyLevel(s.table, e.through.Minus(strata))
	zc, unaffected := g.given.times(c), e.unaffected.Intersect(e.query.Given)
	t := &through{
		sample:    s,
		mediators: newBounds(s, grid{g.do, zc, m}, unaffected.Union(strata)),
		plain:     newBounds(s, g, unaffected),
		refuted:   make([]bool, g.do.size*g.given.size),
		extremes:  make([]Interval, g.do.size*zc.size*g.outcome.size),
	}
	var err error
	if t.effect, err = newPlugIn(s, grid{g.do, zc.times(m), g.outcome}, e.formula); err != nil {
		return nil, err
	}
	if !strata.Empty() {
		if t.strata, err = newPlugIn(s, grid{axis{size: 1}, g.given, c}, formula.Prob{Of: strata, Given: e.query.Given}); err != nil {
			return nil, err
		}
	}
	result := newSurface(g, t)
	result.update()
	for b := range t.refuted {
		sum := total(result.block(b))
		t.refuted[b] = sum.Low > 1+rounding || sum.High < 1-rounding ||
			slices.ContainsFunc(result.block(b), func(r Interval) bool { return r.Width() < -rounding })
	}
	return result, nil
}

func (t *through) fill(s *surface) {
	t.effect.update()
	t.mediators.update()
	t.plain.update()
	if t.strata != nil {
		t.strata.update()
	}
	if !t.extremeSet {
		t.findExtremes(t.effect.ranges)
	}
	for b, refuted := range t.refuted {
		block, plain := s.block(b), t.plain.block(b)
		if refuted {
			copy(block, plain)
			continue
		}
		shares := []Interval{{1, 1}}
		if t.strata != nil {
			shares = t.strata.block(b % s.given.size)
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
func (t *through) addStratum(block []Interval, share float64, xzc int) {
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

func (t *through) findExtremes(g []Interval) {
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
func (t *through) fixExtremes(ctx context.Context, r Resampling) error {
	intervals, err := gauge{t.sample, len(t.effect.ranges), func(into []Interval) {
		t.effect.update()
		copy(into, t.effect.ranges)
	}}.intervals(ctx, r)
	if err == nil {
		t.findExtremes(intervals)
		t.extremeSet = true
	}
	return err
}
