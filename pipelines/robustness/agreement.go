package robustness

import (
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/internal/factor"
)

// comparison has an answer's effects at the treatments and conditions that occur, to hold rivals against.
type comparison struct {
	fits       *estimate.Fits
	targets    []estimate.Target
	tolerances []float64
	values     []estimate.Value
}

func newComparison(ctx context.Context, a *Assessment, e estimate.Estimator) (*comparison, error) {
	t := a.Fits.Table
	targets, err := estimate.OccurringEffectTargets(t, a.Query)
	if err != nil {
		return nil, err
	}
	counts := t.Count(slices.Concat(estimate.Columns(a.Do), estimate.Columns(a.Given))...)
	n := make([]float64, len(counts.N))
	for i := range n {
		n[i] = float64(counts.N[i])
	}
	c, rows := &comparison{fits: a.Fits}, factor.New(counts.Vars, counts.Cells, n)
	for _, target := range targets {
		if n := rows.At(slices.Concat(target.Terms[0].Do, target.Given)...); len(target.Terms) == 1 && n > 0 {
			// A level with few rows is allowed its sampling error.
			c.targets, c.tolerances = append(c.targets, target), append(c.tolerances, max(a.Tolerance, 1/math.Sqrt(n)))
		}
	}
	c.values, err = a.Fits.Estimate(ctx, e, c.targets, estimate.Resampling{})
	return c, err
}

// agrees reports whether e is within the tolerance wherever both have an estimate.
func (c *comparison) agrees(ctx context.Context, e estimate.Estimator) (bool, error) {
	others, err := c.fits.Estimate(ctx, e, c.targets, estimate.Resampling{})
	if err != nil {
		return false, err
	}
	for i, v := range c.values {
		if other := others[i]; v.Estimate != nil && other.Estimate != nil && math.Abs(*v.Estimate-*other.Estimate) > c.tolerances[i] {
			return false, nil
		}
	}
	return true, nil
}
