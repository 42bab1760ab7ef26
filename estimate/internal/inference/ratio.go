package inference

// Ratio returns a / b, given their difference too. It reports false unless
// a is at least 0 and b is clearly above 0, without which a ratio says little.
func Ratio(a, b, difference Value) (Value, bool) {
	if a.Range.Low < 0 || b.Widest().Low <= 0 {
		return Value{}, false
	}
	over := func(a, b Interval) Interval { return Interval{max(a.Low, 0) / b.High, a.High / b.Low} }
	ratio := Value{Range: over(a.Range, b.Range), Unsupported: max(a.Unsupported, b.Unsupported)}
	if a.Interval != nil && b.Interval != nil {
		ratio.Interval = new(over(*a.Interval, *b.Interval))
	}
	if a.Estimate == nil || b.Estimate == nil || difference.Estimate == nil || ratio.Unsupported > 0 {
		return ratio, true // with unsupported units, the two estimates may be of different populations
	}
	x, y := *a.Estimate, *b.Estimate
	if ratio.Estimate = new(x / y); ratio.Interval == nil {
		return ratio, true
	}
	// Fieller (1954): the r for which a − r·b may be 0. The margin of the difference gives the covariance.
	aa, bb := a.squaredMargin(), b.squaredMargin()
	ab := float64((aa + bb - difference.squaredMargin()) / 2)
	if set, bounded := roots(float64(y*y)-bb, float64(x*y)-ab, float64(x*x)-aa); bounded {
		ratio.Interval = new(ratio.Interval.Clip(set).Hull(ratio.Range))
	}
	return ratio, true
}

// squaredMargin returns the square of the distance from the estimate to the further end of the interval.
func (v Value) squaredMargin() float64 {
	margin := max(*v.Estimate-v.Widest().Low, v.Widest().High-*v.Estimate)
	return float64(margin * margin)
}
