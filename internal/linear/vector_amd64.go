//go:build !purego

package linear

import "golang.org/x/sys/cpu"

// addScaledVectors does as much of [AddScaled] as fills whole vectors, and returns how much that is.
func addScaledVectors(x []float64, factor float64, y []float64) int {
	if len(x) < 8 || !cpu.X86.HasAVX2 {
		return 0
	}
	addScaledAVX2(&x[0], &y[0], len(x)&^3, factor)
	return len(x) &^ 3
}

//go:noescape
func addScaledAVX2(x, y *float64, n int, factor float64)
