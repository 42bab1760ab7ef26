//go:build !purego

package moments

import "golang.org/x/sys/cpu"

var vectorised = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// The rows are a positive multiple of 4. Reslicing checks the bounds that assembly does not.

func tile(sums *[8]float64, a, b []float64, n int) {
	if !vectorised {
		tileInGo(sums, a, b, n)
		return
	}
	tileAVX2(sums, &a[:4*chunk][0], &b[:2*chunk][0], n)
}

func round(values, factors []float64) {
	if !vectorised {
		roundInGo(values, factors)
		return
	}
	roundAVX2(&values[0], &factors[:len(values)][0], len(values), largest, -largest)
}

//go:noescape
func tileAVX2(sums *[8]float64, a, b *float64, n int)

//go:noescape
func roundAVX2(values, factors *float64, n int, high, low float64)
