package estimate_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// In this log, X = 1 was never tried where Z = 1, a fifth of the rows.
var gappy = table(
	row{0, 0, 0, 300}, row{0, 1, 0, 100}, row{1, 0, 0, 100}, row{1, 1, 0, 300},
	row{0, 0, 1, 100}, row{0, 1, 1, 100})

func TestUnsupportedMass(t *testing.T) {
	e := must(estimate.Evaluate(t.Context(), gappy, estimate.PlugIn(yDoX, adjusted), usual))
	expect(t, "supported", e.Rows[1].Value, 0.3, 0.3, 0.3, 0)
	expect(t, "partly supported", e.Rows[3].Value, 0.75, 0.6, 0.8, 0.2)
	expect(t, "its contrast", e.Contrasts[1].Value, math.NaN(), 0.3, 0.5, 0.2)

	e = must(estimate.Evaluate(t.Context(), gappy, estimate.PlugIn(yDoXZ, prob(Y, X, Z)), usual))
	expect(t, "unsupported", e.Rows[7].Value, math.NaN(), 0, 1, 1)
	expect(t, "its contrast", e.Contrasts[3].Value, math.NaN(), -0.5, 0.5, 1)
}

func TestUnsupportedMassInADenominator(t *testing.T) {
	// Nothing says how the 40% with X = 1 and Y = 1 would divide over Z.
	data := table(row{0, 0, 0, 20}, row{0, 1, 0, 20}, row{0, 1, 1, 20}, row{1, 0, 0, 10}, row{1, 0, 1, 30})
	joint := formula.Product{prob(Y), prob(Z, X, Y)}
	bayes := formula.Quotient{Numerator: joint, Denominator: formula.Sum{Over: set(Y), Body: joint}}
	e := must(estimate.Evaluate(t.Context(), data, estimate.PlugIn(yDoXZ, bayes), usual))
	expect(t, "supported", e.Rows[0].Value, 0.75, 0.75, 0.75, 0)
	expect(t, "partly supported", e.Rows[4].Value, 1, 0.15/0.55, 1, 0.4/0.55)
}

func TestSimplifiedDenominatorIsNoUnsupportedMass(t *testing.T) {
	// P(z | x) equals the sum of the numerator only where Y is independent of X.
	data := table(
		row{0, 0, 0, 30}, row{0, 0, 1, 10}, row{0, 1, 0, 5}, row{0, 1, 1, 15},
		row{1, 0, 0, 5}, row{1, 0, 1, 5}, row{1, 1, 0, 15}, row{1, 1, 1, 15})
	bayes := formula.Quotient{Numerator: formula.Product{prob(Y), prob(Z, X, Y)}, Denominator: prob(Z, X)}
	e := must(estimate.Evaluate(t.Context(), data, estimate.PlugIn(yDoXZ, bayes), usual))
	expect(t, "row", e.Rows[0].Value, 0.75, 0.75, 0.75, 0)
}

func TestBoundsByHand(t *testing.T) {
	loose := must(estimate.Evaluate(t.Context(), gappy, estimate.Bounds(yDoXZ, none), usual))
	expect(t, "affected condition", loose.Rows[3].Value, math.NaN(), 100.0/600, 500.0/600, 0)
	tight := must(estimate.Evaluate(t.Context(), gappy, estimate.Bounds(yDoXZ, set(Z)), usual))
	expect(t, "unaffected condition", tight.Rows[3].Value, math.NaN(), 0.5, 0.5, 0)
	expect(t, "half treated", tight.Rows[5].Value, math.NaN(), 0.375, 0.875, 0)
	expect(t, "never treated", tight.Rows[7].Value, math.NaN(), 0, 1, 1)
}

