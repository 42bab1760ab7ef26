package estimate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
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

// gauge computes the ranges of some quantities under a sample's present weights.
type gauge struct {
	sample     *sample
	quantities int
	read       func(into []Interval)
}

func (g gauge) reading() []Interval {
	ranges := make([]Interval, g.quantities)
	g.read(ranges)
	return ranges
}

// measure returns the quantities' ranges and intervals. They must rest on the
// given surfaces, which it leaves at the observed counts.
func (g gauge) measure(ctx context.Context, r Resampling, surfaces ...*surface) (measured, error) {
	m := measured{ranges: g.reading()}
	if r.Resamples == 0 {
		return m, ctx.Err()
	}
	for _, s := range surfaces {
		if t, ok := s.source.(*through); ok {
			if err := t.fixExtremes(ctx, r); err != nil {
				return m, err
			}
		}
	}
	var err error
	m.intervals, err = g.intervals(ctx, r)
	g.reading()
	return m, err
}

// intervals moves each end of each range out by sqrt((t·s)² + (c·d)²).
//
// s is the end's standard error over the resamples, and Student's t pays for
// their being few. Resamples cannot show an outcome that a cell has not shown
// yet. So d is the leverage of one more row, and c is about how many such rows
// can stay unseen: for no events in n rows the margin is z²/(n+1), near Wilson's.
func (g gauge) intervals(ctx context.Context, r Resampling) ([]Interval, error) {
	intervals := g.reading()
	variances, err := g.variances(ctx, r, intervals)
	if err != nil {
		return nil, err
	}
	leverages, err := g.squaredLeverages(ctx, r)
	if err != nil {
		return nil, err
	}
	tail := (1 - r.Level) / 2
	t := distuv.StudentsT{Sigma: 1, Nu: float64(r.Resamples)}.Quantile(tail)
	z := distuv.UnitNormal.Quantile(tail)
	c := max(z*z, -math.Log(tail))
	for i, v := range variances {
		intervals[i].Low -= math.Sqrt(t*t*v.Low + c*c*leverages[i])
		intervals[i].High += math.Sqrt(t*t*v.High + c*c*leverages[i])
	}
	return intervals, nil
}

// variances returns the mean squared distance of each end from its observed place.
func (g gauge) variances(ctx context.Context, r Resampling, observed []Interval) ([]Interval, error) {
	defer g.sample.restore()
	variances, drawn := make([]Interval, g.quantities), make([]Interval, g.quantities)
	share := 1 / float64(r.Resamples)
	for replicate := range r.Resamples {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		g.sample.redraw(r.stream(replicate))
		g.read(drawn)
		for i, d := range drawn {
			low, high := d.Low-observed[i].Low, d.High-observed[i].High
			variances[i].add(share, Interval{low * low, high * high})
		}
	}
	return variances, nil
}

// squaredLeverages returns Σ d², where d is how much one more row of unknown
// outcome in a conditioning cell would widen the quantity's range, and the sum
// is over all such cells. Nudging all cells at once, each up or down at random,
// changes the width by Σ ±d, whose mean square is that sum.
func (g gauge) squaredLeverages(ctx context.Context, r Resampling) ([]float64, error) {
	const probes, nudge = 16, 1e-3
	defer g.sample.restore()
	g.sample.pad(func() float64 { return nudge })
	middle, probed := g.reading(), make([]Interval, g.quantities)
	squares, src := make([]float64, g.quantities), r.stream(probeStream)
	for range probes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		g.sample.pad(func() float64 { return 2 * nudge * float64(src.Uint64()>>63) })
		g.read(probed)
		for i, p := range probed {
			d := (p.Width() - middle[i].Width()) / nudge
			squares[i] += d * d / probes
		}
	}
	return squares, nil
}
