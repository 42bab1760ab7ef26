package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
)

// checkPitfalls refuses the jobs that would run, and answer another question than the one that was meant.
func (b *binder) checkPitfalls(questions []identify.Query, known *knowledge.Knowledge) error {
	return cmp.Or(b.checkCountColumn(questions), b.checkOneHot(questions), b.checkFilters(questions, known), b.checkLoggedInputs(known))
}

// checkOneHot refuses a treatment that is one of several arms, since its 0 would pool all the others.
func (b *binder) checkOneHot(questions []identify.Query) error {
	binary := func(q identify.Query) bool {
		return slices.ContainsFunc(q.Do.Nodes(), func(x pag.Node) bool { return len(b.labels(x)) == 2 })
	}
	if !slices.ContainsFunc(questions, binary) {
		return nil
	}
	for _, group := range b.table.OneHots() {
		if group.Complete && len(group.Columns) == 2 {
			continue
		}
		for i, q := range questions {
			member := func(name string) bool { return slices.Contains(group.Columns, name) }
			for _, name := range q.Do.Names(b.table.Names()) {
				if member(name) && !slices.ContainsFunc(q.Outcome.Names(b.table.Names()), member) {
					return b.question(i)("%s are one variable, so %s = 0 would pool the other arms; join them with `one_hot: {%s: [%[1]s]}` under data "+
						"and ask about %[3]s, or leave the others out with data.exclude to compare with the pool", strings.Join(group.Columns, ", "), name, group.Name)
				}
			}
		}
	}
	return nil
}

// question returns the place of one of [Plan.Questions].
func (b *binder) question(i int) place {
	if i < len(b.job.Queries) {
		return b.at(config.At("queries").Item(i))
	}
	return b.at(config.At("policies").Item(i - len(b.job.Queries)))
}

// checkFilters refuses to choose rows by what an action causes.
func (b *binder) checkFilters(questions []identify.Query, known *knowledge.Knowledge) error {
	for _, name := range slices.Sorted(maps.Keys(b.job.Data.Where)) {
		at := b.at(config.At("data", "where", name))
		for _, a := range b.job.Knowledge.Assignments {
			span, _ := b.job.Data.Where[name].Range()
			keepsAll := b.job.Data.Where[name].IsRange() && span.Contains(1e-300) && span.Contains(1)
			if a.Probability != "" && (name == a.Variable || name == a.Probability && !keepsAll) {
				return at("the rows would be chosen by the action taken, so the probabilities in %s would not hold among them; remove this condition", a.Probability)
			}
		}
		v, ok := lookup(b.table, name)
		for _, q := range questions {
			for x := range q.Do.All() {
				if !ok || q.Do.Has(pag.Node(v)) {
					break
				}
				why := b.follows(known, x, pag.Node(v))
				if q.Outcome.Has(pag.Node(v)) {
					why = name + " is the outcome"
				}
				if why != "" {
					return at("%s, so choosing rows by it would bias the effect of %s; remove this condition", why, b.name(x))
				}
			}
		}
	}
	return nil
}

// filtered returns the columns of `where` that the table has.
func (b *binder) filtered() (columns pag.Set) {
	for name := range b.job.Data.Where {
		if v, ok := lookup(b.table, name); ok {
			columns = columns.With(pag.Node(v))
		}
	}
	return columns
}

// windows returns the columns of dates that the job names only to choose its rows.
func windows(job config.Job) (names []string) {
	d, k := job.Data, job.Knowledge
	named := slices.Concat(job.DataOptions().ByLevel, job.By, d.Numeric, d.Nominal, slices.Concat(k.Tiers...),
		slices.Collect(maps.Keys(d.Bins)), slices.Collect(maps.Keys(d.Levels)))
	for _, link := range slices.Concat(k.NotCauses, k.NotDirectCauses, k.DirectCauses, k.NotAdjacent) {
		named = append(named, link[:]...)
	}
	for _, a := range k.Assignments {
		named = append(named, a.DependsOn...)
	}
	for _, q := range job.Queries {
		named = slices.Concat(named, q.Do, q.Given, q.VariesBy)
	}
	for _, p := range job.AllStages() {
		named = append(named, p.Action)
		for _, rule := range p.Rules {
			named = slices.AppendSeq(named, maps.Keys(rule.When))
		}
		if p.Best != nil {
			named = append(named, p.Best.Context...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Where)) {
		if span, _ := d.Where[name].WholeDay().Range(); span.Dates && !slices.Contains(named, name) {
			names = append(names, dataset.Clean(name))
		}
	}
	return names
}
