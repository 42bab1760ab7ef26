package inference

// Interval is the closed range from Low to High.
type Interval struct{ Low, High float64 }

// Width returns High − Low. The conversions keep a caller's product from being fused into it.
func (a Interval) Width() float64 { return float64(a.High) - float64(a.Low) }

// Contains reports whether x lies in a.
func (a Interval) Contains(x float64) bool { return a.Low <= x && x <= a.High }

// Hull returns the smallest interval that holds both a and b.
func (a Interval) Hull(b Interval) Interval { return Interval{min(a.Low, b.Low), max(a.High, b.High)} }

// Minus returns every difference of a number in a and one in b.
func (a Interval) Minus(b Interval) Interval { return Interval{a.Low - b.High, a.High - b.Low} }

// Add adds weight·b to a.
func (a *Interval) Add(weight float64, b Interval) {
	if weight < 0 {
		b.Low, b.High = b.High, b.Low
	}
	a.Low += float64(weight * b.Low)
	a.High += float64(weight * b.High)
}

// Clamp returns the number in a that is nearest to x.
func (a Interval) Clamp(x float64) float64 { return min(max(x, a.Low), a.High) }

// Clip moves the ends of b into a, and mends an order that rounding has broken.
func (a Interval) Clip(b Interval) Interval {
	return Interval{a.Clamp(min(b.Low, b.High)), a.Clamp(max(b.Low, b.High))}
}

// AnyProbability is what a probability can be.
var AnyProbability = Interval{0, 1}
