package identify

import (
	"slices"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// algebra simplifies terms by the laws of probability and the independencies of the observed distribution.
type algebra struct {
	// needed returns the part of given that makes of independent of the rest of given.
	needed func(of, given pag.Set) pag.Set
}

// noIndependencies is the algebra that holds for every distribution.
var noIndependencies = algebra{func(_, given pag.Set) pag.Set { return given }}

// prob returns P(of | given) with the fewest conditions.
func (a algebra) prob(of, given pag.Set) formula.Formula {
	if of.Empty() {
		return formula.Product{}
	}
	if !given.Empty() {
		given = a.needed(of, given)
	}
	return formula.Prob{Of: of, Given: given}
}

// allows reports whether p stays the same when it is conditioned on more as well.
func (a algebra) allows(p formula.Prob, more pag.Set) bool {
	return more.SubsetOf(p.Given) || a.needed(p.Of, p.Given.Union(more)).SubsetOf(p.Given)
}

// sum returns Σ_over t.
func (a algebra) sum(over pag.Set, t term) term {
	over, t = liftSums(over, t)
	for before := (pag.Set{}); over != before; {
		before = over
		for v := range before.All() {
			with, without := t.split(pag.SetOf(v))
			if summed, ok := a.sumOut(v, with); ok {
				over, t = over.Without(v), without.times(product(summed))
			}
		}
	}
	t = joinChains(t)
	var sums []formula.Formula
	for !over.Empty() {
		// Variables that share no factor are summed apart.
		var linked pag.Set
		var with, without term
		for next := pag.SetOf(first(over)); next != linked; next = linked.Union(with.free().Intersect(over)) {
			linked = next
			with, without = t.split(linked)
		}
		sums = append(sums, formula.Sum{Over: linked, Body: with.formula()})
		over, t = over.Minus(linked), without
	}
	return t.times(term{above: sums})
}

// liftSums merges inner sums into the outer one, unless that would capture a variable.
func liftSums(over pag.Set, t term) (pag.Set, term) {
	for i, f := range t.above {
		if inner, ok := f.(formula.Sum); ok && mentions(inner, over) && !inner.Over.Meets(t.free().Union(over)) {
			rest := term{slices.Concat(t.above[:i], t.above[i+1:]), t.below}
			return liftSums(over.Union(inner.Over), rest.times(product(inner.Body)))
		}
	}
	return over, t
}

// sumOut writes Σ_v t as one probability, if t is a joint one by the chain rule and the result is no larger.
func (a algebra) sumOut(v pag.Node, t term) (formula.Formula, bool) {
	var links []formula.Prob
	var of, given pag.Set
	for _, f := range t.above {
		p, ok := f.(formula.Prob)
		if !ok || p.Of.Meets(of) {
			return nil, false
		}
		links, of, given = append(links, p), of.Union(p.Of), given.Union(p.Given)
	}
	given = given.Minus(of)
	if len(t.below) > 0 || !of.Has(v) || cells(formula.Prob{Of: of.Without(v), Given: given}) > cells(formula.Product(t.above)) {
		return nil, false
	}
	for past := given; len(links) > 0; {
		i := slices.IndexFunc(links, func(p formula.Prob) bool { return p.Given.SubsetOf(past) && a.allows(p, past) })
		if i < 0 {
			return nil, false
		}
		past = past.Union(links[i].Of)
		links = slices.Delete(links, i, i+1)
	}
	return a.prob(of.Without(v), given), true
}

// joinChains rewrites P(a | b, c) P(b | c) as P(a,b | c).
func joinChains(t term) term {
	for i, f := range t.above {
		for j, g := range t.above {
			p, _ := f.(formula.Prob)
			if q, ok := g.(formula.Prob); ok && q.Of.SubsetOf(p.Given) && p.Given == q.Of.Union(q.Given) {
				above := slices.Clone(t.above)
				above[i] = formula.Prob{Of: p.Of.Union(q.Of), Given: q.Given}
				return joinChains(term{slices.Delete(above, j, j+1), t.below})
			}
		}
	}
	return t
}

// condition returns t / Σ_outcome t. It uses no independence, since a sample
// has none exactly, and the result must sum to 1 on a sample too.
func condition(t term, outcome pag.Set) term {
	t, _ = t.split(outcome)
	return reduce(t.times(noIndependencies.sum(outcome, t).inverse()))
}

// reduce rewrites P(a,b | c) / P(b | c) as P(a | b, c).
func reduce(t term) term {
	for i, f := range t.above {
		for j, g := range t.below {
			p, _ := f.(formula.Prob)
			if q, ok := g.(formula.Prob); ok && q.Of.SubsetOf(p.Of) && q.Given == p.Given {
				rest := term{slices.Concat(t.above[:i], t.above[i+1:]), slices.Concat(t.below[:j], t.below[j+1:])}
				return reduce(rest.times(product(noIndependencies.prob(p.Of.Minus(q.Of), p.Given.Union(q.Of)))))
			}
		}
	}
	return t
}
