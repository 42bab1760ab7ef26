package inference

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/internal/portable"
)

// Value is the estimate of one target. Estimate lies in Range, and Range in Interval.
type Value struct {
	// Estimate is nil for bounds, and when no row supports the target.
	// Under partial support it is the value among the supported units.
	Estimate *float64
	// Interval is Range with its sampling error, or nil without resamples.
	Interval *Interval
	// Range holds every value that the data would allow without sampling error:
	// a point, or bounds, or the spread that unsupported units leave open.
	Range Interval
	// Unsupported is the share of the population for which no row shows what a treatment does.
	// For a target of several terms it is that of the worst.
	Unsupported float64

	possible Interval // what the target can be at all
	error    *SamplingError
}

// SamplingError is what an interval at any level is made from.
type SamplingError struct {
	Variance Interval // of each end of the range
	DF       float64  // of the variances, or +Inf
	// Leverage is Σ d², where d is how far one more row of unknown outcome in a cell could move the value.
	Leverage float64
	// Allowance is added to the margin as it is, for an error that no variance shows.
	Allowance Interval
	// added is a variance beside that of the deviations, which therefore cancels in no difference.
	added    float64
	optimism Optimism
	Paired   *Deviations // only for a target that asks
}

// Deviations are independent parts of a sampling error, whose squares sum to its variance: scaled
// bootstrap draws, or influence values. Those of one basis and the same clusters belong together index by index.
type Deviations struct {
	Basis     string
	clusters  []int32
	Low, High []float64
	Series    crossfit.Series // of the low end, where the rows depend on each other over time
}

// NewValue returns a value whose ends lie within what is possible. Without e, it has no interval.
func NewValue(estimate *float64, r, possible Interval, unsupported float64, e *SamplingError, level float64) Value {
	v := Value{Range: possible.Clip(r), Unsupported: unsupported, possible: possible, error: e}
	if estimate != nil {
		v.Estimate = new(v.Range.Clamp(*estimate))
	}
	return v.At(level)
}

// Unknown returns a value of which the data say nothing.
func Unknown(possible Interval, unsupported float64, r Resampling) Value {
	var e *SamplingError
	if r.Resamples > 0 {
		e = &SamplingError{DF: math.Inf(1)}
	}
	return NewValue(nil, possible, possible, unsupported, e, r.Level)
}

// At returns v with the interval for another level of confidence. It undoes [Value.Hull].
func (v Value) At(level float64) Value {
	if v.error != nil {
		margin := v.error.Margin(level)
		v.Interval = new(v.possible.Clip(Interval{v.Range.Low - margin.Low, v.Range.High + margin.High}))
	}
	return v
}

// Shifted returns v with the sampling error of another estimate, which lies some way off and has some more variance.
// Its interval follows at the next [Value.At]. That need not hold v's own estimate, so it is only for a [Value.Hull].
func (v Value) Shifted(by, variance float64) Value {
	if v.error != nil {
		e := *v.error
		e.Allowance, e.added = Interval{e.Allowance.Low - by, e.Allowance.High + by}, atWorst(e.added, variance)
		v.error = &e
	}
	return v
}

// Margin returns sqrt((t·s)² + (c·d)²) for each end.
//
// s is the standard error, and t Student's quantile. A standard error cannot show an outcome that a cell
// has not shown yet. So d is the leverage of one more row, and c is about how many such rows
// can stay unseen: for no events in n rows the margin is z²/(n+1), near Wilson's.
func (e *SamplingError) Margin(level float64) Interval {
	return e.optimism.margin(e.plainMargin, level)
}

func (e *SamplingError) plainMargin(level float64) Interval {
	t, c := CriticalValues(level, e.DF)
	beyond := float64(c*c*e.Leverage) + float64(t*t*e.added)
	return Interval{e.Allowance.Low + math.Sqrt(float64(t*t*e.Variance.Low)+beyond), e.Allowance.High + math.Sqrt(float64(t*t*e.Variance.High)+beyond)}
}

