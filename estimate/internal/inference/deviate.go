package inference

import (
	"math"

	"github.com/dopag/dopag/internal/portable"
)

// NormalDeviate returns the standard normal number that is about as far out as t is in Student's distribution (Wallace 1959).
func NormalDeviate(t, df float64) float64 {
	if math.IsInf(df, 1) {
		return t
	} else if df < 1 {
		return 0
	}
	return math.Copysign((df+0.125)/(df+0.375)*math.Sqrt(df*portable.Log1p(t*t/df)), t)
}
