package pipelines

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/robustness"
)

// maxThroughCells keeps bounds through other variables quick, and their cells populated.
const maxThroughCells = 2048

// bounds returns the narrowest range for a question that the backed part of the graph allows, and
// then the same under each rival. The treatments are taken not to cause the variables in earlier.
func (a *analysis) bounds(s *robustness.Assessment, earlier pag.Set) ([]estimate.Estimator, error) {
	if len(s.Targets) > 0 && s.Targets[0].Among != nil {
		return []estimate.Estimator{estimate.Bounds(s.Query, s.Given)}, nil // the conditions are as the treated had them
	}
	unaffected, err := s.Unaffected(a.ctx, s.Given.Minus(earlier))
	if err != nil {
		return nil, err
	}
	unaffected = unaffected.Union(earlier)
	best := []estimate.Estimator{estimate.Bounds(s.Query, unaffected)}
	for _, through := range a.screens(s.Query) {
		next, err := a.boundsThrough(s, unaffected, through)
		if err != nil {
			return nil, err
		}
		if next == nil {
			continue
		}
		before, beforeErr := a.width(s, best[0])
		after, afterErr := a.width(s, next[0])
		if err := cmp.Or(beforeErr, afterErr); errors.Is(err, estimate.ErrTooWide) {
			continue
		} else if err != nil {
			return nil, err
		}
		if after < before-1e-9 {
			best = next
		}
	}
	return best, nil
}

// boundsThrough returns bounds for each formula that the effect has given some further variables, or nil if it may have none.
func (a *analysis) boundsThrough(s *robustness.Assessment, unaffected, through pag.Set) (bounds []estimate.Estimator, err error) {
	formulas, err := s.FormulasFor(a.ctx, identify.Query{Do: s.Do, Outcome: s.Outcome, Given: s.Given.Union(through)})
	if formulas == nil {
		return nil, err
	}
	strata, err := s.Unaffected(a.ctx, through)
	for _, f := range formulas {
		bounds = append(bounds, estimate.BoundsThrough(s.Query, unaffected.Union(strata), through, f))
	}
	return bounds, err
}

// width returns the total width of an estimator's ranges for the effects.
func (a *analysis) width(s *robustness.Assessment, e estimate.Estimator) (total float64, err error) {
	effects, err := estimate.Evaluate(a.ctx, s.Fits.Table, e, estimate.Resampling{})
	if err != nil {
		return 0, err
	}
	for _, row := range effects.Rows {
		total += row.Range.Width()
	}
	return total, nil
}

// screens returns sets of variables given which q may have a formula: those through
// which the treatments' effect must leave them, and those through which it must reach the outcomes.
func (a *analysis) screens(q identify.Query) []pag.Set {
	class := a.evidence.Main.Class()
	if class == nil {
		return nil
	}
	g := class.Graph()
	causes := g.Within(g.All()).PossibleAncestors(q.Outcome)
	between := g.Within(causes.Union(q.Do)).PossibleDescendants(q.Do)
	first, last := a.evidence.Around(q.Do).Intersect(causes), a.evidence.Around(q.Outcome).Intersect(causes)
	var screens []pag.Set
	for _, s := range []pag.Set{first.Intersect(between), last.Intersect(between), first, last} {
		s = s.Minus(q.Variables())
		if !s.Empty() && !slices.Contains(screens, s) && a.isSmallAndFull(s, q) {
			screens = append(screens, s)
		}
	}
	return screens
}

// isSmallAndFull reports whether q can be tabulated by the further variables, at no cost in rows.
func (a *analysis) isSmallAndFull(further pag.Set, q identify.Query) bool {
	return estimate.Combinations(a.Table, further.Union(q.Variables())) <= maxThroughCells &&
		!slices.ContainsFunc(estimate.Columns(further), func(v dataset.Var) bool { return a.Table.MissingRows(v) > 0 })
}
