package words

import (
	"maps"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// Comparisons returns the tables that set policies side by side. Only numbers of one kind share a table.
func Comparisons(r *result.Result, most int) []Table {
	policies := map[string]*policy{}
	var lifts, differences byTitle
	for i := range r.Policies {
		p := newPolicy(r, &r.Policies[i], most)
		policies[p.Name] = p
		unit := p.unit.Difference()
		lifts.add("Lift in the "+p.name+unit.suffix(), []string{"Policy", "Status"},
			Row{Labels: []string{p.Name, Status(p.Status)}, Value: p.Lift, Naive: p.NaiveLift, Unit: unit, Status: p.Status, Index: i})
	}
	for i, d := range r.Differences {
		p, other := policies[d.Policy], policies[d.Versus]
		if p == nil || other == nil {
			continue
		}
		m := p.measure
		if p.name != other.name {
			m = measure{"mean utility", Amount(max(magnitude(p.Value), magnitude(other.Value)))}
		}
		unit := m.unit.Difference()
		t := differences.add("One policy minus another, in the "+m.name+unit.suffix(), []string{"Policy", "Versus", "Status"},
			Row{Labels: []string{d.Policy, d.Versus, Status(d.Status)}, Value: d.Value, Unit: unit, Status: d.Status, Index: i})
		if !maps.Equal(p.Utility, other.Utility) || !maps.Equal(p.Cost, other.Cost) || p.CostColumn != other.CostColumn {
			t.note("Some of these policies have different utilities or costs, so they would differ even if they chose alike.")
		}
	}
	tables := append(slices.DeleteFunc(lifts, func(t Table) bool { return len(t.Rows) < 2 }), differences...)
	for i, t := range tables {
		tables[i] = t.finish("", r.Level, most)
	}
	return tables
}

// byTitle gathers rows into one table for each title.
type byTitle []Table

func (tables *byTitle) add(title string, columns []string, row Row) *Table {
	i := slices.IndexFunc(*tables, func(t Table) bool { return t.Title == title })
	if i < 0 {
		i, *tables = len(*tables), append(*tables, Table{Title: title, Columns: columns})
	}
	t := &(*tables)[i]
	t.Rows = append(t.Rows, row)
	return t
}

func (t *Table) note(text string) {
	if !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}
