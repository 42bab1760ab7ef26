package identify

import "github.com/dopag/dopag/pag"

// Witnesses are the variables by which a PAG shows that a treatment has no hidden cause in common with an effect. They bear on
// the treatment, and are independent of the effect given it and some covariates (Entner, Hoyer and Spirtes 2013).
// A hidden cause would make them dependent, and they would then be instruments.
type Witnesses struct {
	Treatment pag.Node
	// Effect is the query's outcomes, or one step on the way to them.
	Effect    pag.Set
	Variables pag.Set
	// Given are the covariates.
	Given pag.Set
}

// Witnesses returns those of one treatment of a valid query, for a formula that reads some variables. They are among the
// candidates, which the treatment must not cause. If none speaks to the outcomes, it returns those of each visible
// edge that leads towards them, with no Variables where an edge has none.
func (c *Class) Witnesses(q Query, treatment pag.Node, read, candidates pag.Set) (found []Witnesses) {
	m, g := c.member(), c.Graph()
	d, x := m.diagram, pag.SetOf(m.to[treatment])
	usable := candidates.Minus(q.Do).Minus(q.Outcome).Relabel(m.to)
	of := func(effect, held pag.Set) Witnesses {
		silent := usable.Minus(d.connected(effect, held, d.all))
		w := silent.Intersect(d.connected(x, held.Union(silent).Minus(x), d.all))
		return Witnesses{treatment, effect.Relabel(m.back), w.Relabel(m.back), held.Minus(w).Minus(x).Relabel(m.back)}
	}
	held := read.Union(q.Variables()).Minus(q.Outcome).Relabel(m.to)
	if w := of(q.Outcome.Relabel(m.to), held); !w.Variables.Empty() {
		return []Witnesses{w}
	}
	causes := g.Within(g.All().Minus(q.Do)).PossibleAncestors(q.observed())
	for _, next := range byName(g, causes) {
		if g.Visible(treatment, next) {
			effect := pag.SetOf(m.to[next])
			before := d.Ancestors(effect).Union(x).Minus(effect)
			found = append(found, of(effect, before.Intersect(d.connected(effect, before, d.all).Union(held))))
		}
	}
	return found
}
