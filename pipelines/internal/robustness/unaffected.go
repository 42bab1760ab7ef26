package robustness

import (
	"context"
	"slices"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// Earlier returns the columns outside the question that its treatments do not cause, by knowledge or in
// every graph that the checks leave standing. It serves conditional claims, and so asks for no strong marks.
func (a *Case) Earlier(ctx context.Context) (pag.Set, error) {
	return a.notCaused(ctx, a.PAG.All().Minus(a.Variables()), a.modelChecks())
}

// Unaffected returns those of some variables that the treatments cannot cause, by knowledge or by strong marks.
func (a *Case) Unaffected(ctx context.Context, among pag.Set) (pag.Set, error) {
	return a.notCaused(ctx, among, a.strictChecks())
}

func (a *Case) notCaused(ctx context.Context, among pag.Set, checks []search) (pag.Set, error) {
	var known pag.Set
	for n := range among.All() {
		if a.Do.SubsetOf(a.Knowledge.NotCauses(n)) {
			known = known.With(n)
		}
	}
	backed := among.Intersect(a.Scope).Minus(known)
	all, err := a.holdsInAll(ctx, checks, func(m identify.Model) (bool, error) {
		backed = backed.Minus(m.Affected(a.Do))
		return !backed.Empty(), nil
	})
	if !all {
		return known, err
	}
	return known.Union(backed), nil
}

// FormulasFor returns the formulas of another query within the scope, if it has one in every
// model that is left standing without weak marks. That of the main model comes first.
func (a *Case) FormulasFor(ctx context.Context, q identify.Query) (found []formula.Formula, _ error) {
	all, err := a.holdsInAll(ctx, a.strictChecks(), func(m identify.Model) (bool, error) {
		answer, err := m.Identify(q)
		if !slices.ContainsFunc(found, func(f formula.Formula) bool { return formula.Equal(f, answer.Formula) }) {
			found = append(found, answer.Formula)
		}
		return answer.Formula != nil, err
	})
	if !all {
		return nil, err
	}
	return found, nil
}

func (a *Case) strictChecks() []search {
	return slices.Concat([]search{checkWeakMarks}, a.modelChecks())
}

// holdsInAll reports whether the checks leave only certain models standing, and each passes the test.
func (a *Case) holdsInAll(ctx context.Context, checks []search, test func(identify.Model) (bool, error)) (bool, error) {
	passes := func(candidates ...*Candidate) (bool, error) {
		for _, c := range candidates {
			if c.Model == nil {
				return false, nil
			}
			if ok, err := test(c.Model); !ok || err != nil {
				return false, err
			}
		}
		return len(candidates) > 0, nil
	}
	if ok, err := passes(a.Main); !ok {
		return false, err
	}
	for _, check := range checks {
		findings, err := check(ctx, a)
		if err != nil {
			return false, err
		}
		for _, f := range findings {
			if ok, err := passes(f.candidates...); !ok {
				return false, err
			}
		}
	}
	return true, nil
}

// search is the function of a check.
type search = func(context.Context, *Case) ([]finding, error)

func (a *Case) modelChecks() []search {
	if a.Diagram != nil {
		return []search{checkDiagram}
	}
	return []search{checkCopies, checkBudget, checkMissingEdges, checkVisibility, checkRivals}
}
