package estimate

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/internal/portable"
)

// Violated tests the instrumental inequalities (Pearl 1995), which any instrument obeys, or the stronger ones
// of a monotone instrument (Balke and Pearl 1997). It wrongly reports true with a chance of at most alpha.
// The inequality that looks most violated on some folds is tested on the other.
func (f *InstrumentalFit) Violated(monotone bool, alpha float64) bool {
	var order []int32
	if monotone && f.taken.size() == 2 {
		uptake := f.uptake(1)
		for z := range uptake {
			order = append(order, int32(z))
		}
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(uptake[a], uptake[b]) })
	}
	all, outcomes := &f.arms.all, frameColumns(f.arms.frame, f.asked.Of.Outcome)
	s := &scored{AdjustmentFit: f.arms, cohort: all, among: everyArm, inside: slices.Repeat([]bool{true}, len(all.rows)), population: portable.Sum(all.mass)}
	t, _ := criticalValues(1-2*alpha/float64(len(outcomes)), f.df())
	for _, column := range outcomes {
		ranks := make([]float64, len(column.Labels))
		for i := range ranks {
			ranks[i] = float64(i)
		}
		y := worthOutcome(column, ranks)
		y.key, y.measured = "ranks of "+column.Name, true
		// The target that is 0 for every type has a positive lower bound only if no types fit.
		g, zero := f.gridOf(y), func(int32) []float64 { return make([]float64, f.taken.size()) }
		scores := f.scoreRows(all, g, f.dualScore(all, g, f.strata, heldOut, order, zero))
		// Each fold helps to choose for the others, which can double the variance.
		if mean := s.mean(scores); mean > rounding && mean*mean > 2*t*t*s.variance(scores, mean) {
			return true
		}
	}
	return false
}
