package adjustment

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
)

const (
	// describedRows is about the most rows that a description is sought on.
	describedRows = 50_000
	maxRegions    = 3
	maxConditions = 3
)

// labelledRow is a row of a frame that a description should hold, or should not.
type labelledRow struct {
	row    int32
	mass   float64
	wanted bool
}

// catch is the mass of some rows, and of the wanted among them.
type catch struct{ all, wanted float64 }

func (c *catch) add(r labelledRow) {
	c.all += r.mass
	c.wanted += float64(r.mass * crossfit.Indicator(r.wanted))
}

func catchOf(rows []labelledRow) (c catch) {
	for _, r := range rows {
		c.add(r)
	}
	return c
}

// merit is the F-measure of a catch, out of some wanted mass, with more stress on precision than on recall.
func (c catch) merit(wanted float64) float64 { return 5 * c.wanted / (float64(4*c.all) + wanted) }

// describeRows finds a few conjunctions of conditions that hold the wanted rows, by sequential covering.
func describeRows(rows []labelledRow, columns []*dataset.FrameColumn) (regions [][]estimand.Condition, exact bool) {
	wanted, caught := catchOf(rows).wanted, catch{}
	for len(regions) < maxRegions && caught.wanted < 0.95*wanted {
		region, inside, outside, left := []estimand.Condition{}, rows, []labelledRow(nil), wanted-caught.wanted
		for len(region) < maxConditions {
			best, merit := estimand.Condition{}, float64(1.02*catchOf(inside).merit(left))
			var on *dataset.FrameColumn
			for _, column := range columns {
				if c, m := bestCondition(inside, column, left); m > merit {
					best, merit, on = c, m, column
				}
			}
			if on == nil {
				break
			}
			region = append(region, best)
			var kept []labelledRow
			for _, r := range inside {
				if best.Holds(on, r.row) {
					kept = append(kept, r)
				} else {
					outside = append(outside, r)
				}
			}
			inside = kept
		}
		c := catchOf(inside)
		if c.wanted <= c.all/2 || c.wanted < wanted/10 {
			break
		}
		regions, caught = append(regions, region), catch{caught.all + c.all, caught.wanted + c.wanted}
		rows = outside
	}
	return regions, caught.wanted >= 0.9*max(wanted, caught.all)
}

// bestCondition returns the levels of a column, or the numbers to one side of a cut, that catch best.
func bestCondition(rows []labelledRow, column *dataset.FrameColumn, wanted float64) (best estimand.Condition, merit float64) {
	if column.Numbers == nil {
		return bestLevels(rows, column, wanted)
	}
	number := func(r labelledRow) float64 { return column.Numbers[r.row] }
	rows = slices.DeleteFunc(slices.Clone(rows), func(r labelledRow) bool { return math.IsNaN(number(r)) })
	slices.SortStableFunc(rows, func(a, b labelledRow) int { return cmp.Compare(number(a), number(b)) })
	all, below := catchOf(rows), catch{}
	for i, r := range rows {
		if i > 0 && number(r) > number(rows[i-1]) {
			if m := below.merit(wanted); m > merit {
				best, merit = estimand.Condition{Var: column.Var, Range: &dataset.Range{Low: math.Inf(-1), High: number(r)}}, m
			}
			if m := (catch{all.all - below.all, all.wanted - below.wanted}).merit(wanted); m > merit {
				best, merit = estimand.Condition{Var: column.Var, Range: &dataset.Range{Low: number(r), High: math.Inf(1)}}, m
			}
		}
		below.add(r)
	}
	return best, merit
}

func bestLevels(rows []labelledRow, column *dataset.FrameColumn, wanted float64) (best estimand.Condition, merit float64) {
	catches := map[dataset.Level]catch{}
	for _, r := range rows {
		c := catches[column.Codes[r.row]]
		c.add(r)
		catches[column.Codes[r.row]] = c
	}
	levels := slices.SortedFunc(maps.Keys(catches), func(a, b dataset.Level) int {
		return cmp.Or(cmp.Compare(catches[b].wanted/catches[b].all, catches[a].wanted/catches[a].all), cmp.Compare(a, b))
	})
	var taken catch
	end := 0
	for i, level := range levels {
		taken = catch{taken.all + catches[level].all, taken.wanted + catches[level].wanted}
		if m := taken.merit(wanted); m > merit {
			end, merit = i+1, m
		}
	}
	slices.Sort(levels[:end])
	return estimand.Condition{Var: column.Var, Levels: levels[:end]}, merit
}
