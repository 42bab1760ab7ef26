package instrument

import (
	"math"
	"slices"

	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
)

// outcomeGrid is the few values that stand for a utility in the linear program. A row's utility is shared between
// two of them so as to keep its mean. That is a random function of the outcome, so an instrument stays one.
type outcomeGrid struct {
	knots []float64
	ends  inference.Interval // the least and the greatest
	lower []int32            // of each scored row, or -1 without an outcome
	upper []float64          // the share that goes to the next knot
}

// at returns the mean of g over a row's knots, or NaN.
func (g *outcomeGrid) at(row int32, of func(knot int) float64) float64 {
	switch knot, share := int(g.lower[row]), g.upper[row]; {
	case knot < 0:
		return math.NaN()
	case share == 0:
		return of(knot)
	default:
		return float64((1-share)*of(knot)) + float64(share*of(knot+1))
	}
}

// gridOf keeps the outcome's own levels if the program has room for them. Otherwise its knots are quantiles of the utility.
func (f *Fit) gridOf(y *estimand.Outcome) *outcomeGrid {
	if g := f.grids[y.Key]; g != nil {
		return g
	}
	const quickCells = 96
	index := f.arms.Index
	g := &outcomeGrid{ends: y.Gross, lower: slices.Repeat([]int32{-1}, len(index)), upper: make([]float64, len(index))}
	f.grids[y.Key] = g
	room := responseTypes{levels: f.arms.Arms.Len(), treatments: f.taken.Len(), outcomes: 3}
	for room.solvable() && room.cells() <= quickCells && room.cells() > 0 {
		room.outcomes++
	}
	if most := room.outcomes - 1; y.Measured || !g.keepLevels(f, y, most) {
		g.interpolate(f, y, most)
	}
	return g
}

func (g *outcomeGrid) keepLevels(f *Fit, y *estimand.Outcome, most int) bool {
	levels := crossfit.NewCombinations(f.arms.Columns(f.query.Outcome), f.arms.Index)
	var knots []float64
	places := slices.Repeat([]int32{-1}, levels.Len())
	for level, row := range levels.First {
		if v := y.Of(f.arms.Index[row]); !math.IsNaN(v) {
			places[level], knots = int32(len(knots)), append(knots, v)
		}
	}
	for _, end := range []float64{y.Gross.Low, y.Gross.High} {
		if !slices.Contains(knots, end) {
			knots = append(knots, end) // a level that no row has
		}
	}
	if len(knots) > most {
		return false
	}
	g.knots, g.lower = knots, crossfit.Gather(places, levels.Of)
	return true
}

func (g *outcomeGrid) interpolate(f *Fit, y *estimand.Outcome, most int) {
	values := []float64{y.Gross.Low, y.Gross.High}
	for _, at := range f.arms.Index {
		if v := y.Of(at); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	values = slices.Compact(values)
	// As for a histogram, the cube root of the rows balances what knots gain against their noise.
	rows, n := f.used/int64(max(1, f.strata.Len()*f.arms.Arms.Len())), 2
	for n < most && int64(n*n*n) < rows {
		n++
	}
	for i := range n {
		g.knots = append(g.knots, values[i*(len(values)-1)/(n-1)])
	}
	g.knots = slices.Compact(g.knots)
	for row, at := range f.arms.Index {
		if v := y.Of(at); !math.IsNaN(v) {
			knot, exact := slices.BinarySearch(g.knots, v)
			if !exact {
				knot--
				g.upper[row] = (v - g.knots[knot]) / (g.knots[knot+1] - g.knots[knot])
			}
			g.lower[row] = int32(knot)
		}
	}
}
