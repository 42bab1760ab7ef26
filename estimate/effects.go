package estimate

import (
	"context"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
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
	effects.Used, effects.Lost = fit.Rows()
	for i, target := range targets {
		if first := target.Terms[0]; len(target.Terms) == 1 {
			effects.Rows = append(effects.Rows, Effect{first.Do, target.Given, first.Utility.Event, values[i]})
		} else {
			effects.Contrasts = append(effects.Contrasts, Contrast{first.Do, target.Terms[1].Do, target.Given, first.Utility.Event, values[i]})
		}
	}
	return effects, nil
}

// EffectTargets returns the targets of [Effects]: one of a single term for each row, and then one of two for each contrast.
// With among, they are about the units that got those levels of the treatments.
func EffectTargets(t *dataset.Table, q identify.Query, among []dataset.Level) ([]Target, error) {
	if err := checkRows(t, q.Do.Union(q.Outcome), q.Given, Combinations(t, q.Given)); err != nil {
		return nil, err
	}
	return effectTargets(t, q, everyLevel(t, q.Given), among), nil
}

// OccurringEffectTargets is [EffectTargets] at only those combinations of the conditions that some row has.
func OccurringEffectTargets(t *dataset.Table, q identify.Query) ([]Target, error) {
	given := occurring(t, q.Given)
	if err := checkRows(t, q.Do.Union(q.Outcome), q.Given, float64(given.size)); err != nil {
		return nil, err
	}
	return effectTargets(t, q, given, nil), nil
}

func effectTargets(t *dataset.Table, q identify.Query, given axis, among []dataset.Level) []Target {
	do, utilities := everyLevel(t, q.Do), utilitiesOf(t, q.Outcome)
	var rows, contrasts []Target
	for x := range do.size {
		for z := range given.size {
			for _, u := range utilities {
				target := Target{Terms: []Term{{Weight: 1, Do: do.at(x), Utility: u}}, Given: given.at(z), Among: among}
				if rows = append(rows, target); x > 0 {
					target.Terms = []Term{target.Terms[0], {Weight: -1, Do: do.at(0), Utility: u}}
					contrasts = append(contrasts, target)
				}
			}
		}
	}
	return append(rows, contrasts...)
}

// utilitiesOf returns a numeric outcome's own number, or else each event.
func utilitiesOf(t *dataset.Table, outcome pag.Set) []*Utility {
	if vars := Columns(outcome); len(vars) == 1 && t.Scale(vars[0]) == dataset.Numeric {
		return []*Utility{{}}
	}
	events := everyLevel(t, outcome)
	utilities := make([]*Utility, events.size)
	for y := range utilities {
		utilities[y] = &Utility{Event: events.at(y)}
	}
	return utilities
}
