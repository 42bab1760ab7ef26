package estimate

import "context"

// Fits fits estimators to one sample, each of them once. It is not safe for concurrent use.
type Fits struct {
	Sample
	byKey map[string]Fit
}

// NewFits returns no fits yet.
func NewFits(s Sample) *Fits { return &Fits{s, map[string]Fit{}} }

// Of returns the fit of e.
func (f *Fits) Of(ctx context.Context, e Estimator) (Fit, error) {
	key := e.Key()
	if fit, done := f.byKey[key]; done {
		return fit, nil
	}
	fit, err := e.Fit(ctx, f.Sample)
	if err == nil {
		f.byKey[key] = fit
	}
	return fit, err
}

// Estimate returns the values of the targets under e.
func (f *Fits) Estimate(ctx context.Context, e Estimator, targets []Target, r Resampling) ([]Value, error) {
	fit, err := f.Of(ctx, e)
	if err != nil {
		return nil, err
	}
	return fit.Estimate(ctx, targets, r)
}
