package estimate_test

import (
	"math/rand/v2"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// question is a random query on a random model, with every estimator that is right for it.
type question struct {
	model           synth.Model
	query           identify.Query
	plugIn, through []estimate.Estimator
	bounds          estimate.Estimator
}

func (q question) estimators() []estimate.Estimator {
	return append(append([]estimate.Estimator{q.bounds}, q.plugIn...), q.through...)
}

// ask draws up to most treatments and outcomes.
func ask(rng *rand.Rand, family synth.Family, most int) question {
	model := synth.Random(rng, synth.Spec{Observed: 7, Hidden: 1 + rng.IntN(2), Family: family})
	order := rng.Perm(7)
	take := func(n int) (s pag.Set) {
		for ; n > 0 && len(order) > 0; n-- {
			s, order = s.With(pag.Node(order[0])), order[1:]
		}
		return s
	}
	query := identify.Query{Do: take(1 + rng.IntN(most)), Outcome: take(1 + rng.IntN(most)), Given: take(rng.IntN(3))}
	unaffected := model.Observed().Minus(model.DAG().Descendants(query.Do))
	q := question{model: model, query: query, bounds: estimate.Bounds(query, unaffected)}
	class := must(identify.NewClass(model.PAG(), nil))
	if f := must(class.Identify(query)).Formula; f != nil {
		q.plugIn = append(q.plugIn, estimate.PlugIn(query, f))
	}
	wider, through := query, take(1+rng.IntN(2))
	wider.Given = query.Given.Union(through)
	if f := must(class.Identify(wider)).Formula; f != nil {
		q.through = append(q.through, estimate.BoundsThrough(query, unaffected, through, f))
	}
	return q
}

// judge calls visit with each row and contrast and its true value.
func judge(e *estimate.Effects, truth synth.Effect, visit func(v estimate.Value, truth float64)) {
	for _, r := range e.Rows {
		visit(r.Value, truth.At(r.Do, r.Given, r.Outcome))
	}
	for _, c := range e.Contrasts {
		visit(c.Value, truth.At(c.Do, c.Given, c.Outcome)-truth.At(c.Versus, c.Given, c.Outcome))
	}
}

func TestPopulationGivesTheTrueEffect(t *testing.T) {
	var identified, tightened int
	for trial := range 600 {
		q := ask(seeded(trial), synth.Family(trial%2), 2)
		population, truth := q.model.Population(), q.model.Effect(q.query.Do, q.query.Outcome, q.query.Given)
		var all []*estimate.Effects
		for _, e := range q.estimators() {
			all = append(all, must(estimate.Evaluate(t.Context(), population, e, exact)))
			judge(all[len(all)-1], truth, func(v estimate.Value, truth float64) {
				wellFormed(t, v)
				if !holds(v.Range, truth, 1e-4) || v.Estimate != nil && v.Range.Width() > 1e-4 {
					t.Fatalf("trial %d, %+v: %v, want %g", trial, e, v.Range, truth)
				}
			})
		}
		identified += len(q.plugIn)
		if len(q.plugIn) == 0 && len(q.through) > 0 && all[1].Rows[0].Range.Width() < 0.9*all[0].Rows[0].Range.Width() {
			tightened++
		}
	}
	if identified < 100 || tightened < 10 {
		t.Errorf("only %d effects were identified and %d bounds tightened", identified, tightened)
	}
}

func TestSparseSamplesGiveNumbers(t *testing.T) {
	for trial := range 300 {
		rng := seeded(trial)
		q := ask(rng, synth.Dirichlet, 2)
		data := q.model.Sample(rng, 1+rng.IntN(60))
		for _, e := range q.estimators() {
			effects := must(estimate.Evaluate(t.Context(), data, e, estimate.Resampling{Resamples: 3, Level: 0.9}))
			judge(effects, q.model.Effect(q.query.Do, q.query.Outcome, q.query.Given), func(v estimate.Value, _ float64) { wellFormed(t, v) })
		}
	}
}

// randomPolicy has one rule for each level of the first context variable.
func randomPolicy(rng *rand.Rand, t *dataset.Table, q identify.Query) *estimate.Policy {
	p := &estimate.Policy{Action: dataset.Var(q.Do.Nodes()[0]), Outcome: dataset.Var(q.Outcome.Nodes()[0])}
	for y := range t.Labels(p.Outcome) {
		p.Utility.Worth = append(p.Utility.Worth, float64((y*2+1)%3-1))
	}
	for n := range q.Given.All() {
		p.Context = append(p.Context, dataset.Var(n))
	}
	rule := func(when ...estimate.Condition) {
		choose := make([]float64, len(t.Labels(p.Action)))
		choose[rng.IntN(len(choose))] += 0.75
		choose[rng.IntN(len(choose))] += 0.25
		p.Rules = append(p.Rules, estimate.Rule{When: when, Choose: choose})
	}
	for _, v := range p.Context {
		rule(estimate.Condition{Var: v, Levels: []dataset.Level{0}})
	}
	rule()
	return p
}

// trueValue returns the value and the lift of p, whose rules each have one condition at most.
func trueValue(m synth.Model, p *estimate.Policy) (value, lift float64) {
	q := p.Query()
	effect := m.Effect(q.Do, q.Outcome, q.Given)
	add := func(context []dataset.Level, share float64) {
		rule := 0
		for rule < len(context) && context[rule] != 0 {
			rule++
		}
		for x, chance := range p.Rules[rule].Choose {
			for y, u := range p.Utility.Worth {
				value += share * chance * u * effect.At([]dataset.Level{dataset.Level(x)}, context, []dataset.Level{dataset.Level(y)})
			}
		}
	}
	if q.Given.Empty() {
		add(nil, 1)
	} else {
		for context, share := range m.Joint(q.Given).All() {
			add(context, share)
		}
	}
	lift = value
	for y, share := range m.Joint(q.Outcome).P {
		lift -= share * p.Utility.Worth[y]
	}
	return value, lift
}

// judgePolicies values two random policies and calls visit with each quantity and its true value.
func judgePolicies(t *testing.T, rng *rand.Rand, q question, data *dataset.Table, e estimate.Estimator, r estimate.Resampling, visit func(estimate.Value, float64)) {
	t.Helper()
	if q.model.DAG().Descendants(q.query.Do).Meets(q.query.Given) {
		return
	}
	a, b := randomPolicy(rng, data, q.query), randomPolicy(rng, data, q.query)
	values := valueOn(t, data, e, r, a, b)
	first, lift := trueValue(q.model, a)
	second, _ := trueValue(q.model, b)
	visit(values[0].Value, first)
	visit(values[0].Lift, lift)
	visit(values[1].Over[0], second-first)
}

func TestPopulationGivesTheTruePolicyValue(t *testing.T) {
	for trial := range 300 {
		rng := seeded(trial)
		q := ask(rng, synth.Family(trial%2), 1)
		population := q.model.Population()
		for _, e := range q.estimators() {
			judgePolicies(t, rng, q, population, e, exact, func(v estimate.Value, truth float64) {
				wellFormed(t, v)
				if !holds(v.Range, truth, 1e-6) || v.Estimate != nil && v.Range.Width() > 1e-6 {
					t.Fatalf("trial %d, %+v: %v, want %g", trial, e, v.Range, truth)
				}
			})
		}
	}
}
