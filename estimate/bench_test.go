package estimate_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
)

func BenchmarkEvaluate(b *testing.B) {
	rng := seeded(1)
	data := synth.Random(rng, synth.Spec{Observed: 4, Levels: []int{3}}).Sample(rng, 20_000)
	for _, c := range []struct {
		name string
		estimate.Estimator
	}{
		{"2 variables", estimate.PlugIn(yDoX, prob(Y, X))},
		{"3 variables", estimate.PlugIn(yDoX, adjusted)},
		{"4 variables", estimate.PlugIn(yDoXZ, adjust(set(Z), set(W)))},
		{"bounds", estimate.Bounds(yDoXZ, set(Z))},
		{"bounds through", estimate.BoundsThrough(yDoX, none, set(Z), prob(Y, Z))},
	} {
		for _, r := range []estimate.Resampling{exact, usual} {
			b.Run(fmt.Sprintf("%s/%d resamples", c.name, r.Resamples), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(estimate.Evaluate(b.Context(), data, c.Estimator, r))
				}
			})
		}
	}
}

// BenchmarkAdjustmentAccuracy measures the doubly robust estimator on a new sample each time.
// The error and the width are in units of the efficiency bound.
func BenchmarkAdjustmentAccuracy(b *testing.B) {
	for _, f := range families {
		b.Run(f.name, func(b *testing.B) {
			var s trials
			for trial := 1000; b.Loop(); trial++ {
				study := f.sample(seeded(trial))
				data := must(dataset.FromFrame(study.frame))
				s.add(estimated(prepared(data, forAll(data)), against(f.arms-1, number)), study.effect, study.bound)
			}
			b.ReportMetric(math.Sqrt(s.errors/s.n), "error")
			b.ReportMetric(s.widths/s.n, "width")
			b.ReportMetric(s.covered/s.n, "coverage")
		})
	}
}
