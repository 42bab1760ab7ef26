//go:build !amd64 || purego

package linear

func addScaledVectors([]float64, float64, []float64) int { return 0 }
