// Package drivers ranks the answers about what each column does to one outcome.
package drivers

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/result"
)

// The codes of what would settle most, beside those of suggestions.
const (
	experiment result.Code = "experiment"
	tiers      result.Code = "tiers"
)

// negligible is the effect, in standard deviations of the outcome, that the data must rule out before a column
// counts as no cause. It is half of what Cohen (1988) calls small.
const negligible = 0.1

// Question is a query with no treatment.
type Question struct {
	Name, Outcome string
	// Spread has the standard deviation of each level of the outcome, or of [result.Mean].
	Spread map[string]float64
	// Mirror is the first level of an outcome that has two, whose effects only mirror those on the second.
	Mirror string
	// Ordered says that the job has tiers or a diagram.
	Ordered bool
	Level   float64 // of the intervals
}

// Column is the answer about one variable.
type Column struct {
	result.Query
	// Step is the standard deviation of a number, which has a slope in place of contrasts.
	Step float64
	// RuledOut says that the model has no way from it to the outcome.
	RuledOut bool
}

// Rank gives each column its role and its clearest effect, with intervals that allow for their number.
func Rank(q Question, columns []Column) result.Drivers {
	d := result.Drivers{Name: q.Name, Outcome: q.Outcome, Columns: []result.Driver{}}
	effects := make([][]result.Driver, len(columns))
	for i, c := range columns {
		if effects[i] = effectsOf(c, q.Mirror); identify.Basis(c.Basis) != identify.ByNotCause {
			d.Comparisons += len(effects[i])
		}
	}
	for i, c := range columns {
		if len(effects[i]) == 0 {
			continue
		}
		small := true
		for k, e := range effects[i] {
			if e.Interval != nil {
				effects[i][k].Interval = possible(*e.AmongMany(d.Comparisons, q.Level), e.Level)
				small = small && max(-e.Interval[0], e.Interval[1]) <= negligible*q.Spread[e.Level]
			}
		}
		clearest := slices.MinFunc(effects[i], surestFirst)
		declared := slices.Contains([]identify.Basis{identify.ByNotCause, identify.ByDiagram}, identify.Basis(c.Basis))
		switch {
		case c.Status != result.Identified:
		case sureSize(clearest.Value) > 0:
			clearest.Role = result.Cause
		case c.RuledOut && (small || declared):
			clearest.Role = result.NotACause
		}
		d.Columns = append(d.Columns, clearest)
	}
	roles := []result.Role{result.Cause, result.PossibleCause, result.NotACause}
	slices.SortFunc(d.Columns, func(a, b result.Driver) int {
		return cmp.Or(slices.Index(roles, a.Role)-slices.Index(roles, b.Role), surestFirst(a, b), strings.Compare(a.Variable, b.Variable))
	})
	d.Next = next(q, d, columns)
	return d
}

// effectsOf lists a column's contrasts or slopes, without those that mirror others.
func effectsOf(c Column, mirror string) (effects []result.Driver) {
	add := func(e result.Driver, outcome result.Levels, own result.Value, beside result.Companions, naive *float64, times float64) {
		e.Variable, e.Query, e.Role, e.Level = c.Do[0], c.Name, result.PossibleCause, outcome[c.Outcome[0]]
		switch {
		case e.Level == mirror:
			return
		case c.Status == result.Identified:
			e.Measure = result.IdentifiedEffect
		case beside.Adjusted == nil:
			e.Measure, own = result.UnadjustedEffect, result.Value{Estimate: naive}
		case c.Adjustment == nil || len(c.Adjustment.Covariates) == 0:
			e.Measure, own = result.UnadjustedEffect, *beside.Adjusted
		default:
			e.Measure, own = result.AdjustedEffect, *beside.Adjusted
		}
		e.Value = scaled(own, times)
		effects = append(effects, e)
	}
	for _, s := range c.AllSlopes() {
		add(result.Driver{Step: c.Step}, s.Outcome, s.Value, s.Companions, s.Naive, c.Step)
	}
	for _, row := range c.Contrasts {
		if c.Step == 0 {
			add(result.Driver{Do: row.Do[c.Do[0]], Versus: row.Versus[c.Do[0]]}, row.Outcome, row.Value, row.Companions, row.Naive, 1)
		}
	}
	return effects
}

// possible cuts an interval to what a change in a chance can be.
func possible(i result.Interval, level string) *result.Interval {
	if level != result.Mean {
		i = result.Interval{min(max(i[0], -1), 1), min(max(i[1], -1), 1)}
	}
	return &i
}

func scaled(v result.Value, times float64) result.Value {
	scale := func(i *result.Interval) *result.Interval {
		if i == nil {
			return nil
		}
		return &result.Interval{i[0] * times, i[1] * times}
	}
	out := result.Value{Interval: scale(v.Interval), Bounds: scale(v.Bounds), Unsupported: v.Unsupported}
	if v.Estimate != nil {
		out.Estimate = new(*v.Estimate * times)
	}
	return out
}

// sureSize returns how far a value's interval stays from zero.
func sureSize(v result.Value) float64 {
	if v.Interval == nil {
		return 0
	}
	return max(v.Interval[0], -v.Interval[1], 0)
}

// surestFirst orders effects by their sure size. Of those that may be zero, it puts first the larger for its interval.
func surestFirst(a, b result.Driver) int {
	clarity := func(v result.Value) float64 {
		switch {
		case v.Estimate == nil:
			return -1
		case v.Interval == nil || v.Interval[0] == v.Interval[1]:
			return math.Abs(*v.Estimate)
		}
		return math.Abs(*v.Estimate) / (v.Interval[1] - v.Interval[0])
	}
	return cmp.Or(cmp.Compare(sureSize(b.Value), sureSize(a.Value)), cmp.Compare(clarity(b.Value), clarity(a.Value)))
}

// next returns the order of the columns, if that is unknown. Otherwise it returns the statement that
// would help most of the open columns or, if none helps several, an experiment on the first.
func next(q Question, d result.Drivers, columns []Column) *result.Reason {
	var open []string
	var best result.Reason
	serves := map[string][]string{} // by a statement's lines
	for _, driver := range d.Columns {
		if driver.Measure == result.IdentifiedEffect {
			continue
		}
		open = append(open, driver.Variable)
		for _, s := range columns[slices.IndexFunc(columns, func(c Column) bool { return c.Name == driver.Query })].Suggestions {
			if s.Declare == "" {
				continue
			}
			if serves[s.Declare] = append(serves[s.Declare], driver.Variable); len(serves[s.Declare]) > len(serves[best.Declare]) {
				best = s
			}
		}
	}
	if !q.Ordered && len(open) > 1 {
		return &result.Reason{Code: tiers, Variables: open, Message: fmt.Sprintf(
			"List the columns in order of time under `knowledge.tiers`. That rules out those which came after %s, and says what each of the others must be adjusted for.", q.Outcome)}
	}
	if settled := serves[best.Declare]; len(settled) > 1 {
		fact, _, _ := strings.Cut(best.Message, ", declare it:")
		best.Variables, best.Message = settled, fmt.Sprintf("%s, declare it: that bears on the effects of %s.", fact, strings.Join(settled, ", "))
		return &best
	}
	if open == nil {
		return nil
	}
	return &result.Reason{Code: experiment, Variables: open[:1], Message: fmt.Sprintf(
		"If %s can be set, an experiment that sets it at random would settle the clearest of the possible causes.", open[0])}
}
