package cellwise

import (
	"slices"

	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/pag"
)

// circuit is a formula laid out over the cells of some counts.
//
// A conditional probability without rows counts as 0, so each term is a lower
// limit. A distribution's upper limit is its lower one plus the mass it lacks.
type circuit struct {
	counts *counts
	steps  []func() // bring the terms up to date, inner ones first
}

// term is the values of a part of a formula.
type term struct {
	cells  factor.Factor
	values []float64
}

func (c *circuit) run() {
	for _, step := range c.steps {
		step()
	}
}

func (c *circuit) compile(f formula.Formula) (term, error) {
	switch f := f.(type) {
	case formula.Prob:
		return c.conditional(f), nil
	case formula.Sum:
		return c.sumProduct(f.Body, formula.Free(f))
	}
	return c.sumProduct(f, formula.Free(f))
}

func (c *circuit) conditional(p formula.Prob) term {
	joint, given := c.counts.tally(p.Of.Union(p.Given)), c.counts.tally(p.Given)
	of, values := joint.cells.Match(given.cells), make([]float64, len(joint.n))
	c.steps = append(c.steps, func() {
		for i, n := range joint.n {
			values[i] = n / given.padded[of[i]]
		}
	})
	return term{joint.cells, values}
}

func (c *circuit) sumProduct(f formula.Formula, keep pag.Set) (term, error) {
	var cells []factor.Factor
	var inputs [][]float64
	above, below := fraction(f)
	for i, part := range append(above, below...) {
		t, err := c.compile(part)
		if err != nil {
			return term{}, err
		}
		if i >= len(above) {
			t = c.reciprocal(t, formula.Free(part).Minus(random(part)))
		}
		cells, inputs = append(cells, t.cells), append(inputs, t.values)
	}
	plan, err := factor.NewPlan(cells, estimand.Columns(keep))
	if err != nil {
		return term{}, err
	}
	c.steps = append(c.steps, func() { plan.Run(inputs) })
	return term{plan.Result(), plan.Run(inputs)}, nil
}

// reciprocal returns 1 over the upper limit of t, a distribution for each
// combination of given.
func (c *circuit) reciprocal(t term, given pag.Set) term {
	groups, group := t.cells.Marginal(estimand.Columns(given))
	mass, values := make([]float64, groups.Len()), make([]float64, len(t.values))
	c.steps = append(c.steps, func() {
		sumInto(mass, t.values, group)
		for i, v := range t.values {
			values[i] = 0
			if v > 0 {
				values[i] = 1 / (v + lacking(mass[group[i]]))
			}
		}
	})
	return term{t.cells, values}
}

// rounding is the most that adding up probabilities is taken to lose.
const rounding = 1e-12

// lacking returns what a distribution of the given total mass lacks.
func lacking(mass float64) float64 {
	if mass > 1-rounding {
		return 0
	}
	return 1 - mass
}

// normalised rewrites a quotient that is a distribution over outcome as
// K / Σ_outcome K. A simplified denominator equals that sum in the population
// only, and in a sample the difference would pass for unsupported mass.
func normalised(f formula.Formula, outcome pag.Set) formula.Formula {
	above, below := fraction(f)
	if len(below) == 0 {
		return f
	}
	constant := func(part formula.Formula) bool { return !formula.Free(part).Meets(outcome) }
	k := formula.Quotient{
		Numerator:   formula.Product(slices.DeleteFunc(above, constant)),
		Denominator: formula.Product(slices.DeleteFunc(below, constant)),
	}
	return formula.Quotient{Numerator: k, Denominator: formula.Sum{Over: outcome, Body: k}}
}

// fraction writes f as one product of probabilities and sums over another.
func fraction(f formula.Formula) (above, below []formula.Formula) {
	switch f := f.(type) {
	case formula.Product:
		for _, part := range f {
			a, b := fraction(part)
			above, below = append(above, a...), append(below, b...)
		}
		return above, below
	case formula.Quotient:
		above, below = fraction(f.Numerator)
		a, b := fraction(f.Denominator)
		return append(above, b...), append(below, a...)
	}
	return []formula.Formula{f}, nil
}

// random returns the variables over which f is a distribution: those that stand
// left of a bar more often above the fraction line than below it.
func random(f formula.Formula) pag.Set {
	switch f := f.(type) {
	case formula.Prob:
		return f.Of
	case formula.Sum:
		return random(f.Body).Minus(f.Over)
	}
	above, below := fraction(f)
	var set pag.Set
	times := map[pag.Node]int{}
	for _, part := range below {
		for n := range random(part).All() {
			times[n]--
		}
	}
	for _, part := range above {
		for n := range random(part).All() {
			if times[n]++; times[n] > 0 {
				set = set.With(n)
			}
		}
	}
	return set
}
