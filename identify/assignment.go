package identify

import (
	"slices"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// FromKnowledge returns an answer that holds in every causal diagram that obeys
// k, if it finds one. It does when each treatment either has an assignment or is known to cause no
// outcome or condition, and when the diagram of all that k allows has a formula. The query must pass [Query.Check].
func FromKnowledge(k *knowledge.Knowledge, q Query) (Answer, bool) {
	answer, ok := gFormula(k, q)
	if !ok {
		return fromStatements(k, q)
	}
	baseline := unaffected(k, q.Do, q.Given)
	stage, inputs := nextStage(k, q.Do, baseline)
	w := inputs.Minus(q.Given)
	if stage != q.Do || w.Meets(q.Outcome) || baseline != q.Given && !w.Empty() {
		if stages := assignedStages(q, answer.Steps); len(stages) > 1 && baseline == q.Given {
			answer.Stages = stages
		}
		return answer, true
	}
	answer.Adjustments = []pag.Set{w}
	answer.safe = func() (pag.Set, bool) {
		if baseline != q.Given {
			return w, true
		}
		return unaffected(k, q.Do, k.Variables().Minus(q.Variables())), true
	}
	return answer, true
}

// fromStatements answers as a diagram would that had every edge which k allows.
func fromStatements(k *knowledge.Knowledge, q Query) (Answer, bool) {
	if !rulesOutEdges(k) {
		return Answer{}, false
	}
	active, steps := dropNotCauses(k, q)
	for x := range active.Do.All() {
		if slices.ContainsFunc(q.Outcome.Nodes(), func(y pag.Node) bool { return !k.NotDirectCause(x, y) && !k.Unconfounded(x, y) }) {
			return Answer{}, false // the commonest hedge, and much quicker to see
		}
	}
	back := numbering(byName(pag.New(k.Names()), k.Variables()))
	to, envelope := back.inverse(), k.Envelope()
	confoundCycles(envelope)
	d := to.diagram(envelope)
	f, h := derive(d, d, to.query(active))
	if h != nil {
		return Answer{}, false
	}
	b := newBackDoor(d, to.query(q))
	adjustments := b.adjustments(formula.Variables(f).Minus(b.q.Variables()))
	answer := identified(q, back.formula(f), ByStatements, append(steps, Step{Kind: StepEnvelope}))
	answer.Adjustments = back.sets(adjustments)
	return answer, true
}

func gFormula(k *knowledge.Knowledge, q Query) (Answer, bool) {
	active, steps := dropNotCauses(k, q)
	if active.Do.Empty() {
		return identified(q, noIndependencies.prob(q.Outcome, q.Given), ByNotCause, steps), true
	}
	// This is the g-formula (Robins 1986), among units with the conditions that no treatment can cause.
	baseline := unaffected(k, active.Do, q.Given)
	past := baseline
	var joint term
	for left := active.Do; !left.Empty(); {
		stage, inputs := nextStage(k, left, past)
		if stage.Empty() {
			return Answer{}, false
		}
		steps = append(steps, Step{Kind: StepAssigned, Nodes: stage, Other: inputs})
		joint = joint.times(product(noIndependencies.prob(inputs.Minus(past), past)))
		past, left = past.Union(inputs).Union(stage), left.Minus(stage)
	}
	joint = joint.times(product(noIndependencies.prob(q.observed().Minus(past), past)))
	effect := noIndependencies.sum(past.Minus(active.Variables()), joint)
	if baseline != q.Given {
		effect = condition(effect, q.Outcome)
	}
	return identified(q, effect.formula(), ByAssignment, steps), true
}

// dropNotCauses leaves out the treatments that are known to cause no outcome or condition.
func dropNotCauses(k *knowledge.Knowledge, q Query) (Query, []Step) {
	idle := q.Do
	for n := range q.observed().All() {
		idle = idle.Intersect(k.NotCauses(n))
	}
	if idle.Empty() {
		return q, nil
	}
	q.Do = q.Do.Minus(idle)
	return q, []Step{{Kind: StepNotCause, Nodes: idle, Other: q.observed()}}
}

// unaffected returns the nodes of s that no treatment can cause.
func unaffected(k *knowledge.Knowledge, treatments, s pag.Set) pag.Set {
	return filter(s, func(n pag.Node) bool { return treatments.SubsetOf(k.NotCauses(n)) })
}

// nextStage returns the treatments that can be taken next, with their inputs:
// those assigned from the past, from each other, and from what no treatment that is left can cause.
func nextStage(k *knowledge.Knowledge, left, past pag.Set) (stage, inputs pag.Set) {
	stage = left
	for before := (pag.Set{}); stage != before; {
		before = stage
		stage = filter(stage, func(x pag.Node) bool {
			from, assigned := k.Assigned(x)
			fresh := from.Minus(past).Minus(before)
			return assigned && unaffected(k, left, fresh) == fresh
		})
	}
	for x := range stage.All() {
		from, _ := k.Assigned(x)
		inputs = inputs.Union(from)
	}
	return stage, inputs.Minus(stage)
}
