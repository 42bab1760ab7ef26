package robustness

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/pag"
)

// comparison has an answer's effects at the treatments and conditions that occur, to hold rivals against.
type comparison struct {
	targets    []estimate.Target
	tolerances []float64
	values     []estimate.Value
}

func newComparison(ctx context.Context, a *Case) (*comparison, error) {
	t, q := a.Fits.Table, a.Query
	if a.Pooled {
		q.Given = pag.Set{}
	}
	targets, err := estimate.OccurringEffectTargets(t, q)
	if err != nil {
		return nil, err
	}
	c, rows, spread := &comparison{}, tabulate(t, q.Do, q.Given), spreadOf(t, a.Outcome)
	for _, target := range targets {
		if n := rows.At(slices.Concat(target.Terms[0].Do, target.Given)...); len(target.Terms) == 1 && n > 0 {
			if a.Pooled {
				target.Given = nil // about everyone
			}
			// A level with few rows is allowed two standard errors.
			c.targets = append(c.targets, target)
			c.tolerances = append(c.tolerances, spread(target.Terms[0].Utility)*max(tolerance, 2/math.Sqrt(n)))
		}
	}
	c.values, err = a.Fits.Estimate(ctx, a.Estimator, c.targets, estimate.Resampling{})
	if err != nil {
		return nil, err
	}
	return c, nil
}

func tabulate(t *dataset.Table, sets ...pag.Set) factor.Factor {
	var vars []dataset.Var
	for _, s := range sets {
		vars = append(vars, estimate.Columns(s)...)
	}
	counts := t.Count(vars...)
	n := make([]float64, len(counts.N))
	for i := range n {
		n[i] = float64(counts.N[i])
	}
	return factor.New(vars, counts.Cells, n)
}

// spreadOf returns a function that gives the standard deviation of an event of the outcome, or of its number.
func spreadOf(t *dataset.Table, outcome pag.Set) func(*estimate.Utility) float64 {
	events, all := tabulate(t, outcome), float64(t.Complete(estimate.Columns(outcome)...).Total())
	numbers := sync.OnceValue(func() float64 { return standardDeviation(t.Frame(estimate.Columns(outcome)...)) })
	return func(u *estimate.Utility) float64 {
		if u.Event == nil {
			return numbers()
		}
		p := events.At(u.Event...) / all
		return math.Sqrt(p * (1 - p))
	}
}

// standardDeviation is that of the frame's one column, by Welford's method.
func standardDeviation(f *dataset.Frame) float64 {
	var n, mean, squares float64
	for i, y := range f.Columns[0].Numbers {
		if count := float64(f.Counts[i]); !math.IsNaN(y) {
			n += count
			step := y - mean
			mean += float64(step * count / n)
			squares += float64(count * step * (y - mean))
		}
	}
	return math.Sqrt(squares / max(n, 1))
}

// agrees reports whether e is within the tolerance wherever both have an estimate.
func (a *Case) agrees(ctx context.Context, e estimate.Estimator) (bool, error) {
	c, err := a.comparison()
	if err != nil {
		return false, err
	}
	others, err := a.Fits.Estimate(ctx, e, c.targets, estimate.Resampling{})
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
