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
func estimatorFor(p *plan.Plan, q identify.Query, earlier pag.Set, answer identify.Answer) estimate.Estimator {
	if declared, ok := declaredAdjustment(p, q, earlier); ok && (answer.Basis == identify.ByAssignment || declared.Logged || declared.HiddenOdds > 1) {
		return declared
	}
	if answer.Stages != nil {
		if e := sequentialFor(p, q, answer.Stages); needsStages(p, e) {
			return e
		}
	}
	if len(answer.Adjustments) == 0 {
		return estimate.PlugIn(q, answer.Formula)
	}
	return adjustmentFor(p, q, answer.Adjustments[0], q.Given)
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
	return e, true
}
