package estimate_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/estimate"
)

// For one proportion, coverage is a finite sum over the number of events.
func TestCoverageOfAProportion(t *testing.T) {
	const seeds = 10
	for _, n := range []int64{1, 5, 20, 100} {
		for _, r := range []estimate.Resampling{{Resamples: 200, Level: 0.95}, {Resamples: 20, Level: 0.95}, {Resamples: 200, Level: 0.8}} {
			intervals := make([][]estimate.Interval, n+1)
			for k := range n + 1 {
				data := table(row{0, 1, k}, row{0, 0, n - k})
				for range seeds {
					r.Seed++
					intervals[k] = append(intervals[k], *must(estimate.Evaluate(t.Context(), data, estimate.PlugIn(yDoX, prob(Y, X)), r)).Rows[1].Interval)
				}
			}
			worst, mean := 1.0, 0.0
			for i := range 500 {
				p, covered := (float64(i)+0.5)/1000, 0.0
				for k, found := range intervals {
					for _, interval := range found {
						if interval.Contains(p) {
							covered += distuv.Binomial{N: float64(n), P: p}.Prob(float64(k)) / seeds
						}
					}
				}
				worst, mean = min(worst, covered), mean+covered/500
			}
			t.Logf("%3d rows, %3d resamples, level %.2f: mean %.3f, worst %.3f", n, r.Resamples, r.Level, mean, worst)
			if worst < r.Level {
				t.Errorf("%d rows, %+v: mean coverage %.3f, worst %.3f", n, r, mean, worst)
			}
		}
	}
}

// score counts how often intervals hold the truth.
type score struct{ covered, all float64 }

func (s *score) add(v estimate.Value, truth float64) {
	if v.Interval.Width() > 0 {
		s.all++
		if holds(*v.Interval, truth, 1e-9) {
			s.covered++
		}
	}
}

// check allows for the noise of the given number of independent trials.
func (s *score) check(t *testing.T, name string, trials int) {
	t.Helper()
	share := s.covered / s.all
	t.Logf("%s: %.3f of %.0f", name, share, s.all)
	if !(share >= usual.Level-2*math.Sqrt(0.95*0.05/float64(trials))) {
		t.Errorf("%s: coverage %.3f", name, share)
	}
}

func TestCoverageOnRandomModels(t *testing.T) {
	const trials = 400
	for _, c := range []struct{ rows, resamples int }{{50, 200}, {500, 200}, {20_000, 200}, {20_000, 20}} {
		var plugIn, bounds, policies score
		for trial := range trials {
			rng := seeded(trial + c.rows + 1000*c.resamples)
			q := ask(rng, synth.Family(trial%2), 1)
			data, truth := q.model.Sample(rng, c.rows), q.model.Effect(q.query.Do, q.query.Outcome, q.query.Given)
			r := estimate.Resampling{Resamples: c.resamples, Level: usual.Level, Seed: uint64(trial)}
			for _, e := range q.plugIn {
				judge(must(estimate.Evaluate(t.Context(), data, e, r)), truth, plugIn.add)
				judgePolicies(t, rng, q, data, e, r, policies.add)
			}
			for _, e := range append(q.through, q.bounds) {
				judge(must(estimate.Evaluate(t.Context(), data, e, r)), truth, bounds.add)
			}
		}
		name := fmt.Sprintf("%d rows, %d resamples, ", c.rows, c.resamples)
		plugIn.check(t, name+"formulas", trials)
		bounds.check(t, name+"bounds", trials)
		policies.check(t, name+"policies", trials)
	}
}

// Half of the population lies in a stratum with three treated rows, which mostly agree.
func TestCoverageWithAHeavySmallCell(t *testing.T) {
	const trials = 300
	var s score
	for trial := range trials {
		rng := seeded(trial)
		few, many := int64(distuv.Binomial{N: 3, P: 0.8, Src: rng}.Rand()), int64(distuv.Binomial{N: 5000, P: 0.3, Src: rng}.Rand())
		data := table(row{1, 1, 0, few}, row{1, 0, 0, 3 - few}, row{0, 0, 0, 4997}, row{1, 1, 1, many}, row{1, 0, 1, 5000 - many})
		r := usual
		r.Seed = uint64(trial)
		s.add(must(estimate.Evaluate(t.Context(), data, estimate.PlugIn(yDoX, adjusted), r)).Rows[3].Value, 0.55)
	}
	s.check(t, "coverage", trials)
}

func TestLargeSamplesGiveTheNormalInterval(t *testing.T) {
	for _, n := range []int64{1e4, 1e11} {
		data := table(row{0, 1, 3 * n / 10}, row{0, 0, 7 * n / 10}, row{1, 1, n / 2}, row{1, 0, n / 2})
		e := must(estimate.Evaluate(t.Context(), data, estimate.PlugIn(yDoX, prob(Y, X)), estimate.Resampling{Resamples: 5000, Level: 0.95}))
		if got, want := e.Contrasts[1].Interval.Width(), 2*1.96*math.Sqrt((0.21+0.25)/float64(n)); math.Abs(got/want-1) > 0.03 {
			t.Errorf("%d rows an arm: width %g, want %g", n, got, want)
		}
	}
}
