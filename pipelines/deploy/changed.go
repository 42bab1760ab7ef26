package deploy

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// Changed returns the share of units that two policies treat differently. Where a rule randomises, it
// is the least share whose action must change. The units are those of after or, failing that, of before.
// It reports false if neither result describes all the columns that the two policies read.
func Changed(before, after *result.Policy) (share float64, ok bool) {
	for _, units := range []*result.Population{populationOf(after), populationOf(before)} {
		was, wasKnown := choices(before, units)
		is, isKnown := choices(after, units)
		if !wasKnown || !isKnown {
			continue
		}
		for i, cell := range units.Cells {
			share += float64(cell.Share * distance(was[i], is[i]))
		}
		return min(share, 1), true
	}
	return 0, false
}

// distance is the total variation between two choices. No choice at all is as far as can be from any.
func distance(a, b map[string]float64) float64 {
	if maps.Equal(a, b) {
		return 0
	}
	shared := 0.0
	for _, action := range slices.Sorted(maps.Keys(a)) {
		shared += min(a[action], b[action])
	}
	return max(0, 1-shared)
}

// populationOf returns the recorded population of p, or else its contexts.
func populationOf(p *result.Policy) *result.Population {
	if p.Population != nil {
		return p.Population
	}
	units := &result.Population{Cells: make([]result.PopulationCell, len(p.Contexts))}
	for _, name := range p.Context {
		column, positions := result.PopulationColumn{Name: name}, map[string]int{}
		for i, context := range p.Contexts {
			label := context.When[name]
			if _, ok := positions[label]; !ok {
				positions[label], column.Levels = len(positions), append(column.Levels, label)
			}
			units.Cells[i].At = append(units.Cells[i].At, positions[label])
		}
		units.Columns = append(units.Columns, column)
	}
	for i, context := range p.Contexts {
		units.Cells[i].Share = context.Share
	}
	return units
}

// choices returns what p chooses in each cell, which is nil where no rule matches.
func choices(p *result.Policy, units *result.Population) (byCell []map[string]float64, ok bool) {
	// Levels stand for ranges just where the population has numbers to put in them.
	binned := binning{}
	for _, c := range units.Columns {
		if c.Numbers != nil {
			binned[c.Name] = p.Bins[c.Name]
		}
	}
	c, err := newChooser(rulesOf(p), binned)
	if err != nil || len(units.Cells) == 0 {
		return nil, false
	}
	cells := make([]dataset.Cells, len(c.columns))
	for j, column := range c.columns {
		if cells[j], ok = cellsOf(units, column); !ok {
			return nil, false
		}
	}
	byCell = make([]map[string]float64, len(units.Cells))
	for i, rule := range c.match(len(units.Cells), cells, cells) {
		if int(rule) < len(c.rules) {
			if byCell[i] = c.rules[rule].Choose; c.rules[rule].Shift != nil {
				byCell[i] = map[string]float64{fmt.Sprint(*plan.DoseOf(*c.rules[rule].Shift)): 1}
			}
		}
	}
	return byCell, true
}

func cellsOf(units *result.Population, c *column) (cells dataset.Cells, ok bool) {
	j := slices.IndexFunc(units.Columns, func(other result.PopulationColumn) bool { return other.Name == c.name })
	if j < 0 {
		return cells, false
	}
	recorded := units.Columns[j]
	cells = dataset.Cells{Labels: append([]string{""}, recorded.Levels...), Numbers: append([]float64{math.NaN()}, recorded.Numbers...)}
	if c.readsNumbers() {
		for _, label := range recorded.Levels {
			x, err := strconv.ParseFloat(label, 64)
			if cells.Numbers = append(cells.Numbers, x); err != nil {
				return cells, false
			}
		}
	}
	for _, cell := range units.Cells {
		if j >= len(cell.At) || cell.At[j] < -1 || cell.At[j] >= max(len(recorded.Levels), len(recorded.Numbers)) {
			return cells, false
		}
		cells.Codes = append(cells.Codes, uint16(cell.At[j]+1))
	}
	return cells, true
}
