package estimate_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/estimate/internal/adjustment"
)

// greatestMean reweights outcomes, in descending order of worth, by factors from 1/odds to odds: a fractional knapsack.
func greatestMean(worth, chances []float64, odds float64) (mean float64) {
	left := 1 - 1/odds
	for y, chance := range chances {
		more := min(left, chance*(odds-1/odds))
		mean, left = mean+worth[y]*(chance/odds+more), left-more
	}
	return mean
}

func TestTanBoundsAreSharp(t *testing.T) {
	worth, negated := []float64{7, 2, 1.5, -1}, []float64{1, -1.5, -2, -7}
	for trial := range 30 {
		rng := seeded(trial)
		data, odds := everyCell(rng, [4]int64{3, 4, 2, 1}, 1000), 1+4*rng.Float64()
		var n [2][3][4]float64
		counts := data.Count(Z, X, Y)
		for i, count := range counts.N {
			cell := counts.Cell(i)
			n[cell[0]][cell[1]][cell[2]] = float64(count)
		}
		var everyone, amongFirst estimate.Interval
		var all, first float64
		for z := range n {
			var arms [3]float64
			for x, ys := range n[z] {
				arms[x] = ys[0] + ys[1] + ys[2] + ys[3]
			}
			p := n[z][1]
			chances, reversed := []float64{p[0] / arms[1], p[1] / arms[1], p[2] / arms[1], p[3] / arms[1]}, []float64{p[3] / arms[1], p[2] / arms[1], p[1] / arms[1], p[0] / arms[1]}
			low, high, seen := -greatestMean(negated, reversed, odds), greatestMean(worth, chances, odds), arms[1]*greatestMean(worth, chances, 1)
			everyone = estimate.Interval{Low: everyone.Low + seen + (arms[0]+arms[2])*low, High: everyone.High + seen + (arms[0]+arms[2])*high}
			amongFirst = estimate.Interval{Low: amongFirst.Low + arms[0]*low, High: amongFirst.High + arms[0]*high}
			all, first = all+arms[0]+arms[1]+arms[2], first+arms[0]
		}
		fit := prepared(data, estimate.Adjustment{Of: yDoX, Covariates: set(Z), HiddenOdds: odds})
		target := estimate.Target{Terms: against(1, &estimate.Utility{Worth: worth}).Terms[:1]}
		expect(t, "everyone", estimated(fit, target), math.NaN(), everyone.Low/all, everyone.High/all, 0)
		target.Among = []dataset.Level{0}
		expect(t, "among the first arm", estimated(fit, target), math.NaN(), amongFirst.Low/first, amongFirst.High/first, 0)
	}
}

// With normal noise of variance 1, a contrast's bounds lie (Λ − 1/Λ)·φ(Φ⁻¹(Λ/(1 + Λ))) to either side (Dorn and Guo 2023).
func TestLearnedTanBoundsOfAMean(t *testing.T) {
	f := family{rows: 6000, covariates: 4, arms: 2, index: spread, mean: same, draw: noisy}
	data := must(dataset.FromFrame(f.sample(seeded(1)).frame))
	fit, target := prepared(data, forAll(data)), against(1, number)
	point := *estimated(fit, target).Estimate
	for _, odds := range []float64{1.2, 2, 5} {
		got, want := estimated(fit.Under(odds), target).Range, (odds-1/odds)*distuv.UnitNormal.Prob(distuv.UnitNormal.Quantile(odds/(1+odds)))
		if math.Abs((got.High-point)/want-1) > 0.06 || math.Abs((point-got.Low)/want-1) > 0.06 {
			t.Errorf("odds %g: got %v, want %.3f ± %.3f", odds, got, point, want)
		}
	}
	tipping := must(fit.Sensitivity(t.Context(), target, usual)).TippingOdds()
	if estimated(fit.Under(tipping/1.002), target).Interval.Contains(0) || !estimated(fit.Under(tipping), target).Interval.Contains(0) {
		t.Errorf("the interval does not first reach zero at %g", tipping)
	}
}

func TestDiagnosticsOfAKnownAssignment(t *testing.T) {
	// Z = 1 triples the odds of X, and Z = 0 divides them by three. W does nothing.
	var rows []row
	for cell := range int64(16) {
		x, z := cell&1, cell>>2&1
		rows = append(rows, row{x, cell >> 1 & 1, z, cell >> 3, 3000 - 2000*(x^z)})
	}
	for _, nuisance := range []adjustment.Nuisance{estimate.Saturated, estimate.Learned} {
		fit := prepared(table(rows...), estimate.Adjustment{Of: yDoX, Covariates: set(Z, W), Nuisance: nuisance})
		d := must(fit.Diagnose(t.Context(), against(1, number)))
		z, w, weights := d.Covariates[0], d.Covariates[1], d.Weights[1]
		if z.Var != Z || !near(z.Before, 1) || z.After > 0.02 || math.Abs(z.Odds-3) > 0.15 || w.Odds > 1.05 {
			t.Errorf("nuisance %d: got %+v and %+v", nuisance, z, w)
		}
		if weights.Rows != 16_000 || math.Abs(weights.EffectiveRows/12_000-1) > 0.01 || math.Abs(weights.Largest-4) > 0.15 {
			t.Errorf("nuisance %d: got %+v", nuisance, weights)
		}
		if treated, others, _ := fit.PropensityHistogram(t.Context(), []dataset.Level{1}, 2); !near(treated[1], 0.75) || !near(others[1], 0.25) {
			t.Errorf("nuisance %d: got %v and %v", nuisance, treated, others)
		}
	}
}

// A large table's sensitivity comes from a sample, and its declared bounds from all rows.
func TestSampledSensitivityIsNearlyExact(t *testing.T) {
	f := family{rows: 70_000, covariates: 2, arms: 2, index: spread, mean: same, draw: noisy}
	s := f.sample(seeded(1))
	data := must(dataset.FromFrame(s.frame))
	fit, target := prepared(data, forAll(data)), against(1, number)
	if v := estimated(fit, target); math.Abs(*v.Estimate-s.oracle) > s.bound/2 {
		t.Errorf("%g is far from the oracle's %g", *v.Estimate, s.oracle)
	}
	for _, odds := range []float64{1, 1.5, 4} {
		got, want := must(fit.Sensitivity(t.Context(), target, usual))(odds), *estimated(fit.Under(odds), target).Interval
		if math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) > 0.01*want.Width() {
			t.Errorf("odds %g: got %v, want %v", odds, got, want)
		}
	}
}
