package inference

import "github.com/dopag/dopag/internal/portable"

// MaxTippingOdds is the tipping odds of a value that no hidden cause of lesser strength would erase.
const MaxTippingOdds = 10_000

// Sensitivity is a target's value as a function of the strength of hidden confounding.
type Sensitivity func(hiddenOdds float64) Interval

// At returns the interval, or without resamples the range, if hidden causes move the odds of a treatment by at most some factor.
func (s Sensitivity) At(hiddenOdds float64) Interval { return s(hiddenOdds) }

// TippingOdds returns the least hidden odds at which the interval reaches zero, to within 0.1%.
func (s Sensitivity) TippingOdds() float64 {
	start := s.At(1)
	if start.Contains(0) {
		return 1
	}
	// The search is by false position (the Illinois method), on the logarithm of the odds.
	distance := func(a Interval) float64 {
		if start.Low > 0 {
			return a.Low
		}
		return -a.High
	}
	at := func(logOdds float64) float64 { return distance(s.At(portable.Exp(logOdds))) }
	limit := portable.Log(MaxTippingOdds)
	a, atA, b, atB := 0.0, distance(start), 0.5, at(0.5)
	for atB > 0 {
		if b == limit {
			return MaxTippingOdds
		}
		a, atA, b = b, atB, min(2*b, limit)
		atB = at(b)
	}
	const tolerance = 1e-3
	for kept := 0; b-a > tolerance; {
		next := min(max((float64(a*atB)-float64(b*atA))/(atB-atA), a+tolerance/2), b-tolerance/2)
		if atB == 0 {
			next = (a + b) / 2
		}
		if d := at(next); d > 0 {
			if a, atA, kept = next, d, max(kept, 0)+1; kept > 1 {
				atB /= 2
			}
		} else if b, atB, kept = next, d, min(kept, 0)-1; kept < -1 {
			atA /= 2
		}
	}
	return portable.Exp(b)
}
