package pipelines

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/internal/robustness"
)

// maxThroughCells keeps bounds through other variables quick, and their cells populated.
const maxThroughCells = 2048

// narrowestBounds returns the narrowest range for a question that the backed part of the graph allows, and
// then the same under each rival. The treatments are taken not to cause the variables in earlier.
func narrowestBounds(ctx context.Context, s *robustness.Assessment, earlier pag.Set) ([]estimate.Estimator, error) {
	if len(s.Targets) > 0 && s.Targets[0].Among != nil {
		return []estimate.Estimator{estimate.Bounds(s.Query, s.Given)}, nil // the conditions are as the treated had them
	}
	unaffected, err := s.Unaffected(ctx, s.Given.Minus(earlier))
	if err != nil {
		return nil, err
	}
	unaffected = unaffected.Union(earlier)
	best := []estimate.Estimator{estimate.Bounds(s.Query, unaffected)}
	for _, through := range intermediateSets(s) {
		next, err := boundsThrough(ctx, s, unaffected, through)
		if err != nil {
			return nil, err
		}
		if next == nil {
			continue
		}
		before, beforeErr := rangeWidth(ctx, s, best[0])
		after, afterErr := rangeWidth(ctx, s, next[0])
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
func boundsThrough(ctx context.Context, s *robustness.Assessment, unaffected, through pag.Set) (bounds []estimate.Estimator, err error) {
	formulas, err := s.FormulasFor(ctx, identify.Query{Do: s.Do, Outcome: s.Outcome, Given: s.Given.Union(through)})
	if formulas == nil {
		return nil, err
	}
	strata, err := s.Unaffected(ctx, through)
	for _, f := range formulas {
		bounds = append(bounds, estimate.BoundsThrough(s.Query, unaffected.Union(strata), through, f))
	}
	return bounds, err
}

// rangeWidth returns the total width of an estimator's ranges for the effects.
func rangeWidth(ctx context.Context, s *robustness.Assessment, e estimate.Estimator) (total float64, err error) {
	effects, err := estimate.Evaluate(ctx, s.Fits.Table, e, estimate.Resampling{})
	if err != nil {
		return 0, err
	}
	for _, row := range effects.Rows {
		total += row.Range.Width()
	}
	return total, nil
}

// intermediateSets returns sets of variables given which the question may have a formula: those through
// which the treatments' effect must leave them, and those through which it must reach the outcomes.
func intermediateSets(s *robustness.Assessment) []pag.Set {
	q, class := s.Query, s.Main.Class()
	if class == nil {
		return nil
	}
	g := class.Graph()
	causes := g.Within(g.All()).PossibleAncestors(q.Outcome)
	between := g.Within(causes.Union(q.Do)).PossibleDescendants(q.Do)
	first, last := s.Around(q.Do).Intersect(causes), s.Around(q.Outcome).Intersect(causes)
	var sets []pag.Set
	for _, set := range []pag.Set{first.Intersect(between), last.Intersect(between), first, last} {
		set = set.Minus(q.Variables())
		if !set.Empty() && !slices.Contains(sets, set) && isSmallAndFull(s.Table, set, q) {
			sets = append(sets, set)
		}
	}
	return sets
}

// isSmallAndFull reports whether q can be tabulated by the further variables, at no cost in rows.
func isSmallAndFull(t *dataset.Table, further pag.Set, q identify.Query) bool {
	return estimate.Combinations(t, further.Union(q.Variables())) <= maxThroughCells &&
		!slices.ContainsFunc(estimate.Columns(further), func(v dataset.Var) bool { return t.MissingRows(v) > 0 })
}
