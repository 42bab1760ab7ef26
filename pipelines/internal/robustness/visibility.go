package robustness

import (
	"context"
	"slices"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
)

// checkVisibility looks at each edge from a treatment towards the outcomes. It is known to be causal and unconfounded by
// witnesses: causes of the treatment that are not adjacent to the edge's other end. If none of them shows
// any dependence on that end, they are no evidence, and the answer must survive their being adjacent.
func checkVisibility(_ context.Context, a *Case) ([]finding, error) {
	if a.open == nil || a.Main.Class() == nil {
		return nil, nil
	}
	var weak []discovery.Separation
	g := a.Main.Class().Graph()
	for x := range a.Do.All() {
		for _, next := range g.Neighbours(x) {
			if !g.Is(x, "-->", next) || !a.Scope.Has(next) {
				continue
			}
			witnesses := slices.DeleteFunc(slices.Clone(a.open), func(p openPair) bool {
				leadsIn := p.A == next && g.Is(p.B, "*->", x) || p.B == next && g.Is(p.A, "*->", x)
				return !p.between.Has(x) || !leadsIn
			})
			if slices.ContainsFunc(witnesses, func(p openPair) bool { return a.strength(openPair{p.Pair, pag.SetOf(x)}) >= visible }) {
				continue
			}
			for _, p := range witnesses {
				weak = append(weak, a.separation(p.Pair))
			}
		}
	}
	if weak == nil {
		return nil, nil
	}
	names := a.Names()
	return []finding{rivalled(a.restore(weak), func(*Rival) Doubt {
		x, t := a.Do.InWords(names), weak[0]
		return Doubt{
			names.Reason(WeakMarks, a.Do.With(t.A, t.B), "The graph's arrows at %s rest on pairs such as %s and %s, which are hardly dependent whether or not %[1]s is held fixed. They may point the wrong way.", x, names[t.A], names[t.B]),
			names.Reason(WeakMarks, a.Do, "More rows would show which way they point, and so would tiers or an assignment of %s.", x),
		}
	})}, nil
}
