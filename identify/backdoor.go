package identify

import (
	"iter"
	"slices"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// AdjustmentFormula returns Σ_w P(y | x, z, w) P(w | z), which is P(y | x, z) if w is empty.
func AdjustmentFormula(q Query, w pag.Set) formula.Formula {
	outcome := formula.Prob{Of: q.Outcome, Given: q.Do.Union(q.Given).Union(w)}
	if w.Empty() {
		return outcome
	}
	return formula.Sum{Over: w, Body: formula.Product{outcome, formula.Prob{Of: w, Given: q.Given}}}
}

// backDoor is the adjustment criterion for one query (Shpitser, VanderWeele and Robins 2010), as separation
// in the diagram without the first edges of the causal paths (van der Zander, Liśkiewicz and Textor 2019).
type backDoor struct {
	d        *admg
	q        Query
	relevant pag.Set // the ancestors of the query's variables
	affected pag.Set // the descendants of the treatments
	causal   pag.Set // the nodes after the first on proper causal paths
	aside    pag.Set // the children of the treatments whose edges stay
	usable   pag.Set // what a set may hold
}

func newBackDoor(d *admg, q Query) backDoor {
	rest := d.all.Minus(q.Do)
	b := backDoor{d: d, q: q, relevant: d.ancestors(q.Variables(), d.all), affected: d.descendants(q.Do, d.all)}
	b.causal = d.ancestors(q.Outcome, rest).Intersect(b.affected)
	// With a condition that the treatments cause, only P(y | x, z) is tried, by rule 2 of the do-calculus.
	if !b.affected.Meets(q.Given) {
		b.aside = d.childrenOf(q.Do).Minus(b.causal)
		b.usable = rest.Minus(q.observed()).Minus(d.descendants(b.causal, rest))
	}
	return b
}

// valid reports whether adjusting for w gives the effect.
func (b backDoor) valid(w pag.Set) bool {
	held := w.Union(b.q.Given)
	return w.SubsetOf(b.usable) && !b.d.walk(b.q.Do, b.aside, held, held, b.d.all).Meets(b.q.Outcome)
}

// canonical returns a set that is valid if any set is.
func (b backDoor) canonical() pag.Set { return b.usable.Intersect(b.relevant) }

// treatmentsSide returns what the treatments reach in the moral graph of the ancestors, up to and including w.
func (b backDoor) treatmentsSide(w pag.Set) pag.Set {
	return b.d.walk(b.q.Do, b.aside, w.Union(b.q.Given), b.relevant, b.relevant)
}

// nearTreatments returns the part of a valid set of ancestors that borders on the treatments. It is valid too.
func (b backDoor) nearTreatments(w pag.Set) pag.Set { return b.treatmentsSide(w).Intersect(w) }

// nearOutcomes is the same for the outcomes.
func (b backDoor) nearOutcomes(w pag.Set) pag.Set {
	y := b.q.Outcome
	return b.d.walk(y, b.d.childrenOf(y), w.Union(b.q.Given), b.relevant, b.relevant.Minus(b.q.Do)).Intersect(w)
}

// adjustments lists the preferred set if it is valid, then the minimal sets nearest the outcomes and the treatments.
func (b backDoor) adjustments(preferred pag.Set) []pag.Set {
	all := b.canonical()
	if !b.valid(all) {
		return nil
	}
	var sets []pag.Set
	if b.valid(preferred) {
		sets = append(sets, preferred)
	}
	for _, w := range []pag.Set{b.nearTreatments(b.nearOutcomes(all)), b.nearOutcomes(b.nearTreatments(all))} {
		if !slices.Contains(sets, w) {
			sets = append(sets, w)
		}
	}
	return sets
}

// minimalSets yields every valid set from which no node can be dropped. The successors of a set are
// found by moving one of its nodes to the treatments' side (Berry, Bordat and Cogis 2000).
func (b backDoor) minimalSets() iter.Seq[pag.Set] {
	return func(yield func(pag.Set) bool) {
		seen := map[pag.Set]bool{}
		for queue := []pag.Set{b.canonical()}; len(queue) > 0; queue = queue[1:] {
			if !b.valid(queue[0]) {
				continue
			}
			w := b.nearOutcomes(b.nearTreatments(queue[0]))
			if seen[w] {
				continue
			}
			if seen[w] = true; !yield(w) {
				return
			}
			beyond := b.canonical().Minus(b.treatmentsSide(w)).Union(w)
			for n := range w.All() {
				queue = append(queue, beyond.Without(n))
			}
		}
	}
}

// optimal returns the O-set: the parents of the causal paths (Henckel, Perković and Maathuis 2022), with the
// chains of colliders that hidden causes add, and their parents (Runge 2021). It is valid if any set is.
// If one set has the least asymptotic variance whatever the distribution, this one has.
func (b backDoor) optimal() pag.Set {
	held := b.canonical().Union(b.q.Given)
	nearTreatments := b.d.connected(b.q.Do, held, b.d.all).Minus(held)
	colliders := b.usable.Union(b.q.Given).Minus(nearTreatments)
	return b.d.WithParents(b.d.District(b.causal.Union(b.q.Outcome), colliders)).Intersect(b.usable)
}

// largest returns a valid set outside avoid to which no node outside avoid can be added.
func (b backDoor) largest(avoid pag.Set) (pag.Set, bool) {
	b.usable = b.usable.Minus(avoid)
	if b.valid(b.usable) {
		return b.usable, true
	}
	w := b.canonical()
	if !b.valid(w) {
		return pag.Set{}, false
	}
	for before := b.usable; w != before; {
		before = w
		for n := range b.usable.Minus(w).All() {
			if b.valid(w.With(n)) {
				w = w.With(n)
			}
		}
	}
	return w, true
}
