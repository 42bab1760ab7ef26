package dose

import (
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/inference"
	"github.com/dopag/dopag/estimate/internal/smooth"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// findLimits returns, for each row, the doses beyond which some level or range of one of its inputs never goes, as under a cap
// on one segment's discount. A limit counts only if chance would hardly have kept so many rows within it.
func (f *Fit) findLimits(inputs pag.Set, a *assignment, masses []float64) []inference.Interval {
	const ranges, chance = 16, 1e-3
	none := inference.Interval{Low: math.Inf(-1), High: math.Inf(1)}
	limits, cells := slices.Repeat([]inference.Interval{none}, f.Len()), make([]int, f.Len())
	for _, c := range f.Columns(inputs) {
		size := len(c.Labels) + 1
		for row, at := range f.Index {
			cells[row] = min(int(c.Codes[at]), len(c.Labels))
		}
		if c.Scale != dataset.Nominal {
			numbers := f.Numbers(c.Var)
			cuts := smooth.NewQuantiles(numbers, masses).Cuts(ranges)
			for row, x := range numbers {
				cells[row] = smooth.Bin(cuts, x)
			}
			size = ranges
		}
		seen, rows := slices.Repeat([]inference.Interval{{Low: none.High, High: none.Low}}, size), make([]float64, size)
		for row, cell := range cells {
			if dose := f.Doses[row]; masses[row] > 0 {
				seen[cell], rows[cell] = seen[cell].Hull(inference.Interval{Low: dose, High: dose}), rows[cell]+float64(masses[row]*a.independent)
			}
		}
		// No row of n falls in a share s of the doses with a chance of about exp(−ns).
		enough := portable.Log(float64(2*size*inputs.Len()) / chance)
		for cell, ends := range seen {
			if !(rows[cell]*a.Quantiles.Below(ends.Low) > enough) {
				seen[cell].Low = none.Low
			}
			if !(rows[cell]*(1-a.Quantiles.Below(math.Nextafter(ends.High, none.High))) > enough) {
				seen[cell].High = none.High
			}
		}
		for row, cell := range cells {
			limits[row] = inference.Interval{Low: max(limits[row].Low, seen[cell].Low), High: min(limits[row].High, seen[cell].High)}
		}
	}
	return limits
}
