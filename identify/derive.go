package identify

import (
	"slices"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// An adjustment for this many variables is taken without looking for a smaller formula.
const smallAdjustment = 2

// deriver finds a small formula for a query in a diagram.
type deriver struct {
	*admg
	algebra
	relevant pag.Set // the ancestors of the outcomes and conditions
}

// newDeriver prepares for q in d. The observed distribution has the independencies of mag.
func newDeriver(d, mag *admg, q Query) deriver {
	relevant := d.Ancestors(q.observed())
	within := mag.Ancestors(relevant)
	return deriver{d, algebra{func(of, given pag.Set) pag.Set {
		return mag.connected(of, given, within).Intersect(given)
	}}, relevant}
}

// derive returns the smallest formula that it finds for q in d, or the hedge that shows there is none.
func derive(d, mag *admg, q Query) (formula.Formula, *hedge) {
	v := newDeriver(d, mag, q)
	q = v.dropIdleTreatments(q)
	reduced := v.dropIdleTreatments(v.setConditions(q))
	var found []formula.Formula
	for _, asked := range slices.Compact([]Query{reduced, q}) {
		found = append(found, v.adjustments(asked)...)
	}
	if best := smallest(found); best != nil && formula.Variables(best).Minus(q.Variables()).Len() <= smallAdjustment {
		return best, nil
	}
	f, h := v.tian(reduced)
	if h == nil {
		found = append(found, f)
	}
	if found == nil {
		return nil, h
	}
	return smallest(found), nil
}

// shrink returns f, a formula for q in d, or a smaller one that does without some of its variables.
// Tian's formula reads every ancestor, even one such as an instrument that could as well be hidden.
func shrink(d *admg, q Query, f formula.Formula) formula.Formula {
	rest := d
	for n := range formula.Variables(f).Minus(q.Variables()).All() {
		without := rest.hiding(n)
		if g, h := derive(without, d, q); h == nil && cells(g) < cells(f) {
			rest, f = without, g
		}
	}
	return f
}

// dropIdleTreatments applies rule 3 of the do-calculus to the treatments that
// reach outcomes and conditions only through other treatments, or not at all.
func (v deriver) dropIdleTreatments(q Query) Query {
	q.Do = q.Do.Intersect(v.WithParents(v.ancestors(q.observed(), v.relevant.Minus(q.Do))))
	return q
}

// setConditions turns conditions into treatments wherever rule 2 allows, as in
// IDC (Shpitser and Pearl 2006). What is left is identified only if the joint is.
func (v deriver) setConditions(q Query) Query {
	for moved := true; moved; {
		moved = false
		for z := range q.Given.All() {
			if !v.backDoors(pag.SetOf(z), q.Given, v.relevant.Minus(q.Do)).Meets(q.Outcome) {
				q.Do, q.Given, moved = q.Do.With(z), q.Given.Without(z), true
			}
		}
	}
	return q
}

// adjustments returns P(y | x, z) if that is the effect. Otherwise it returns
// Σ_w P(y | x, z, w) P(w | z) for a minimal w near the outcomes and one near the treatments.
func (v deriver) adjustments(q Query) []formula.Formula {
	closes := func(w pag.Set) bool { return !v.backDoors(q.Do, q.Given.Union(w), v.relevant).Meets(q.Outcome) }
	if closes(pag.Set{}) {
		return []formula.Formula{v.prob(q.Outcome, q.Do.Union(q.Given))}
	}
	affected := v.descendants(q.Do, v.relevant)
	var found []formula.Formula
	if affected.Meets(q.Given) {
		// A condition that the treatments may cause is adjusted with the outcomes, and divided out again.
		for _, joint := range v.adjustments(Query{q.Do, q.Outcome.Union(q.Given.Intersect(affected)), q.Given.Minus(affected)}) {
			found = append(found, condition(product(joint), q.Outcome).formula())
		}
		return found
	}
	usable := v.relevant.Minus(affected).Minus(q.observed())
	if !closes(usable) {
		return nil
	}
	held := usable.Union(q.Given)
	for _, near := range []pag.Set{v.connected(q.Outcome, held, v.relevant.Minus(q.Do)), v.backDoors(q.Do, held, v.relevant)} {
		w := near.Intersect(usable)
		if !closes(w) {
			continue
		}
		for before := (pag.Set{}); w != before; {
			before = w
			for n := range before.All() {
				if closes(w.Without(n)) {
					w = w.Without(n)
				}
			}
		}
		terms := product(v.prob(q.Outcome, w.Union(q.Do).Union(q.Given)), v.prob(w, q.Given))
		found = append(found, v.sum(w, terms).formula())
	}
	return found
}

func smallest(candidates []formula.Formula) formula.Formula {
	var best formula.Formula
	for _, f := range candidates {
		if best == nil || cells(f) < cells(best) {
			best = f
		}
	}
	return best
}
