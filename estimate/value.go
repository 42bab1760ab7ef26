package estimate

// Interval is the closed range from Low to High.
type Interval struct{ Low, High float64 }

// Width returns High − Low.
func (a Interval) Width() float64 { return a.High - a.Low }

// Contains reports whether x lies in a.
func (a Interval) Contains(x float64) bool { return a.Low <= x && x <= a.High }

// Hull returns the smallest interval that holds both a and b.
func (a Interval) Hull(b Interval) Interval { return Interval{min(a.Low, b.Low), max(a.High, b.High)} }

func (a Interval) minus(b Interval) Interval { return Interval{a.Low - b.High, a.High - b.Low} }

// add adds weight·b to a.
func (a *Interval) add(weight float64, b Interval) {
	if weight < 0 {
		b.Low, b.High = b.High, b.Low
	}
	a.Low += weight * b.Low
	a.High += weight * b.High
}

func (a Interval) clamp(x float64) float64 { return min(max(x, a.Low), a.High) }

// clip moves the ends of b into a, and mends an order that rounding has broken.
func (a Interval) clip(b Interval) Interval {
	return Interval{a.clamp(min(b.Low, b.High)), a.clamp(max(b.Low, b.High))}
}

var (
	anyProbability = Interval{0, 1}
	anyContrast    = Interval{-1, 1}
)

// Value is one estimated quantity. Estimate lies in Range, and Range in Interval.
type Value struct {
	// Estimate is the plug-in value. Under partial support it is the value among
	// the supported mass. It is nil for bounds, and when nothing is supported.
	Estimate *float64
	// Interval is Range with its sampling error, or nil without resamples.
	Interval *Interval
	// Range holds every value that the observed frequencies allow: a point, or
	// bounds, or the spread that unsupported mass leaves open.
	Range Interval
	// Unsupported is the share of probability that flows into cells without rows.
	// For bounds it is 1 where no row has the treatments and conditions, else 0.
	// For a difference it is that of the worse side.
	Unsupported float64

	possible Interval
}

// Hull returns v with its Range and Interval widened to hold those of other.
func (v Value) Hull(other Value) Value {
	v.Range = v.Range.Hull(other.Range)
	if v.Interval != nil {
		v.Interval = new(v.Interval.Hull(other.widest()))
	}
	return v
}

// Blur returns a function that gives v at least so many times the sampling error of other.
func Blur(times float64) func(v, other Value) Value {
	return func(v, other Value) Value {
		if v.Interval != nil && other.Interval != nil {
			below, above := other.Range.Low-other.Interval.Low, other.Interval.High-other.Range.High
			v.Interval = new(v.Interval.Hull(v.possible.clip(Interval{v.Range.Low - times*below, v.Range.High + times*above})))
		}
		return v
	}
}

// Minus returns the range of v − other if nothing is known of how they vary together.
func (v Value) Minus(other Value) Value {
	return Value{Range: v.Range.minus(other.Range), Interval: new(v.widest().minus(other.widest()))}
}

func (v Value) widest() Interval {
	if v.Interval != nil {
		return *v.Interval
	}
	return v.Range
}

// measured holds some quantities' ranges and, given resamples, their intervals.
type measured struct{ ranges, intervals []Interval }

// value returns the i-th quantity, which can only lie in possible.
func (m measured) value(i int, possible Interval, estimate *float64, unsupported float64) Value {
	v := Value{Range: possible.clip(m.ranges[i]), Unsupported: unsupported, possible: possible}
	if estimate != nil {
		v.Estimate = new(v.Range.clamp(*estimate))
	}
	if m.intervals != nil {
		v.Interval = new(possible.clip(m.intervals[i]).Hull(v.Range))
	}
	return v
}

// difference returns the i-th quantity, which is a − b.
func (m measured) difference(i int, possible Interval, a, b Value) Value {
	var estimate *float64
	if a.Estimate != nil && b.Estimate != nil {
		estimate = new(*a.Estimate - *b.Estimate)
	}
	return m.value(i, possible, estimate, max(a.Unsupported, b.Unsupported))
}