func TestBoundsThroughByHand(t *testing.T) {
	// P(Y = 1 | Z) is 0.4 or 0.6, and P(Z = 0 | do(X = 0)) is at least 0.4.
	data := table(
		row{0, 0, 0, 240}, row{0, 1, 0, 160}, row{1, 0, 0, 60}, row{1, 1, 0, 40},
		row{0, 0, 1, 40}, row{0, 1, 1, 60}, row{1, 0, 1, 160}, row{1, 1, 1, 240})
	e := must(estimate.Evaluate(t.Context(), data, estimate.BoundsThrough(yDoX, none, set(Z), prob(Y, Z)), usual))
	expect(t, "row", e.Rows[1].Value, math.NaN(), 0.42, 0.52, 0)
	expect(t, "contrast", e.Contrasts[1].Value, math.NaN(), -0.04, 0.16, 0)
	e = must(estimate.Evaluate(t.Context(), data, estimate.BoundsThrough(yDoX, set(Z), set(Z), prob(Y, Z)), usual))
	expect(t, "through a stratum", e.Rows[1].Value, math.NaN(), 0.5, 0.5, 0)

	// An unsupported g can be anything, which leaves the plain bounds.
	e = must(estimate.Evaluate(t.Context(), gappy, estimate.BoundsThrough(yDoX, none, set(Z), prob(Y, X, Z)), usual))
	expect(t, "unsupported g", e.Rows[3].Value, math.NaN(), 0.3, 0.9, 0)
}

func TestRefutedFormulaFallsBackToBounds(t *testing.T) {
	// The formula ignores W and gives 0.5, but the stratum W = 0 has 90% of its rows at X = 1, Y = 1.
	data := table(row{1, 1, 0, 0, 90}, row{0, 1, 1, 0, 10}, row{0, 0, 0, 1, 90}, row{0, 0, 1, 1, 10})
	q := identify.Query{Do: set(X), Outcome: set(Y), Given: set(W)}
	e := must(estimate.Evaluate(t.Context(), data, estimate.BoundsThrough(q, set(W), set(Z), prob(Y, Z)), usual))
	expect(t, "refuted", e.Rows[5].Value, math.NaN(), 0.9, 1, 0)
}

func TestNoEffectIsExactlyZero(t *testing.T) {
	data := table(row{0, 0, 0, 5}, row{1, 1, 0, 7}, row{0, 1, 1, 3}, row{1, 0, 1, 9}, row{1, 0, 2, 0})
	q := identify.Query{Do: set(X, Z), Outcome: set(Y)}
	for _, c := range must(estimate.Evaluate(t.Context(), data, estimate.PlugIn(q, prob(Y, X)), usual)).Contrasts {
		zero := *c.Estimate == 0 && *c.Interval == estimate.Interval{}
		if zero != (c.Do[0] == 0) || !slices.Equal(c.Versus, []dataset.Level{0, 0}) {
			t.Errorf("do %v versus %v: %g in %v", c.Do, c.Versus, *c.Estimate, *c.Interval)
		}
	}
}

func TestRowsUsedAndLost(t *testing.T) {
	data := table(row{0, 0, 0, -1, 300}, row{1, 1, 0, 0, 68}, row{1, -1, 0, 0, 500}, row{0, 1, -1, 0, 52})
	if e := must(estimate.Evaluate(t.Context(), data, estimate.PlugIn(yDoX, adjusted), exact)); e.Used != 368 || e.Lost != 552 || e.Rows[0].Interval != nil {
		t.Errorf("used %d, lost %d, interval %v", e.Used, e.Lost, e.Rows[0].Interval)
	}
	data = table(row{0, -1, 0, 5}, row{-1, 1, 0, 5})
	for _, e := range []estimate.Estimator{
		estimate.PlugIn(yDoX, adjusted), estimate.Bounds(yDoX, none), estimate.BoundsThrough(yDoX, set(Z), set(Z), prob(Y, Z)),
	} {
		expect(t, "no complete row", must(estimate.Evaluate(t.Context(), data, e, usual)).Rows[0].Value, math.NaN(), 0, 1, 1)
	}
}

