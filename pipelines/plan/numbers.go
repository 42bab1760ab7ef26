package plan

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

// mostVaried is the most contrasts whose variation is described.
const mostVaried = 12

// Shape is what a query asks about numbers, and about how its effect varies.
type Shape struct {
	// Doses and Points are those of a numeric treatment and of a numeric condition. Where they are nil, the data pick them.
	Doses, Points []float64
	VariesBy      pag.Set
}

// shape binds `at` and `varies_by`, and refuses what a numeric treatment or condition cannot do.
func (b *binder) shape(key config.Key, written config.Query, q Query, known *knowledge.Knowledge) (s Shape, err error) {
	const bin = "bin it, as in `bins: {%[1]s: {quantiles: 4}}` under data"
	doses, points := estimate.Measured(b.table, q.Do), estimate.Measured(b.table, q.Given)
	switch numeric := doses.Union(points).Nodes(); {
	case !doses.Empty() && q.Do.Len() > 1:
		return s, b.job.Errorf(key.At("do"), "%s is a number, and a dose must be the only treatment; ask a query for each, or "+bin, b.name(doses.Nodes()[0]))
	case points.Len() > 1:
		return s, b.job.Errorf(key.At("given"), "%s and %s are both numbers, and a curve runs along one; name them under `varies_by`, or list %[1]s in data.nominal, or "+bin,
			b.name(points.Nodes()[0]), b.name(points.Nodes()[1]))
	case len(numeric) > 0 && len(written.Among) > 0:
		return s, b.job.Errorf(key.At("among"), "%s is a number, and `among` needs levels; "+bin, b.name(numeric[0]))
	case (len(numeric) > 0 || len(written.VariesBy) > 0) && (written.Per != "" || written.Cap != nil):
		return s, b.job.Errorf(key, "`per` and `cap` do not go with a dose, a numeric condition or `varies_by`; make the ratio or the capped outcome a column, with data.derive")
	}
	for _, name := range slices.Sorted(maps.Keys(written.At)) {
		switch n, err := b.node(b.at(key.At("at", name)), name); {
		case err != nil:
			return s, err
		case doses.Has(n):
			s.Doses = written.At[name]
		case points.Has(n):
			s.Points = written.At[name]
		default:
			return s, b.job.Errorf(key.At("at", name), "%s has levels here, and `at` needs its numbers; take it out of data.bins, data.levels and data.nominal", name)
		}
	}
	if s.VariesBy, err = b.nodes(key.At("varies_by"), written.VariesBy); err != nil || s.VariesBy.Empty() {
		return s, err
	}
	s.VariesBy = s.VariesBy.Minus(b.segmentColumns())
	return s, b.checkVariesBy(b.at(key.At("varies_by")), q, s.VariesBy, known)
}

func (b *binder) checkVariesBy(at place, q Query, by pag.Set, known *knowledge.Knowledge) error {
	for x := range q.Do.All() {
		for n := range by.All() {
			if why := b.follows(known, x, n); why != "" {
				return at("%s, so %s cannot say who gains from %s; take it out", why, b.name(n), b.name(x))
			}
		}
	}
	count := func(s pag.Set) float64 { return estimate.Combinations(b.table, s.Minus(estimate.Measured(b.table, s))) }
	outcomes := count(q.Outcome)
	if outcomes == 2 {
		outcomes = 1 // the two mirror each other
	}
	if contrasts := max(count(q.Do)-1, 1) * outcomes; contrasts > mostVaried {
		return at("the query has %.0f contrasts, and the limit for `varies_by` is %d; merge levels with data.recode, or choose some with data.where", contrasts, mostVaried)
	}
	return nil
}

// dose binds what a rule does to a numeric action.
func (b *binder) dose(r rule, action pag.Node) (*estimate.Dose, error) {
	numeric := b.table.Scale(dataset.Var(action)) == dataset.Numeric
	switch s := r.Shift; {
	case s != nil && !numeric:
		return nil, r.at("shift")("%s has levels here, and a shift needs its numbers; take it out of data.bins, data.levels and data.nominal", b.name(action))
	case !numeric:
		return nil, nil
	case s != nil:
		return DoseOf(result.Shift{Times: *cmp.Or(s.Times, new(1.0)), Plus: s.Plus, AtLeast: s.AtLeast, AtMost: s.AtMost}), nil
	}
	if x, ok := r.Choose.Number(); ok {
		return estimate.SetDose(x), nil
	}
	return nil, r.at("choose")("%s is a number, so choose one, as in `choose: 9.5`, or change it, as in `shift: {times: 0.9}`", b.name(action))
}

// DoseOf returns what a shift does.
func DoseOf(s result.Shift) *estimate.Dose {
	d := estimate.ShiftDose(s.Times, s.Plus)
	d.AtLeast, d.AtMost = *cmp.Or(s.AtLeast, &d.AtLeast), *cmp.Or(s.AtMost, &d.AtMost)
	return d
}

// bindPaid binds a policy's column of costs. It is a second outcome, so one adjustment must serve both.
func (b *binder) bindPaid(d draft, p *Policy, known *knowledge.Knowledge) error {
	if d.CostColumn == "" {
		return nil
	}
	at := b.at(d.key.At("cost"))
	if _, err := strconv.ParseFloat(d.CostColumn, 64); err == nil {
		return at("want a cost for each action, as in {discount: 4}, or a column; for a cost for each unit of %[1]s, derive one, as in `Paid: %[2]s * %[1]s`", d.Action, d.CostColumn)
	}
	n, err := b.node(at, d.CostColumn)
	if err != nil {
		return err
	}
	q, v := p.Query(), dataset.Var(n)
	answer, _ := identify.FromKnowledge(known, identify.Query{Do: q.Do, Outcome: q.Outcome.With(n)})
	switch {
	case q.Variables().Has(n) || q.Do.Len() > 1:
		return at("a column of costs has what each row's action in fact cost, so it cannot be the action, the outcome or the context, nor serve several stages")
	case b.table.Scale(v) == dataset.Nominal || b.table.MissingRows(v) > 0 || slices.Contains(b.labels(n), dataset.MissingLabel):
		return at("%s needs a number in every row; if an empty cell means no cost, map it to 0 with data.recode", d.CostColumn)
	case answer.Basis != identify.ByAssignment || len(answer.Adjustments) == 0 || answer.Adjustments[0].Has(n):
		return at("a column of costs needs an assignment of %s that does not depend on it; declare one, or take %s off the outcome with data.derive", d.Action, d.CostColumn)
	}
	p.Policy.Utility.Paid = estimate.Paid{Var: v, Price: 1}
	return nil
}

// Paid returns the policy's column of costs, if it has one.
func (p Policy) Paid() pag.Set {
	if paid := p.Policy.Utility.Paid; paid.Price != 0 {
		return pag.SetOf(pag.Node(paid.Var))
	}
	return pag.Set{}
}
