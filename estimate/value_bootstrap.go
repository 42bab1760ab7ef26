package estimate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
)

// Resampling says how to measure sampling error.
type Resampling struct {
	Resamples int     // 0 leaves every Interval nil
	Level     float64 // the coverage asked for, such as 0.95
	Seed      uint64
}

func (r Resampling) check() error {
	switch {
	case r.Resamples < 0:
		return fmt.Errorf("resamples is %d, and must be 0 or more", r.Resamples)
	case r.Resamples > 0 && !(0 < r.Level && r.Level < 1):
		return fmt.Errorf("level is %g, and must lie between 0 and 1, such as 0.95", r.Level)
	}
	return nil
}

// Resamples take the random streams from 0 up, and other uses those below.
const (
	probeStream = -1 - iota
	splitStream
)

func (r Resampling) stream(number int) *rand.PCG {
	return rand.NewPCG(r.Seed, uint64(number)*0x9e3779b97f4a7c15)
}

// statistics computes the ranges of some quantities under the present weights of the counts.
type statistics struct {
	counts  *counts
	size    int
	compute func(into []Interval)
}

func (s statistics) observed() []Interval {
	ranges := make([]Interval, s.size)
	s.compute(ranges)
	return ranges
}

// bootstrap returns the sampling error of each quantity, or nils without resamples.
// It keeps the draws of those that paired picks, and leaves the counts as observed.
func (s statistics) bootstrap(ctx context.Context, r Resampling, paired func(i int) bool) ([]*samplingError, error) {
	found := make([]*samplingError, s.size)
	if r.Resamples == 0 {
		return found, ctx.Err()
	}
	observed, drawn := s.observed(), make([]Interval, s.size)
	defer s.compute(drawn)
	leverages, err := s.leverages(ctx, r)
	if err != nil {
		return nil, err
	}
	for i := range found {
		found[i] = &samplingError{df: min(float64(r.Resamples), s.counts.df()), leverage: leverages[i]}
		if paired != nil && paired(i) {
			found[i].paired = &deviations{basis: fmt.Sprint("bootstrap ", s.counts.tallies[0].over, s.counts.knots != nil, r.Resamples, r.Seed)}
		}
	}
	defer s.counts.restore()
	scale := 1 / (fay * math.Sqrt(float64(r.Resamples)))
	for replicate := range r.Resamples {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.counts.redraw(r.stream(replicate))
		s.compute(drawn)
		for i, e := range found {
			low, high := (drawn[i].Low-observed[i].Low)*scale, (drawn[i].High-observed[i].High)*scale
			e.variance.add(1, Interval{low * low, high * high})
			if e.paired != nil {
				e.paired.low, e.paired.high = append(e.paired.low, low), append(e.paired.high, high)
			}
		}
	}
	return found, nil
}

// leverages returns Σ d², where d is how much one more row of unknown outcome in a conditioning
// cell would widen the quantity's range, and the sum is over all such cells. Nudging all cells at
// once, each up or down at random, changes the width by Σ ±d, whose mean square is that sum (Hutchinson 1989).
func (s statistics) leverages(ctx context.Context, r Resampling) ([]float64, error) {
	const probes, nudge = 16, 1e-3
	defer s.counts.restore()
	s.counts.pad(func() float64 { return nudge })
	middle, probed := s.observed(), make([]Interval, s.size)
	squares, src := make([]float64, s.size), r.stream(probeStream)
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
