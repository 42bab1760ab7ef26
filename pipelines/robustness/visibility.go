package robustness

import (
	"context"

	"github.com/dopag/dopag/discovery"
)

// checkVisibility closes the open triples through a treatment that show no dependence. An edge out of a treatment is known
// to be causal and unconfounded by such triples, and one whose ends are independent either way is no evidence of that.
func checkVisibility(_ context.Context, a *Assessment) ([]finding, error) {
	var weak []discovery.Separation
	for _, p := range a.open {
		if p.between = p.between.Intersect(a.Do); !p.between.Empty() && a.strength(p) < a.Visible {
			weak = append(weak, a.separation(p.Pair))
		}
	}
	if weak == nil {
		return nil, nil
	}
	names := a.Names()
	return []finding{{a.restore(weak), func(*Rival) Doubt {
		x, t := a.Do.InWords(names), weak[0]
		return Doubt{
			names.Reason(WeakMarks, a.Do.With(t.A, t.B), "The graph's arrows at %s rest on pairs such as %s and %s, which are hardly dependent whether or not %[1]s is held fixed. They may point the wrong way.", x, names[t.A], names[t.B]),
			names.Reason(WeakMarks, a.Do, "More rows would show which way they point, and so would tiers or an assignment of %s.", x),
		}
	}}}, nil
}
