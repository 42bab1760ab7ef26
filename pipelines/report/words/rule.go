package words

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/result"
)

// ruleTable gives the effect of each rule's action or, for a result that has none, its lift.
func (p *policy) ruleTable() Table {
	unit := p.unit.Difference()
	t := Table{Title: "The rules, and the lift where each is the first to apply", Columns: []string{"When", "Share", "Set " + p.Action}}
	effects := slices.ContainsFunc(p.Rules, func(r result.Rule) bool { return r.Effect != nil })
	if effects {
		t.Title = "The rules, and what each one's action adds where it is the first to apply"
	}
	for i, r := range p.Rules[:min(len(p.Rules), p.most)] {
		row := Row{Labels: []string{p.when(r, i == 0), Share(r.Share), action(r)}, Unit: unit, Index: i}
		if r.Effect != nil {
			row.Value, row.Labels[2] = *r.Effect, row.Labels[2]+" vs "+r.Versus
		} else if r.Lift != nil {
			row.Value = *r.Lift
		}
		t.Rows = append(t.Rows, row)
	}
	t.Title, t.Omitted = t.Title+unit.suffix(), len(p.Rules)-len(t.Rows)
	return t.finish(p.Status, p.level, p.most)
}

func (p *policy) when(r result.Rule, first bool) string {
	var conditions []string
	for _, name := range slices.Sorted(maps.Keys(r.When)) {
		conditions = append(conditions, name+" is "+p.shortest(name, r.When[name]))
	}
	switch {
	case len(conditions) > 0:
		return strings.Join(conditions, ", and ")
	case first:
		return "always"
	}
	return "otherwise"
}

// shortest words a set of levels as a list, as a range, or by those that it leaves out.
func (p *policy) shortest(column string, c dataset.Condition) string {
	at := slices.IndexFunc(p.variables, func(v result.Variable) bool { return v.Name == column })
	if at < 0 || len(c.Levels) < 2 {
		return c.String()
	}
	all, ways := p.variables[at].Levels, []string{c.String()}
	chosen := func(level string) bool { return slices.Contains(c.Levels, level) }
	if rest := slices.DeleteFunc(slices.Clone(all), chosen); len(rest) > 0 && len(rest) < len(c.Levels)-1 {
		ways = append(ways, "not "+strings.Join(rest, " or "))
	}
	from := slices.IndexFunc(all, chosen)
	if to := from + len(c.Levels); from >= 0 && to <= len(all) && !slices.ContainsFunc(all[from:to], func(level string) bool { return !chosen(level) }) {
		if bins, binned := p.Bins[column]; binned && to <= len(bins.Levels) && to-from < len(bins.Levels) {
			return binRange(bins.Cuts, from, to).String()
		}
		if to-from > 2 && ascend(all) {
			ways = append(ways, "from "+all[from]+" to "+all[to-1])
		}
	}
	return slices.MinFunc(ways, func(a, b string) int { return len(a) - len(b) })
}

// binRange returns the numbers in the bins from one up to another.
func binRange(cuts []float64, from, to int) (c dataset.Condition) {
	if from > 0 {
		c.AtLeast = dataset.NumberBound(cuts[from-1])
	}
	if to <= len(cuts) {
		c.Below = dataset.NumberBound(cuts[to-1])
	}
	return c
}

// ascend reports whether some labels are numbers in increasing order.
func ascend(labels []string) bool {
	numbers := make([]float64, len(labels))
	for i, label := range labels {
		var err error
		if numbers[i], err = strconv.ParseFloat(label, 64); err != nil {
			return false
		}
	}
	return slices.IsSorted(numbers)
}
