package plan

import (
	"maps"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

// Given its inputs, a derived column is independent of everything, and an input is so given the column and the others.
// A search would take that for missing edges. So a graph holds a derived column or its inputs, and where it holds both, it is told so.

// ReplacedColumn is the notice of a column that is set aside for that reason.
const ReplacedColumn result.Code = "replaced_column"

// A derivedColumn is one that the table has.
type derivedColumn struct {
	node   pag.Node
	names  []string // of its inputs
	inputs pag.Set  // those of them that the table has as they are in the file
}

// derived lists the derived columns, and their lags.
func (b *binder) derived() (all []derivedColumn) {
	if len(b.job.Data.Derive) == 0 {
		return nil
	}
	from := b.job.DataOptions().DerivedFrom()
	for n, lagged := range b.table.Names() {
		name, lag := dataset.SplitLag(lagged)
		d := derivedColumn{node: pag.Node(n)}
		for _, input := range from[name] {
			d.names = append(d.names, dataset.LagName(input, lag))
			if v, ok := b.table.Var(dataset.LagName(input, lag)); ok && from[input] == nil {
				d.inputs = d.inputs.With(pag.Node(v))
			}
		}
		if d.names != nil {
			all = append(all, d)
		}
	}
	return all
}

func tierOf(tiers []pag.Set, n pag.Node) int {
	return slices.IndexFunc(tiers, func(tier pag.Set) bool { return tier.Has(n) })
}

// inheritedTiers puts a derived column that has no tier in that of its latest input, if all its inputs have one.
func (b *binder) inheritedTiers() statement {
	all := b.derived()
	return statement{b.at(config.At("data", "derive")), func(s *knowledge.Statements) {
		for _, d := range all {
			tiers := map[int]bool{}
			for n := range d.inputs.All() {
				tiers[tierOf(s.Tiers, n)] = true
			}
			if tierOf(s.Tiers, d.node) < 0 && d.inputs.Len() == len(d.names) && !tiers[-1] {
				latest := slices.Max(slices.Collect(maps.Keys(tiers)))
				s.Tiers[latest] = s.Tiers[latest].With(d.node)
			}
		}
	}}
}

// withoutFunctions lets a derived treatment or outcome replace the inputs that the job does not need, but for those of an
// earlier tier. A condition leaves them, since they may confound beyond it. A derived column that the job does not need replaces
// its inputs if it is a measurement, and they have no other use; otherwise it gives way. Hiding a column is always sound.
func (b *binder) withoutFunctions(kept, needed pag.Set, questions []identify.Query, known *knowledge.Knowledge) pag.Set {
	all := slices.DeleteFunc(b.derived(), func(d derivedColumn) bool { return !kept.Has(d.node) })
	tiers, before, asked := known.Statements().Tiers, kept, askedIn(questions)
	for _, d := range all {
		shared := slices.ContainsFunc(all, func(other derivedColumn) bool {
			return other.node != d.node && slices.ContainsFunc(other.names, func(name string) bool { return slices.Contains(d.names, name) })
		})
		coarse := b.table.Scale(dataset.Var(d.node)) != dataset.Numeric
		if !needed.Has(d.node) && !d.inputs.Empty() && (coarse || shared || d.inputs.Meets(needed)) {
			kept = kept.Without(d.node)
		}
		if !kept.Has(d.node) || needed.Has(d.node) && !asked.Has(d.node) {
			continue
		}
		var earlier pag.Set
		for n := range d.inputs.All() {
			if tier := tierOf(tiers, n); 0 <= tier && tier < tierOf(tiers, d.node) {
				earlier = earlier.With(n)
			}
		}
		if d.inputs.Minus(needed).Minus(earlier).Empty() {
			earlier = pag.Set{}
		}
		kept = kept.Minus(d.inputs.Minus(needed).Minus(earlier))
	}
	if gone := before.Minus(kept); !gone.Empty() {
		b.notice(ReplacedColumn, gone, "set aside, as a derived column beside all its inputs would mislead the search: %s; "+
			"a column that a query, policy or assignment names is always kept", b.list(gone))
	}
	return kept
}

// withFunctions adds what is known of a derived column that is kept beside all its inputs: they set it, and unless
// the job says that it acts, it causes nothing but through them.
func (b *binder) withFunctions(known *knowledge.Knowledge, kept pag.Set, questions []identify.Query) *knowledge.Knowledge {
	var treatments pag.Set
	for _, q := range questions {
		treatments = treatments.Union(q.Do)
	}
	for _, d := range b.derived() {
		if _, assigned := known.Assigned(d.node); assigned || !kept.Has(d.node) || d.inputs.Intersect(kept).Len() < len(d.names) {
			continue
		}
		s := known.Statements()
		s.Assignments = append(slices.Clip(s.Assignments), knowledge.Assignment{Variable: d.node, DependsOn: d.inputs})
		s.NotCauses, s.DirectCauses = slices.Clip(s.NotCauses), slices.Clip(s.DirectCauses)
		for n := range d.inputs.All() {
			s.DirectCauses = append(s.DirectCauses, knowledge.Link{From: n, To: d.node})
		}
		if !treatments.Has(d.node) && !slices.ContainsFunc(s.Assignments, func(a knowledge.Assignment) bool { return a.DependsOn.Has(d.node) }) {
			for n := range kept.Without(d.node).All() {
				s.NotCauses = append(s.NotCauses, knowledge.Link{From: d.node, To: n})
			}
		}
		if more, err := knowledge.New(b.table.Names(), s); err == nil { // otherwise the job has said something else
			known = more
		}
	}
	return known
}

// entangled returns each derived treatment or outcome that other questions keep beside all its inputs, with those inputs.
func entangled(p *Plan) (columns pag.Set) {
	for _, d := range (&binder{job: p.Job, table: p.Table}).derived() {
		if d.inputs.Len() == len(d.names) && askedIn(p.Questions()).Has(d.node) {
			columns = columns.Union(d.inputs).With(d.node)
		}
	}
	return columns
}

func askedIn(questions []identify.Query) (asked pag.Set) {
	for _, q := range questions {
		asked = asked.Union(q.Do).Union(q.Outcome)
	}
	return asked
}

func (b *binder) functions() (nodes pag.Set) {
	for _, d := range b.derived() {
		if d.inputs.Len() == len(d.names) {
			nodes = nodes.Union(b.atAllTimes(d.node))
		}
	}
	return nodes
}
