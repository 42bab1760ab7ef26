package pipelines

import (
	"math"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// rounded drops the digits that hold only rounding error, so that no effect reads 0 and not 5e-17.
func rounded(x float64) float64 {
	const scale = 1e12
	if math.Abs(x) > 1e3 {
		return x
	}
	return math.Round(x*scale)/scale + 0 // adding 0 turns -0 into 0
}

func roundedIfSet(x *float64) *float64 {
	if x == nil {
		return nil
	}
	return new(rounded(*x))
}

func valueOf(v estimate.Value) result.Value {
	out := result.Value{Estimate: roundedIfSet(v.Estimate), Unsupported: rounded(v.Unsupported)}
	if v.Interval != nil {
		out.Interval = &result.Interval{rounded(v.Interval.Low), rounded(v.Interval.High)}
	}
	if bounds := (result.Interval{rounded(v.Range.Low), rounded(v.Range.High)}); rounded(v.Range.Width()) > 0 || v.Estimate == nil {
		out.Bounds = &bounds
	}
	return out
}

// levelsOf names the levels of some nodes. Without levels, a node stands for its mean.
func levelsOf(t *dataset.Table, nodes pag.Set, levels []dataset.Level) result.Levels {
	named := result.Levels{}
	for i, v := range estimate.Columns(nodes) {
		if named[t.Name(v)] = result.Mean; levels != nil {
			named[t.Name(v)] = t.Labels(v)[levels[i]]
		}
	}
	return named
}

// sharedLevels is like levelsOf, and gives the rows of one answer the same map wherever they have the same levels.
func sharedLevels(t *dataset.Table, nodes pag.Set) func([]dataset.Level) result.Levels {
	named := map[*dataset.Level]result.Levels{}
	return func(levels []dataset.Level) result.Levels {
		var key *dataset.Level // targets share their slices of levels
		if len(levels) > 0 {
			key = &levels[0]
		}
		if named[key] == nil {
			named[key] = levelsOf(t, nodes, levels)
		}
		return named[key]
	}
}

func byLabel(t *dataset.Table, v dataset.Var, amounts []float64) map[string]float64 {
	labelled := map[string]float64{}
	for level, amount := range amounts {
		labelled[t.Labels(v)[level]] = amount
	}
	return labelled
}

// choice names the actions that a rule may choose.
func choice(t *dataset.Table, action dataset.Var, rule estimate.Rule) map[string]float64 {
	choose := map[string]float64{}
	if d := rule.Dose; d != nil && d.Fixed() {
		choose[spelled(d.Plus)] = 1
	}
	for level, chance := range rule.Chances() {
		if chance = rounded(chance); chance > 0 {
			choose[t.Labels(action)[level]] = chance
		}
	}
	return choose
}

// shiftOf returns how a rule changes a dose, or nil if it sets one or chooses a level.
func shiftOf(rule estimate.Rule) *result.Shift {
	d := rule.Dose
	if d == nil || d.Fixed() {
		return nil
	}
	s := &result.Shift{Times: d.Times, Plus: d.Plus}
	if !math.IsInf(d.AtLeast, 0) {
		s.AtLeast = &d.AtLeast
	}
	if !math.IsInf(d.AtMost, 0) {
		s.AtMost = &d.AtMost
	}
	return s
}
