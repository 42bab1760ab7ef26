package identify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// term is a formula opened up for algebra: the product of the factors above,
// divided by that of those below. Each factor is a Prob or a Sum. The zero value is 1.
type term struct{ above, below []formula.Formula }

// product opens up the product of the given formulas.
func product(factors ...formula.Formula) term {
	var t term
	for _, f := range factors {
		switch f := f.(type) {
		case formula.Product:
			t = t.times(product(f...))
		case formula.Quotient:
			t = t.times(product(f.Numerator)).times(product(f.Denominator).inverse())
		default:
			t.above = append(t.above, f)
		}
	}
	return t
}

func (t term) inverse() term { return term{t.below, t.above} }

// times multiplies, and cancels equal factors.
func (t term) times(u term) term {
	above := slices.Concat(t.above, u.above)
	var below []formula.Formula
	for _, f := range slices.Concat(t.below, u.below) {
		if i := slices.IndexFunc(above, func(g formula.Formula) bool { return formula.Equal(f, g) }); i >= 0 {
			above = slices.Delete(above, i, i+1)
		} else {
			below = append(below, f)
		}
	}
	return term{above, below}
}

func (t term) free() pag.Set {
	return formula.Free(formula.Product(t.above)).Union(formula.Free(formula.Product(t.below)))
}

// split separates the factors in which some of vars are free from the rest.
func (t term) split(vars pag.Set) (with, without term) {
	with.above, without.above = splitFactors(t.above, vars)
	with.below, without.below = splitFactors(t.below, vars)
	return with, without
}

func splitFactors(factors []formula.Formula, vars pag.Set) (with, without []formula.Formula) {
	for _, f := range factors {
		if mentions(f, vars) {
			with = append(with, f)
		} else {
			without = append(without, f)
		}
	}
	return with, without
}

func mentions(f formula.Formula, vars pag.Set) bool {
	if p, ok := f.(formula.Prob); ok {
		return p.Of.Meets(vars) || p.Given.Meets(vars)
	}
	return formula.Free(f).Meets(vars)
}

func (t term) formula() formula.Formula {
	if len(t.below) == 0 {
		return arrange(t.above)
	}
	return formula.Quotient{Numerator: arrange(t.above), Denominator: arrange(t.below)}
}

// arrange gives a product one order, whatever order its factors came in: effects
// before what they are conditioned on, otherwise by their nodes, and sums last.
func arrange(factors []formula.Formula) formula.Formula {
	if len(factors) == 1 {
		return factors[0]
	}
	var probs []formula.Prob
	var sums []formula.Formula
	for _, f := range factors {
		if p, ok := f.(formula.Prob); ok {
			probs = append(probs, p)
		} else {
			sums = append(sums, f)
		}
	}
	slices.SortFunc(probs, func(p, q formula.Prob) int { return cmp.Or(p.Of.Compare(q.Of), p.Given.Compare(q.Given)) })
	slices.SortFunc(sums, func(f, g formula.Formula) int { return strings.Compare(formula.Key(f), formula.Key(g)) })
	arranged := make(formula.Product, 0, len(factors))
	for len(probs) > 0 {
		i := max(0, slices.IndexFunc(probs, func(p formula.Prob) bool {
			return !slices.ContainsFunc(probs, func(q formula.Prob) bool { return q.Given.Meets(p.Of) })
		}))
		arranged = append(arranged, probs[i])
		probs = slices.Delete(probs, i, i+1)
	}
	return append(arranged, sums...)
}

// cells is the size of a formula: the cells of all its tables, if each variable has three levels.
// The more there are, the more of them a sample leaves empty.
func cells(f formula.Formula) float64 {
	total := 0.0
	switch f := f.(type) {
	case formula.Prob:
		total = portable.Pow(3, float64(f.Of.Len()+f.Given.Len()))
	case formula.Product:
		for _, factor := range f {
			total += cells(factor)
		}
	case formula.Quotient:
		total = cells(f.Numerator) + cells(f.Denominator)
	case formula.Sum:
		total = cells(f.Body)
	}
	return total
}
