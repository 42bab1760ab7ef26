package dataset

import (
	"slices"

	"github.com/dopag/dopag/internal/portable"
)

// MaxPeriods is the number of periods that the times are grouped into. More would add hardly any degrees of freedom to a variance.
const MaxPeriods = 64

// Periods groups consecutive times into at most so many periods of about equal rows. It returns the period of each row, and their number.
func (f *Frame) Periods(most int) (of []int32, count int) {
	times, rows, byTime := make([]float64, f.Calendar.Len()), make([]int64, f.Calendar.Len()), make([]int32, f.Calendar.Len())
	for row, time := range f.Times {
		times[time], rows[time] = float64(time), rows[time]+countOf(f.Counts, row)
	}
	r := rank(times, rows)
	defer r.release()
	starts, few := r.quantileStarts(0, r.total(), int64(most)), r.distinct(most+1) <= most
	var below int64
	for time, n := range rows {
		if n > 0 && (below == 0 || few || slices.Contains(starts, below)) {
			count++
		}
		byTime[time], below = int32(count-1), below+n
	}
	return gather(byTime, f.Times), count
}

// TimeClustering says how alike a column is among rows that are near in time.
type TimeClustering struct {
	P float64 // of Pearson's test that its levels are independent of the period
	// ByPeriod and ByTime are its intraclass correlations. ByTime is 1 if no two rows share a time.
	ByPeriod, ByTime float64
}

// InSpells reports whether the column clearly runs in spells, or drifts.
func (c TimeClustering) InSpells() bool { return c.P < clusteringLevel }

// clusteringLevel is the chance of taking a column to cluster in time that does not.
const clusteringLevel = 0.01

// TimeClustering measures a column of a frame that has times.
func (f *Frame) TimeClustering(c *FrameColumn) (found TimeClustering) {
	periods, count := f.Periods(MaxPeriods)
	found.ByPeriod, found.P = f.intraclass(c, periods, count)
	found.ByTime, _ = f.intraclass(c, f.Times, f.Calendar.Len())
	return found
}

// intraclass returns the correlation of a column within groups of rows, by the moments of Pearson's statistic, and the p-value of that.
func (f *Frame) intraclass(c *FrameColumn, groupOf []int32, groups int) (correlation, p float64) {
	const width = 16 // further levels share these cells
	cells, byLevel := make([][width]float64, groups), [width]float64{}
	for row, code := range c.Codes {
		if code != Missing {
			n := float64(countOf(f.Counts, row))
			cells[groupOf[row]][code%width] += n
			byLevel[code%width] += n
		}
	}
	rows, statistic, betweenGroups, betweenLevels := portable.Sum(byLevel[:]), 0.0, -1.0, -1.0
	for _, n := range byLevel {
		betweenLevels += min(n, 1)
	}
	for _, group := range cells {
		size := portable.Sum(group[:])
		betweenGroups += min(size, 1)
		for level, n := range group {
			if expected := size * byLevel[level] / rows; expected > 0 {
				statistic += (n - expected) * (n - expected) / expected
			}
		}
	}
	if betweenGroups < 1 || betweenLevels < 1 {
		return 0, 1
	}
	if correlation = 1; rows-1 > betweenGroups {
		correlation = max(0, (statistic/betweenLevels-betweenGroups)/(rows-1-betweenGroups))
	}
	return correlation, portable.ChiSquaredSurvival(statistic, betweenGroups*betweenLevels)
}

// InBlocks returns the table for methods that know of units and not of time. If its columns move together over time,
// blocks of consecutive times take the place of the units (Bester, Conley and Hansen 2011). Otherwise the times are dropped.
func (t *Table) InBlocks() *Table {
	if !t.HasTimes() {
		return t
	}
	f := *t.rows
	if f.needsBlocks() {
		f.Units, _ = f.Periods(MaxPeriods / 2)
	}
	f.Times, f.Calendar = nil, nil
	blocked := &Table{names: t.names, labels: t.labels, frame: t.frame}
	if !f.plain() {
		blocked.rows = &f
	}
	return blocked
}

// needsBlocks reports whether time inflates the variance of some pair's association, which it does by the product of
// their intraclass correlations (Holt and Scott 1981). A time that is a variable is conditioned on instead,
// and many units with few times are better clusters than the times are.
func (f *Frame) needsBlocks() bool {
	const negligible = 0.25
	periods, count := f.Periods(MaxPeriods)
	if f.HasTimeColumn() || len(f.Columns) < 2 || len(f.Units) > 0 && int(slices.Max(renumber(f.Units)))+1 >= count/2 {
		return false
	}
	correlations, rows := make([]float64, len(f.Columns)), 0.0
	for j := range f.Columns {
		if correlation, p := f.intraclass(&f.Columns[j], periods, count); p < clusteringLevel/float64(len(f.Columns)) {
			correlations[j] = correlation
		}
	}
	for row := range periods {
		rows += float64(countOf(f.Counts, row))
	}
	slices.Sort(correlations)
	top := correlations[len(correlations)-2:]
	return (rows/float64(count)-1)*top[0]*top[1] > negligible
}

// HasTimeColumn reports whether the time is one of the frame's variables too.
func (f *Frame) HasTimeColumn() bool {
	return slices.ContainsFunc(f.Columns, func(c FrameColumn) bool { return c.Name == f.Calendar.Name })
}
