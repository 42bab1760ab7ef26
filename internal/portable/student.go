package portable

import "math"

// StudentSurvival returns the chance that Student's t with df > 0 degrees of freedom exceeds t ≥ 0.
func StudentSurvival(t, df float64) float64 {
	if df > 1e4 || math.IsInf(t, 1) {
		return NormalCDF(-t)
	}
	square := float64(t * t)
	return incompleteBeta(df/2, 0.5, df/(df+square), square/(df+square)) / 2
}
