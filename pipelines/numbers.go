package pipelines

import (
	"context"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// numbers says which of a question's variables are numbers that need estimators of their own. Each set has one at most.
type numbers struct{ dose, condition pag.Set }

// numbersOf leaves out the conditions that the asker takes as earlier, since its targets are about ranges of those.
func (a *analysis) numbersOf(q identify.Query, earlier pag.Set) numbers {
	return numbers{estimate.Measured(a.Table, q.Do), estimate.Measured(a.Table, q.Given.Minus(earlier))}
}

func (n numbers) any() bool { return n != numbers{} }

// adjusting returns the estimator that carries out an adjustment.
func (n numbers) adjusting(e estimate.Adjustment) estimate.Estimator {
	return n.under(e, estimate.DoseResponse{HiddenOdds: e.HiddenOdds})
}

// under fills in the query and the covariates of d, if there is a dose, and smooths along the numeric condition, if there is one.
func (n numbers) under(e estimate.Adjustment, d estimate.DoseResponse) estimate.Estimator {
	whole := e.Of
	e.Of.Given, e.Covariates = e.Of.Given.Minus(n.condition), e.Covariates.Union(n.condition.Minus(e.Predictors))
	var inner estimate.Estimator = e
	if d.Of, d.Covariates, d.Predictors = e.Of, e.Covariates, e.Predictors; !n.dose.Empty() {
		inner = d
	}
	if n.condition.Empty() {
		return inner
	}
	return estimate.Along{Of: whole, Condition: n.condition.Nodes()[0], Inner: inner, Idle: d.Premise == estimate.IdleDose}
}

// instead returns the estimator to use in place of one that is no adjustment, and takes all variables to have levels.
func (n numbers) instead(e estimate.Estimator, answer identify.Answer) estimate.Estimator {
	switch q := e.Query(); {
	case !n.any():
		return e
	case !formula.Free(answer.Formula).Meets(q.Do):
		return n.under(estimate.Adjustment{Of: q}, estimate.DoseResponse{Premise: estimate.IdleDose})
	}
	return needsLevels{e}
}

// naive returns the estimator of the plain conditional.
func (n numbers) naive(q identify.Query) estimate.Estimator {
	switch {
	case !n.any():
		return naiveEstimator(q)
	case n.condition.Empty():
		return estimate.DoseResponse{Of: q, Premise: estimate.NaiveDose}
	}
	return n.adjusting(estimate.Adjustment{Of: q})
}

// bounds returns the estimator that assumes nothing. No share of the units has exactly one number, so only the outcome's range is left.
func (n numbers) bounds(q identify.Query) estimate.Estimator {
	if n.dose.Empty() {
		return estimate.Along{Of: q}
	}
	return n.under(estimate.Adjustment{Of: q}, estimate.DoseResponse{Premise: estimate.UnknownDose})
}

// needsLevels is a formula that cannot be evaluated at numbers.
type needsLevels struct{ estimate.Estimator }

func (e needsLevels) Key() string { return "at numbers " + e.Estimator.Key() }

func (e needsLevels) Fit(context.Context, estimate.Sample) (estimate.Fit, error) {
	return estimate.Fit{}, notAnAdjustment{}
}

type notAnAdjustment struct{}

func (notAnAdjustment) Error() string {
	return "it is no adjustment for covariates, so the treatment and the conditions need levels"
}

func (notAnAdjustment) Unwrap() error { return estimate.ErrTooWide }
