package pipelines

import (
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

// estimatorFor picks the way to compute an answer that has a formula. The conditions in earlier precede the treatments.
func (a *analysis) estimatorFor(q identify.Query, earlier pag.Set, answer identify.Answer) estimate.Estimator {
	n := a.numbersOf(q, earlier)
	if declared, ok := declaredAdjustment(a.Plan, q, earlier); ok && (answer.Basis == identify.ByAssignment || declared.Logged || declared.HiddenOdds > 1) {
		return n.adjusting(declared)
	}
	if answer.Stages != nil {
		if e := sequentialFor(a.Plan, q, answer.Stages); needsStages(a.Plan, e) {
			return n.instead(e, answer)
		}
	}
	if len(answer.Adjustments) == 0 {
		return n.instead(estimate.PlugIn(q, answer.Formula), answer)
	}
	return n.adjusting(adjustmentFor(a.Plan, q, answer.Adjustments[0], q.Given))
}

// naiveEstimator computes the plain conditional P(y | x, z).
func naiveEstimator(q identify.Query) estimate.Estimator {
	return estimate.Adjustment{Of: q, Nuisance: estimate.Saturated}
}

// adjustmentFor adjusts for some covariates, and within the bins of those conditions that may confound.
func adjustmentFor(p *plan.Plan, q identify.Query, covariates, confounding pag.Set) estimate.Adjustment {
	e := estimate.Adjustment{Of: q, Covariates: covariates}
	for n := range q.Given.Intersect(confounding).All() {
		if p.Table.Scale(dataset.Var(n)) != dataset.Nominal {
			e.Covariates = e.Covariates.With(n)
		}
	}
	switch p.Job.Estimator {
	case config.PlugIn:
		e.Nuisance = estimate.Saturated
	case config.DoublyRobust:
		e.Nuisance = estimate.Learned
	}
	return e
}

// declaredAdjustment returns the adjustment that follows from the treatments' assignments, if one does.
func declaredAdjustment(p *plan.Plan, q identify.Query, earlier pag.Set) (estimate.Adjustment, bool) {
	answer, _ := identify.FromKnowledge(p.Discovery.Knowledge, identify.Query{Do: q.Do, Outcome: q.Outcome, Given: q.Given.Minus(earlier)})
	if answer.Basis != identify.ByAssignment || len(answer.Adjustments) == 0 {
		return estimate.Adjustment{}, false
	}
	var inputs pag.Set
	logged, odds := true, 1.0
	for x := range q.Do.All() {
		from, _ := p.Discovery.Knowledge.Assigned(x)
		inputs, logged, odds = inputs.Union(from), logged && p.Table.Logged(dataset.Var(x)), odds*max(p.HiddenOdds[x], 1)
	}
	e := adjustmentFor(p, q, answer.Adjustments[0].Minus(q.Given), inputs)
	e.Logged, e.HiddenOdds = logged, odds
	for n := range inputs.Intersect(q.Given).All() {
		if p.Table.MissingRows(dataset.Var(n)) > 0 {
			e.Covariates = e.Covariates.With(n) // a row that lacks it is then left out
		}
	}
	if unit, ok := p.Table.Var(dataset.Clean(p.Job.Data.Unit)); ok && inputs.Has(pag.Node(unit)) {
		e.Nuisance = estimate.Saturated // the learners never see a row's own unit
	}
	if odds == 1 && e.Nuisance != estimate.Saturated {
		// Given a condition that a treatment may cause, an earlier column need not be independent of the treatments.
		if earlier = earlier.Union(knownEarlier(p, q)); q.Given.SubsetOf(earlier) {
			e.Predictors = earlier.Minus(inputs)
		}
	}
	return e, true
}

// knownEarlier returns the columns that are known to come before the treatments.
func knownEarlier(p *plan.Plan, q identify.Query) (earlier pag.Set) {
	k := p.Discovery.Knowledge
	for n := range k.Variables().Minus(q.Do).Minus(q.Outcome).All() {
		if q.Do.SubsetOf(k.NotCauses(n)) {
			earlier = earlier.With(n)
		}
	}
	return earlier
}
