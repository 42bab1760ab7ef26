package portable

import "math"

// ChiSquaredSurvival returns the probability that a χ² variable with df > 0 degrees of freedom exceeds x.
func ChiSquaredSurvival(x, df float64) float64 {
	switch {
	case x <= 0:
		return 1
	case math.IsInf(x, 1):
		return 0
	case df == 1:
		return Erfc(math.Sqrt(x / 2))
	case df == 2:
		return Exp(-x / 2)
	}
	return upperGamma(df/2, x/2)
}

// NormalCDF returns the probability that a standard normal variable is below z.
func NormalCDF(z float64) float64 {
	return float64(Erfc(-z/math.Sqrt2) / 2)
}

// NormalQuantile returns the z at which NormalCDF is p.
func NormalQuantile(p float64) float64 {
	switch {
	case p > 0.5:
		return -NormalQuantile(1 - p)
	case p == 0.5:
		return 0
	case p == 0:
		return math.Inf(-1)
	}
	// ln Φ is concave, so Newton's method rises to the root from this lower bound.
	for z := -math.Sqrt(-2 * Log(p)); ; {
		below := NormalCDF(z)
		step := Log(p/below) * below / Exp(float64(-z*z/2)-logSqrt2Pi)
		if z += step; !(step > 1e-9) {
			return z
		}
	}
}

// StudentQuantile returns the p quantile of Student's t distribution with df > 0 degrees of freedom.
func StudentQuantile(p, df float64) float64 {
	if p > 0.5 {
		return -StudentQuantile(1-p, df)
	}
	t := NormalQuantile(p)
	if t == 0 || math.IsInf(t, 0) {
		return t
	}
	if df > 1e4 { // the gamma functions below would cancel; Abramowitz and Stegun 26.7.5
		s := t * t
		return float64(t * polynomial(1/df, 1, polynomial(s, 1, 1)/4, polynomial(s, 3, 16, 5)/96, polynomial(s, -15, 17, 19, 3)/384))
	}
	// The distribution function is convex below zero, so Newton's method falls to the root from the normal's.
	half := float64(df / 2)
	logScale := Lgamma(half+0.5) - Lgamma(half) - Log(math.Sqrt(df*math.Pi))
	for {
		square := float64(t * t)
		x, y := df/(df+square), square/(df+square)
		step := (float64(incompleteBeta(half, 0.5, x, y)/2) - p) / Exp(logScale+float64((half+0.5)*Log(x)))
		if t -= step; !(step > 1e-9*(1-t)) {
			return t
		}
	}
}
