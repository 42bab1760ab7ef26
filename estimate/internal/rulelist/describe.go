package rulelist

import (
	"slices"

	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/pag"
)

// Describe returns a few conjunctions of conditions whose union has the greatest sum of the gains of some rows,
// by sequential covering. It also returns which of those rows they hold.
func Describe(all *crossfit.Rows, columns pag.Set, rows []int32, values []float64) (regions [][]estimand.Condition, held []bool) {
	const (
		maxRegions  = 3
		finely      = 250  // quantiles, since the rows to describe can be few
		worthNaming = 0.05 // the share of all gains that a condition must earn
	)
	s, left := &search{}, gains{rows, slices.Clone(values)}
	for _, f := range all.ColumnsByName(columns) {
		s.columns = append(s.columns, newColumn(all, f, finely))
	}
	up, _ := left.sides()
	s.penalty, held = worthNaming*up, make([]bool, len(rows))
	for up > 0 && len(regions) < maxRegions {
		b, gain := s.newBox(left)
		if gain <= s.penalty {
			break
		}
		regions = append(regions, b.worded())
		for i, row := range rows {
			if b.holds(row) {
				held[i], left.values[i] = true, 0
			}
		}
	}
	return regions, held
}
