package pipelines

import (
	"math"

	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pipelines/result"
)

// mixture has the numbers of rows near which a confidence sequence is tightest, with their weights.
// It is fixed, since one that was tuned to tonight's rows would no longer hold at every look.
var mixture = []struct{ rows, weight float64 }{{50, 0.15}, {5_000, 0.7}, {500_000, 0.15}}

// anytimeLevel returns the level of the ordinary interval that, after so many rows, is part of a sequence which
// holds at every look with the given chance. That is Robbins's normal mixture, as an asymptotic confidence
// sequence (Waudby-Smith et al. 2024). An average of three such martingales serves tables of any size.
func anytimeLevel(level float64, rows int64) float64 {
	alpha := 1 - level
	tightest := float64(-2*portable.Log(alpha)) + portable.Log(1-float64(2*portable.Log(alpha)))
	martingale := func(z float64) (sum float64) {
		for _, m := range mixture {
			s := tightest * float64(max(rows, 1)) / m.rows
			sum += m.weight * portable.Exp(z*z/2*s/(1+s)) / math.Sqrt(1+s)
		}
		return sum
	}
	low, high := 0.0, 8.0 // beyond which a level rounds to 1
	for range 30 {
		if z := (low + high) / 2; martingale(z) < 1/alpha {
			low = z
		} else {
			high = z
		}
	}
	return 1 - portable.Erfc(high/math.Sqrt2)
}

// anytime returns the level at which the answer's intervals hold at every look.
func (found *answer) anytime() float64 { return anytimeLevel(found.level, found.verdict.RowsUsed) }

// gated returns a value that a gate may read, with its interval at the level from [answer.anytime].
func (found *answer) gated(i int, anytime float64) result.Value {
	v := valueOf(found.values[i])
	v.Anytime = valueOf(found.at(i, anytime)).Interval
	return v
}
