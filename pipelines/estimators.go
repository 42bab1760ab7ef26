package pipelines

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// estimatorFor picks the way to compute an answer that has a formula. The conditions in earlier precede the treatments.
func (a *analysis) estimatorFor(q identify.Query, earlier pag.Set, answer identify.Answer) estimate.Estimator {
	if declared, ok := a.declaredAdjustment(q, earlier); ok && (answer.Basis == identify.ByAssignment || declared.Logged || declared.HiddenOdds > 1) {
		return declared
	}
	if len(answer.Adjustments) == 0 {
		return estimate.PlugIn(q, answer.Formula)
	}
	return a.adjustmentFor(q, answer.Adjustments[0], q.Given)
}

// naiveEstimator computes the plain conditional P(y | x, z).
func (a *analysis) naiveEstimator(q identify.Query) estimate.Estimator {
	return estimate.Adjustment{Of: q, Nuisance: estimate.Saturated}
}

// adjustmentFor adjusts for some covariates, and within the bins of those conditions that may confound.
func (a *analysis) adjustmentFor(q identify.Query, covariates, confounding pag.Set) estimate.Adjustment {
	e := estimate.Adjustment{Of: q, Covariates: covariates}
	for n := range q.Given.Intersect(confounding).All() {
		if a.Table.Scale(dataset.Var(n)) != dataset.Nominal {
			e.Covariates = e.Covariates.With(n)
		}
	}
	switch a.Job.Estimator {
	case config.PlugIn:
		e.Nuisance = estimate.Saturated
	case config.DoublyRobust:
		e.Nuisance = estimate.Learned
	}
	return e
}

// declaredAdjustment returns the adjustment that follows from the treatments' assignments, if one does.
func (a *analysis) declaredAdjustment(q identify.Query, earlier pag.Set) (estimate.Adjustment, bool) {
	answer, _ := identify.FromKnowledge(a.Discovery.Knowledge, identify.Query{Do: q.Do, Outcome: q.Outcome, Given: q.Given.Minus(earlier)})
	if answer.Basis != identify.ByAssignment || len(answer.Adjustments) == 0 {
		return estimate.Adjustment{}, false
	}
	var inputs pag.Set
	logged, odds := true, 1.0
	for x := range q.Do.All() {
		from, _ := a.Discovery.Knowledge.Assigned(x)
		inputs, logged, odds = inputs.Union(from), logged && a.Table.Logged(dataset.Var(x)), odds*a.hiddenOdds(x)
	}
	e := a.adjustmentFor(q, answer.Adjustments[0].Minus(q.Given), inputs)
	e.Logged, e.HiddenOdds = logged, odds
	return e, true
}

// hiddenOdds returns the factor by which the job lets hidden causes move the odds of a variable: 1 for not at all.
func (a *analysis) hiddenOdds(n pag.Node) float64 {
	assignments := a.Job.Knowledge.Assignments
	if i := slices.IndexFunc(assignments, func(s config.Assignment) bool { return dataset.Clean(s.Variable) == a.names[n] }); i >= 0 {
		return max(assignments[i].HiddenOdds, 1)
	}
	return 1
}
