package estimate

import (
	"context"

	"github.com/dopag/dopag/dataset"
)

// Effects is P(outcome | do, given) at every level or, for a numeric outcome, its mean.
// Rows and Contrasts are in the lexicographic order of Do, Given and Outcome.
type Effects struct {
	Rows      []Effect
	Contrasts []Contrast
	// Used counts the rows that the estimator could use, and Lost the others.
	Used, Lost int64
}

// Effect is one probability or, if Outcome is nil, one mean.
// Levels are in node order, and are shared between rows: do not change them.
type Effect struct {
	Do, Given, Outcome []dataset.Level
	Value
}

// Contrast is the effect at Do minus that at Versus, the first level of each treatment.
type Contrast struct {
	Do, Versus, Given, Outcome []dataset.Level
	Value
}

// Evaluate computes the effects of e's query on t. Errors include [ErrTooManyRows] and [ErrTooWide].
func Evaluate(ctx context.Context, t *dataset.Table, e Estimator, r Resampling) (*Effects, error) {
	fit, err := e.Fit(ctx, Sample{Table: t, Seed: r.Seed})
	if err != nil {
		return nil, err
	}
	targets, err := EffectTargets(t, e.Query(), nil)
	if err != nil {
		return nil, err
	}
	values, err := fit.Estimate(ctx, targets, r)
	if err != nil {
		return nil, err
	}
	effects := &Effects{}
	effects.Used, effects.Lost = fit.Used()
	for i, target := range targets {
		if first := target.Terms[0]; len(target.Terms) == 1 {
			effects.Rows = append(effects.Rows, Effect{first.Do, target.Given, first.Utility.Event, values[i]})
		} else {
			effects.Contrasts = append(effects.Contrasts, Contrast{first.Do, target.Terms[1].Do, target.Given, first.Utility.Event, values[i]})
		}
	}
	return effects, nil
}
