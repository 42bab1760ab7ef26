package portable

import (
	"math"
	"math/rand/v2"
)

// uniform draws from (0, 1].
func uniform(src rand.Source) float64 {
	return float64(float64(int64(src.Uint64()>>11)+1) * 0x1p-53)
}

// Normal draws a standard normal variable, by the ratio of uniforms with Leva's (1992) quadratic bounds.
func Normal(src rand.Source) float64 {
	for {
		u := uniform(src)
		v := float64(1.7156 * (uniform(src) - 0.5))
		x, y := u-0.449871, math.Abs(v)+0.386595
		q := float64(x*x) + float64(y*(float64(0.196*y)-float64(0.25472*x)))
		if q < 0.27597 || q <= 0.27846 && v*v <= -4*u*u*Log(u) {
			return v / u
		}
	}
}

// Gamma draws a gamma variable of the given shape and of scale 1 (Marsaglia and Tsang 2000).
// A shape that is not positive gives 0.
func Gamma(src rand.Source, shape float64) float64 {
	switch {
	case !(shape > 0):
		return 0
	case shape == 1:
		return 0 - Log(uniform(src))
	case shape < 1:
		return float64(Gamma(src, shape+1) * Exp(Log(uniform(src))/shape))
	}
	d := shape - 1./3
	c := 1 / math.Sqrt(9*d)
	for {
		x := Normal(src)
		v := 1 + float64(c*x)
		if v <= 0 {
			continue
		}
		v = float64(v * v * v)
		u, square := uniform(src), x*x
		if u < 1-float64(0.0331*square*square) || Log(u) < float64(square/2)+float64(d*(1-v+Log(v))) {
			return float64(d * v)
		}
	}
}