// wide has 60 covariates and 200 strata, in each of which Y copies X.
func wide() (*dataset.Table, pag.Set) {
	rng := seeded(1)
	var covariates pag.Set
	var rows []row
	for range 200 {
		var stratum row
		for c := range pag.Node(60) {
			covariates, stratum = covariates.With(Z+c), append(stratum, rng.Int64N(4))
		}
		rows = append(rows, slices.Concat(row{0, 0}, stratum, row{3}), slices.Concat(row{1, 1}, stratum, row{2}))
	}
	return table(rows...), covariates
}

func TestWideFormula(t *testing.T) {
	data, covariates := wide()
	e := must(estimate.Evaluate(t.Context(), data, estimate.PlugIn(yDoX, adjust(none, covariates)), usual))
	expect(t, "contrast", e.Contrasts[1].Value, 1, 1, 1, 0)

	q := identify.Query{Do: set(X), Outcome: set(Y), Given: covariates}
	if _, err := estimate.Evaluate(t.Context(), data, estimate.Bounds(q, none), usual); !errors.Is(err, estimate.ErrTooManyRows) {
		t.Errorf("4^60 rows: %v", err)
	}
}

func TestSeedAloneFixesTheResult(t *testing.T) {
	e, other := estimate.PlugIn(yDoX, adjusted), usual
	other.Seed++
	first := must(estimate.Evaluate(t.Context(), gappy, e, usual))
	if reflect.DeepEqual(first, must(estimate.Evaluate(t.Context(), gappy, e, other))) {
		t.Error("another seed gave the same intervals")
	}
	if !reflect.DeepEqual(first, must(estimate.Evaluate(t.Context(), gappy, e, usual))) {
		t.Error("the same seed gave other intervals")
	}
}

func TestHullAndFloor(t *testing.T) {
	point := must(estimate.Evaluate(t.Context(), gappy, estimate.PlugIn(yDoX, adjusted), usual))
	none := must(estimate.Evaluate(t.Context(), gappy, estimate.PlugIn(yDoX, prob(Y)), usual))
	expect(t, "hull", point.Rows[3].Hull(none.Rows[3].Value), 0.75, 0.5, 0.8, 0.2)
	expect(t, "hull of contrasts", point.Contrasts[1].Hull(none.Contrasts[1].Value), math.NaN(), 0, 0.5, 0.2)

	naive := must(estimate.Evaluate(t.Context(), gappy, estimate.PlugIn(yDoX, prob(Y, X)), usual)).Contrasts[1]
	floored := none.Contrasts[1].AtLeast(1, naive.Value)
	if want := naive.Interval.Width(); *floored.Estimate != 0 || !near(floored.Interval.Width(), want) {
		t.Errorf("no effect, with a floor: %v in %v, want 0 in a width of %v", *floored.Estimate, *floored.Interval, want)
	}
}

func TestRefusals(t *testing.T) {
	fine := estimate.PlugIn(yDoX, adjusted)
	for want, c := range map[string]struct {
		estimate.Estimator
		estimate.Resampling
	}{
		"level is 95":                 {fine, estimate.Resampling{Resamples: 1, Level: 95}},
		"resamples is -1":             {fine, estimate.Resampling{Resamples: -1}},
		"no outcome":                  {estimate.Bounds(identify.Query{}, none), exact},
		"two roles":                   {estimate.BoundsThrough(yDoX, none, set(X), prob(Y, X)), exact},
		"3 columns":                   {estimate.PlugIn(yDoX, adjust(none, set(W))), exact},
		`["Z"], outside the query`:    {estimate.PlugIn(yDoX, prob(Y, Z)), exact},
		`depend on the outcome ["Y"]`: {estimate.PlugIn(yDoX, nil), exact},
	} {
		if _, err := estimate.Evaluate(t.Context(), gappy, c.Estimator, c.Resampling); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := estimate.Evaluate(ctx, gappy, fine, estimate.Resampling{Resamples: math.MaxInt32, Level: 0.9}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
