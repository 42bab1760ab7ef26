package rulelist

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// quantiles is about how many ranges a quantity is cut into.
const quantiles = 48

// Cuts returns the thresholds that rules may use on some numbers: the roundest number near
// each of their weighted quantiles. It ignores NaN.
func Cuts(numbers, weights []float64) []float64 { return cutsAt(numbers, weights, quantiles) }

func cutsAt(numbers, weights []float64, quantiles float64) []float64 {
	type mass struct{ value, weight float64 }
	masses, total := make([]mass, 0, len(numbers)), 0.0
	for i, x := range numbers {
		if !math.IsNaN(x) && weights[i] > 0 {
			masses, total = append(masses, mass{x, weights[i]}), total+weights[i]
		}
	}
	slices.SortFunc(masses, func(a, b mass) int { return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.weight, b.weight)) })

	var cuts []float64
	var start, below, passed float64 // the first value of the open range, the weight so far, and the quantiles passed
	for i, m := range masses {
		if i == 0 {
			start = m.value
		}
		// The greatest value closes the last range, so that a rare high value can be told apart.
		if q := math.Floor(below / total * quantiles); m.value > start && (q > passed || m.value == masses[len(masses)-1].value) {
			cuts, start, passed = append(cuts, roundest(start, m.value)), m.value, q
		}
		below += m.weight
	}
	return cuts
}

// roundest returns a number above low and up to high, with as few digits as possible, and near the middle.
func roundest(low, high float64) float64 {
	if low < 0 && high >= 0 {
		return 0
	}
	middle := float64(low/2) + float64(high/2)
	if low == math.Trunc(low) && high == math.Trunc(high) {
		middle = math.Ceil(middle)
	}
	for decimals := range 15 {
		for _, x := range []float64{middle, high} {
			if x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', decimals, 64), 64); low < x && x <= high {
				return x
			}
		}
	}
	return high
}
