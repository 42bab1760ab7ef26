//go:build !amd64 || purego

package moments

func tile(sums *[8]float64, a, b []float64, n int) { tileInGo(sums, a, b, n) }

func round(values, factors []float64) { roundInGo(values, factors) }
