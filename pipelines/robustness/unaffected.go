package robustness

import (
	"context"

	"github.com/dopag/dopag/pag"
)

// Earlier returns the columns outside the question that its treatments are known not to cause, by knowledge or by the graph.
func (a *Assessment) Earlier(ctx context.Context) (pag.Set, error) {
	unaffected, err := a.Unaffected(ctx)
	return unaffected.Minus(a.Variables()), err
}

// Unaffected returns the variables that the treatments cause in no model that the data leave standing.
func (a *Assessment) Unaffected(ctx context.Context) (pag.Set, error) {
	if a.unaffected == nil {
		found, err := a.findUnaffected(ctx)
		if err != nil {
			return found, err
		}
		a.unaffected = &found
	}
	return *a.unaffected, nil
}

func (a *Assessment) findUnaffected(ctx context.Context) (pag.Set, error) {
	var known pag.Set
	for n := range a.PAG.Nodes() {
		if a.Do.SubsetOf(a.Knowledge.NotCauses(n)) {
			known = known.With(n)
		}
	}
	standing, unanswered := []*Candidate{a.Main}, &Assessment{Evidence: a.Evidence, Question: a.Question, Scope: a.Scope}
	checks := graphChecks
	if a.Diagram != nil {
		checks = diagramChecks
	}
	for _, check := range checks {
		findings, err := check(ctx, unanswered)
		if err != nil {
			return known, err
		}
		for _, f := range findings {
			if f.candidates == nil {
				return known, nil
			}
			standing = append(standing, f.candidates...)
		}
	}
	backed := a.Scope.Minus(a.Do)
	for _, c := range standing {
		if c.Model == nil {
			return known, nil
		}
		backed = backed.Minus(c.Model.Affected(a.Do))
	}
	return known.Union(backed), nil
}
