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
