package plan

import (
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// withoutHalves returns the columns that came from the file.
func withoutHalves(t *dataset.Table) *dataset.Table {
	names := t.Names()
	own := make([]dataset.Var, 0, len(names))
	for v, name := range names {
		if !strings.HasSuffix(name, dataset.HalfOf("")) {
			own = append(own, dataset.Var(v))
		}
	}
	return t.Select(own...)
}

// keepHalves sets Fine and Halved, from a table with the plan's rows.
func (p *Plan) keepHalves(fine *dataset.Table) {
	var inputs pag.Set
	for _, a := range p.Discovery.Knowledge.Statements().Assignments {
		inputs = inputs.Union(a.DependsOn)
	}
	names := slices.Clone(p.Table.Names())
	for n := range inputs.All() {
		if half := dataset.HalfOf(names[n]); slices.Contains(fine.Names(), half) {
			p.Halved, names = append(p.Halved, n), append(names, half)
		}
	}
	if p.Fine = p.Table; len(p.Halved) > 0 {
		columns := make([]dataset.Var, len(names))
		for i, name := range names {
			columns[i] = dataset.Var(slices.Index(fine.Names(), name))
		}
		p.Fine = fine.Select(columns...)
	}
}
