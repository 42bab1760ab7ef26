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
	a.Low += float64(weight * b.Low)
	a.High += float64(weight * b.High)
}

func (a Interval) clamp(x float64) float64 { return min(max(x, a.Low), a.High) }

// clip moves the ends of b into a, and mends an order that rounding has broken.
func (a Interval) clip(b Interval) Interval {
	return Interval{a.clamp(min(b.Low, b.High)), a.clamp(max(b.Low, b.High))}
}

var anyProbability = Interval{0, 1}
