package estimate

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/factor"
)

// firstMatches returns the first rule that matches each context, or len(rules).
// A policy table has a rule for each context, so such rules are looked up, not tried in turn.
func firstMatches(rules []Rule, contexts axis) []int {
	first := slices.Repeat([]int{len(rules)}, contexts.size)
	numbers := factor.New(contexts.vars, contexts.cells, make([]float64, contexts.size))
	for i, rule := range rules {
		if only, ok := rule.onlyContext(contexts.vars); ok {
			if z := numbers.Find(contexts.vars, only, 1)[0]; z >= 0 {
				first[z] = min(first[z], i)
			}
			continue
		}
		for z := range first {
			if i < first[z] && rule.matches(contexts.vars, contexts.at(z)) {
				first[z] = i
			}
		}
	}
	return first
}

// onlyContext returns the levels of vars, if r has one condition of one level on each.
func (r Rule) onlyContext(vars []dataset.Var) ([]dataset.Level, bool) {
	levels := slices.Repeat([]dataset.Level{dataset.Missing}, len(vars))
	for _, c := range r.When {
		if len(c.Levels) == 1 {
			levels[slices.Index(vars, c.Var)] = c.Levels[0]
		}
	}
	return levels, len(r.When) == len(vars) && !slices.Contains(levels, dataset.Missing)
}

func (r Rule) matches(vars []dataset.Var, levels []dataset.Level) bool {
	for _, c := range r.When {
		if !slices.Contains(c.Levels, levels[slices.Index(vars, c.Var)]) {
			return false
		}
	}
	return true
}
