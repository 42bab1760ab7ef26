package robustness

import (
	"context"
	"slices"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// Unaffected returns those of some variables that the treatments cannot cause, by knowledge, by the diagram or by backed marks.
func (c *Case) Unaffected(ctx context.Context, among pag.Set) (pag.Set, error) {
	if c.Diagram != nil || among.Empty() {
		return notCaused(ctx, c, c.Do, among, pag.Set{})
	}
	return notCaused(ctx, c, c.Do, among, c.proven().mayCause(c.Do))
}

// notCaused returns those of some variables that the treatments in do cannot cause. It takes no model's word for the variables in doubted.
func notCaused(ctx context.Context, c *Case, do, among, doubted pag.Set) (known pag.Set, _ error) {
	for n := range among.All() {
		if do.SubsetOf(c.Knowledge.NotCauses(n)) {
			known = known.With(n)
		}
	}
	modelled := among.Intersect(c.Scope).Minus(known).Minus(doubted)
	if modelled.Empty() {
		return known, nil
	}
	models, err := standing(ctx, c)
	if models == nil {
		return known, err
	}
	for _, m := range models {
		modelled = modelled.Minus(m.Affected(do))
	}
	return known.Union(modelled), nil
}

// FormulasFor returns the formulas of another query within the scope, if it has one in every
// model that fits, and none rests on an ambiguous triple. That of the main model comes first.
func (c *Case) FormulasFor(ctx context.Context, q identify.Query) (found []formula.Formula, _ error) {
	models, err := standing(ctx, c)
	for _, m := range models {
		answer, err := m.Identify(q)
		if answer.Formula == nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(f formula.Formula) bool { return formula.Equal(f, answer.Formula) }) {
			found = append(found, answer.Formula)
		}
	}
	if found != nil && c.Diagram == nil {
		if _, weak := c.proven().ambiguousAt(c.Scope); weak {
			return nil, nil
		}
	}
	return found, err
}

// standing returns the main model, and those that mend its misfit. It returns none if they need not hold the true one.
func standing(ctx context.Context, c *Case) (models []identify.Model, _ error) {
	candidates := []*Candidate{c.Main}
	for _, check := range modelChecks(c.Evidence) {
		findings, err := check(ctx, c)
		if err != nil {
			return nil, err
		}
		for _, f := range findings {
			if f.candidates == nil {
				return nil, nil
			}
			candidates = append(candidates, f.candidates...)
		}
	}
	for _, candidate := range candidates {
		if candidate.Model == nil {
			return nil, nil
		}
		models = append(models, candidate.Model)
	}
	return models, nil
}

func modelChecks(e *Evidence) []checkFunc {
	if e.Diagram != nil {
		return []checkFunc{checkDiagram}
	}
	return []checkFunc{checkCopies, checkBudget, checkFit}
}

// Causes words a path of backed marks from one variable to another, or returns "" if there is none.
func (e *Evidence) Causes(from, to pag.Node) string {
	if e.Main.Class() == nil || e.Main.Class().Graph().DirectedPath(from, to) == nil {
		return ""
	}
	backed := e.backed().graph
	if path := backed.DirectedPath(from, to); path != nil {
		return backed.DescribePath(path)
	}
	return ""
}
