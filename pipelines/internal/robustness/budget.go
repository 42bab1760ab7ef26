package robustness

import (
	"context"
	"slices"

	"github.com/dopag/dopag/pag"
)

// checkBudget doubts an answer near which the search, or the check of its fit, did not finish.
func checkBudget(_ context.Context, a *Case) ([]finding, error) {
	if d, cut := a.CutShort(a.Scope); cut {
		return certain(d), nil
	}
	if left := a.Fit.Unfinished.Intersect(a.Scope); !left.Empty() {
		names := a.Names()
		return certain(Doubt{
			names.Reason(SearchCutShort, left, "The budget ended before the graph had been tested against the data near this question."),
			names.Reason(SearchCutShort, pag.Set{}, "Raise discovery.budget."),
		}), nil
	}
	return nil, nil
}

// CutShort reports whether the budget ended the search on a pair that meets the scope.
func (e *Evidence) CutShort(scope pag.Set) (Doubt, bool) {
	if e.Learned == nil {
		return Doubt{}, false
	}
	pairs := slices.DeleteFunc(slices.Clone(e.Learned.Unfinished), func(p pag.Pair) bool { return !scope.Has(p.A) && !scope.Has(p.B) })
	if len(pairs) == 0 {
		return Doubt{}, false
	}
	p, names := pairs[0], e.Names()
	return Doubt{
		names.Reason(SearchCutShort, pag.SetOf(p.A, p.B), "The budget ended the search before it had settled %d of the pairs near this question, such as %s and %s.", len(pairs), names[p.A], names[p.B]),
		names.Reason(SearchCutShort, pag.Set{}, "Raise discovery.budget, or leave out columns that measure the same thing."),
	}, true
}
