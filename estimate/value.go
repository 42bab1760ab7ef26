package estimate

import (
	"math"
	"sync"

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
	error    *samplingError
}

// samplingError is what an interval at any level is made from.
type samplingError struct {
	variance Interval // of each end of the range
	df       float64  // of the variances, or +Inf
	// leverage is Σ d², where d is how far one more row of unknown outcome in a cell could move the value.
	leverage float64
	// allowance is added to the margin as it is, for an error that no variance shows.
	allowance Interval
	// inflation is the share by which the standard errors are to be enlarged.
	inflation float64
	paired    *deviations // only for a [Target] that asks
}

// deviations are independent parts of a sampling error, whose squares sum to its variance: scaled
// bootstrap draws, or influence values. Those of one basis belong together index by index.
type deviations struct {
	basis     string
	low, high []float64
}

// newValue returns a value whose ends lie within what is possible. Without e, it has no interval.
func newValue(estimate *float64, r, possible Interval, unsupported float64, e *samplingError, level float64) Value {
	v := Value{Range: possible.clip(r), Unsupported: unsupported, possible: possible, error: e}
	if estimate != nil {
		v.Estimate = new(v.Range.clamp(*estimate))
	}
	return v.At(level)
}

// At returns v with the interval for another level of confidence. It undoes [Value.Hull].
func (v Value) At(level float64) Value {
	if v.error != nil {
		margin := v.error.margin(level)
		v.Interval = new(v.possible.clip(Interval{v.Range.Low - margin.Low, v.Range.High + margin.High}))
	}
	return v
}

// Inflated returns v with so many times its standard errors. Its interval follows at the next [Value.At].
func (v Value) Inflated(times float64) Value {
	if v.error != nil && times != 1 {
		inflated := *v.error
		inflated.inflation, v.error = times-1, &inflated
	}
	return v
}

// margin returns sqrt((t·s)² + (c·d)²) for each end.
//
// s is the standard error, and t Student's quantile. A standard error cannot show an outcome that a cell
// has not shown yet. So d is the leverage of one more row, and c is about how many such rows
// can stay unseen: for no events in n rows the margin is z²/(n+1), near Wilson's.
func (e *samplingError) margin(level float64) Interval {
	t, c := criticalValues(level, e.df)
	t *= 1 + e.inflation
	unseen := float64(c * c * e.leverage)
	return Interval{e.allowance.Low + math.Sqrt(float64(t*t*e.variance.Low)+unseen), e.allowance.High + math.Sqrt(float64(t*t*e.variance.High)+unseen)}
}

// criticals remembers the results of criticalValues, which an answer needs for each of its many values.
var criticals sync.Map

func criticalValues(level, df float64) (t, c float64) {
	if known, ok := criticals.Load([2]float64{level, df}); ok {
		return known.([2]float64)[0], known.([2]float64)[1]
	}
	tail := (1 - level) / 2
	z := portable.NormalQuantile(tail)
	if t, c = z, max(z*z, -portable.Log(tail)); !math.IsInf(df, 1) {
		t = portable.StudentQuantile(tail, df)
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
	var e *samplingError
	if a, b := v.error, other.error; a != nil && b != nil {
		e = &samplingError{
			variance: Interval{atWorst(a.variance.Low, b.variance.High), atWorst(a.variance.High, b.variance.Low)},
			df:       min(a.df, b.df), leverage: atWorst(a.leverage, b.leverage), inflation: max(a.inflation, b.inflation),
			allowance: Interval{a.allowance.Low + b.allowance.High, a.allowance.High + b.allowance.Low},
		}
		if a.paired != nil && b.paired != nil && a.paired.basis == b.paired.basis {
			e.variance = Interval{squaredDistance(a.paired.low, b.paired.high), squaredDistance(a.paired.high, b.paired.low)}
		}
	}
	return newValue(estimate, v.Range.minus(other.Range), v.possible.minus(other.possible), max(v.Unsupported, other.Unsupported), e, level)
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
		v.Interval = new(v.Interval.Hull(other.widest()))
	}
	return v
}

// AtLeast returns v with at least so many times the sampling error of other.
func (v Value) AtLeast(times float64, other Value) Value {
	if v.Interval != nil && other.Interval != nil {
		below, above := other.Range.Low-other.Interval.Low, other.Interval.High-other.Range.High
		v.Interval = new(v.Interval.Hull(v.possible.clip(Interval{v.Range.Low - float64(times*below), v.Range.High + float64(times*above)})))
	}
	return v
}

func (v Value) widest() Interval {
	if v.Interval != nil {
		return *v.Interval
	}
	return v.Range
}
