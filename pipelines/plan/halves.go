package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// halved returns the columns whose bins may hide what an assignment depended on.
func halved(job config.Job) []string {
	binned := slices.Sorted(maps.Keys(job.Data.Bins))
	if job.Data.Path == config.StandardInput {
		return binned // it is read once, for jobs with any knowledge
	}
	var inputs []string
	for _, a := range job.Knowledge.Assignments {
		inputs = append(inputs, a.DependsOn...)
	}
	return slices.DeleteFunc(binned, func(name string) bool {
		return !slices.ContainsFunc(inputs, func(input string) bool { return clean(input) == clean(name) })
	})
}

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
