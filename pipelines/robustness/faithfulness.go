package robustness

import (
	"context"
	"slices"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
)

// checkFaithfulness doubts a graph that joins many pairs which a test separates. A few such faithfulness
// violations are effects that nearly cancel. Many are the extra edges that wrong directions need in order to fit.
func checkFaithfulness(_ context.Context, a *Assessment) ([]finding, error) {
	if a.Learned == nil {
		return nil, nil
	}
	outside := func(x, y pag.Node) bool { return !a.Scope.Has(x) || !a.Scope.Has(y) }
	tests := slices.DeleteFunc(slices.Clone(a.Learned.Overruled), func(t discovery.Separation) bool { return outside(t.A, t.B) })
	edges := slices.DeleteFunc(a.PAG.Edges(), func(e pag.Edge) bool { return outside(e.From, e.To) })
	if len(tests) < a.OverruledEdges || float64(len(tests)) < a.OverruledShare*float64(len(edges)) {
		return nil, nil
	}
	t, names := tests[0], a.Names()
	return certain(Doubt{
		names.Reason(Unfaithful, pag.SetOf(t.A, t.B), "Near this question the graph needs %d edges between variables that a test separates, so its directions may be wrong. For one, the data say that %s (%s).",
			len(tests), names.Independence(t), PValue(t.P)),
		names.Reason(Unfaithful, pag.Set{}, "One hidden cause of many columns, or a column that others nearly determine, can do this. Keep one column of each such group, or declare tiers or an assignment."),
	}), nil
}
