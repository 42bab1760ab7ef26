package cellwise

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/dopag/dopag/estimate/internal/inference"
)

// Resamples take the random streams from 0 up.
const probeStream = -1

func stream(r inference.Resampling, number int) *rand.PCG {
	return rand.NewPCG(r.Seed, uint64(number)*0x9e3779b97f4a7c15)
}

// statistics computes the ranges of some quantities under the present weights of the counts.
type statistics struct {
	counts  *counts
	size    int
	compute func(into []inference.Interval)
}

func (s statistics) observed() []inference.Interval {
	ranges := make([]inference.Interval, s.size)
	s.compute(ranges)
	return ranges
}

// bootstrap returns the sampling error of each quantity, or nils without resamples.
// It keeps the draws of those that paired picks, and leaves the counts as observed.
func (s statistics) bootstrap(ctx context.Context, r inference.Resampling, paired func(i int) bool) ([]*inference.SamplingError, error) {
	found := make([]*inference.SamplingError, s.size)
	if r.Resamples == 0 {
		return found, ctx.Err()
	}
	observed, drawn := s.observed(), make([]inference.Interval, s.size)
	defer s.compute(drawn)
	leverages, err := s.leverages(ctx, r)
	if err != nil {
		return nil, err
	}
	for i := range found {
		found[i] = &inference.SamplingError{DF: min(float64(r.Resamples), s.counts.df()), Leverage: leverages[i]}
		if paired != nil && paired(i) {
			found[i].Paired = &inference.Deviations{Basis: fmt.Sprint("bootstrap ", s.counts.tallies[0].over, s.counts.knots != nil, r.Resamples, r.Seed)}
		}
	}
	defer s.counts.restore()
	scale := 1 / (fay * math.Sqrt(float64(r.Resamples)))
	for replicate := range r.Resamples {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.counts.redraw(stream(r, replicate))
		s.compute(drawn)
		for i, e := range found {
			low, high := (drawn[i].Low-observed[i].Low)*scale, (drawn[i].High-observed[i].High)*scale
			e.Variance.Add(1, inference.Interval{Low: low * low, High: high * high})
			if e.Paired != nil {
				e.Paired.Low, e.Paired.High = append(e.Paired.Low, low), append(e.Paired.High, high)
			}
		}
	}
	return found, nil
}

// leverages returns Σ d², where d is how much one more row of unknown outcome in a conditioning
// cell would widen the quantity's range, and the sum is over all such cells. Nudging all cells at
// once, each up or down at random, changes the width by Σ ±d, whose mean square is that sum (Hutchinson 1989).
func (s statistics) leverages(ctx context.Context, r inference.Resampling) ([]float64, error) {
	const probes, nudge = 16, 1e-3
	defer s.counts.restore()
	s.counts.pad(func() float64 { return nudge })
	middle, probed := s.observed(), make([]inference.Interval, s.size)
	squares, src := make([]float64, s.size), stream(r, probeStream)
	for range probes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.counts.pad(func() float64 { return 2 * nudge * float64(src.Uint64()>>63) })
		s.compute(probed)
		for i, p := range probed {
			d := (p.Width() - middle[i].Width()) / nudge
			squares[i] += float64(d * d / probes)
		}
	}
	return squares, nil
}