// criticals remembers the results of CriticalValues, which an answer needs for each of its many values.
var (
	criticals  sync.Map
	remembered atomic.Uint32
)

// CriticalValues returns the two factors of a margin: Student's quantile, and the number of rows that can stay unseen.
func CriticalValues(level, df float64) (t, c float64) {
	if known, ok := criticals.Load([2]float64{level, df}); ok {
		return known.([2]float64)[0], known.([2]float64)[1]
	}
	tail := (1 - level) / 2
	z := portable.NormalQuantile(tail)
	if t, c = z, max(z*z, -portable.Log(tail)); !math.IsInf(df, 1) {
		t = portable.StudentQuantile(tail, df)
	}
	// Degrees of freedom seldom recur from one job to the next, so a worker that runs for weeks must forget them.
	if remembered.Add(1)%(1<<14) == 0 {
		criticals.Clear()
	}
	criticals.Store([2]float64{level, df}, [2]float64{t, c})
	return t, c
}

// Minus returns v − other. Their errors cancel as far as they are paired, and otherwise add up.
func (v Value) Minus(other Value, level float64) Value {
	var estimate *float64
	if v.Estimate != nil && other.Estimate != nil {
		estimate = new(*v.Estimate - *other.Estimate)
	}
	var e *SamplingError
	if a, b := v.error, other.error; a != nil && b != nil {
		e = &SamplingError{
			Variance: Interval{atWorst(a.Variance.Low, b.Variance.High), atWorst(a.Variance.High, b.Variance.Low)},
			DF:       min(a.DF, b.DF), Leverage: atWorst(a.Leverage, b.Leverage), added: atWorst(a.added, b.added),
			Allowance: Interval{a.Allowance.Low + b.Allowance.High, a.Allowance.High + b.Allowance.Low},
		}
		if a.Paired != nil && b.Paired != nil && a.Paired.Basis == b.Paired.Basis && slices.Equal(a.Paired.clusters, b.Paired.clusters) {
			e.Variance = Interval{squaredDistance(a.Paired.Low, b.Paired.High), squaredDistance(a.Paired.High, b.Paired.Low)}
			longRun, df := a.Paired.Series.Minus(b.Paired.Series).LongRun()
			e.DF = min(e.DF, crossfit.Satterthwaite(longRun, longRun-e.Variance.Low, df))
			e.Variance = Interval{max(e.Variance.Low, longRun), max(e.Variance.High, longRun)}
		}
	}
	return NewValue(estimate, v.Range.Minus(other.Range), v.possible.Minus(other.possible), max(v.Unsupported, other.Unsupported), e, level)
}

// atWorst returns the greatest variance that the difference of two errors can have.
func atWorst(a, b float64) float64 {
	sum := math.Sqrt(a) + math.Sqrt(b)
	return sum * sum
}

func squaredDistance(a, b []float64) (sum float64) {
	for i := range a {
		sum += float64((a[i] - b[i]) * (a[i] - b[i]))
	}
	return sum
}

// Hull returns v with its Range and Interval widened to hold those of other.
func (v Value) Hull(other Value) Value {
	v.Range = v.Range.Hull(other.Range)
	if v.Interval != nil {
		v.Interval = new(v.Interval.Hull(other.Widest()))
	}
	return v
}

// AtLeast returns v with at least so many times the sampling error of other.
func (v Value) AtLeast(times float64, other Value) Value {
	if v.Interval != nil && other.Interval != nil {
		below, above := other.Range.Low-other.Interval.Low, other.Interval.High-other.Range.High
		v.Interval = new(v.Interval.Hull(v.possible.Clip(Interval{v.Range.Low - float64(times*below), v.Range.High + float64(times*above)})))
	}
	return v
}

// Widest returns the interval or, without one, the range.
func (v Value) Widest() Interval {
	if v.Interval != nil {
		return *v.Interval
	}
	return v.Range
}
