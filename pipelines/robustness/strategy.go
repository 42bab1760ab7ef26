package robustness

import (
	"cmp"
	"context"
	"slices"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// answerIn identifies the question in c, and picks among the formulas that c allows.
// An adjustment comes back with its covariates as the only one of Adjustments.
func (a *Assessment) answerIn(c *Candidate) (identify.Answer, error) {
	if c.Model == nil {
		return identify.Answer{}, nil
	}
	answer, err := c.Model.Identify(a.Query)
	if err != nil || answer.Formula == nil {
		return answer, err
	}
	if a.amongTreated() && !a.identifiedAmongTreated(c, answer) {
		return identify.Answer{Obstruction: &identify.Obstruction{Code: identify.Code(NotAmongTreated), Nodes: a.Do,
			Message: "The effect has a formula for everyone, but none among the units that got one treatment. That takes conditions which the treatment does not cause, and an adjustment or only two treatments.",
		}}, nil
	}
	if c == a.Main {
		a.rulesOutEffect = answer.Basis.RestsOnGraph() && (!a.Do.SubsetOf(formula.Free(answer.Formula)) || !c.Model.Affected(a.Do).Meets(a.Outcome))
	}
	learned := a.Learned != nil && answer.Basis.RestsOnGraph()
	if learned && answer.NoEffect && len(answer.Adjustments) == 0 && c == a.Main {
		answer.Adjustments = a.separatingCovariates()
	}
	if len(answer.Adjustments) == 0 || answer.NoEffect && !learned {
		answer.Adjustments = nil
		return answer, nil
	}
	covariates := answer.Adjustments[0]
	if c == a.Main {
		a.needed = covariates
	}
	switch {
	case (learned || a.Diagram != nil) && c != a.Main && len(a.Answer.Adjustments) > 0 && answer.Adjusts(a.Answer.Adjustments[0]):
		return a.Answer, nil
	case learned:
		covariates = a.safeCovariates(c, answer)
	case answer.Basis.RestsOnGraph():
		covariates = slices.MinFunc(answer.Adjustments, func(v, w pag.Set) int {
			return cmp.Compare(estimate.Combinations(a.Table, v), estimate.Combinations(a.Table, w))
		})
	}
	if learned || covariates != formula.Variables(answer.Formula).Minus(a.Variables()) {
		answer.Formula, answer.NoEffect = identify.AdjustmentFormula(a.Query, covariates), false
	}
	answer.Adjustments = []pag.Set{covariates}
	return answer, nil
}

// chooseEstimator sets the answer's estimator, and fails if the formula is too large to evaluate.
// Covariates that the graph does not need are dropped again if they leave some treatment without overlap.
func (a *Assessment) chooseEstimator(ctx context.Context) error {
	a.Estimator = a.EstimatorFor(a.Query, a.Answer)
	if len(a.Answer.Adjustments) == 0 {
		_, err := a.Fits.Estimate(ctx, a.Estimator, a.Targets, estimate.Resampling{})
		return err
	}
	if !a.restsOnLearnedGraph() || a.Answer.Adjustments[0] == a.needed {
		return nil
	}
	fit, err := a.Fits.Of(ctx, a.Estimator)
	if err != nil {
		return err
	}
	arms, err := estimate.EffectTargets(a.Table, identify.Query{Do: a.Do, Outcome: a.Outcome}, nil)
	if err != nil {
		return err
	}
	doubt, err := a.checkOverlap(ctx, fit, slices.DeleteFunc(arms, func(t estimate.Target) bool { return len(t.Terms) > 1 }))
	if doubt == nil {
		return err
	}
	fewer := a.Answer.Adjustments[0].Minus(a.Around(a.Do)).Union(a.needed)
	if fewer == a.Answer.Adjustments[0] || !a.Answer.Adjusts(fewer) {
		fewer = a.needed
	}
	a.Answer.Formula, a.Answer.Adjustments = identify.AdjustmentFormula(a.Query, fewer), []pag.Set{fewer}
	return a.chooseEstimator(ctx)
}

// safeCovariates returns all that is safe to adjust for, so that a weak confounder which the search missed does no harm.
//
// In a large table only the neighbours of the treatments and of the outcomes are taken. The rest could bias
// the answer only by the product of two links that are each too weak to find (Belloni, Chernozhukov and Hansen 2014).
func (a *Assessment) safeCovariates(c *Candidate, answer identify.Answer) pag.Set {
	needed := answer.Adjustments[0]
	safe, ok := answer.Safe()
	if !ok {
		return needed
	}
	linked := needed.Union(safe.Intersect(around(c.PAG, a.Do.Union(a.Outcome))))
	if safe.Len()*a.Table.Distinct() > a.SafeValues && answer.Adjusts(linked) {
		return linked
	}
	return safe
}

// separatingCovariates returns a set that the treatments cannot cause, and given which they are independent of the
// outcomes, if there is one. Adjusting for it gives no effect if the graph is right, and shows an edge that it lacks.
func (a *Assessment) separatingCovariates() []pag.Set {
	affected := a.Main.Model.Affected(a.Do)
	for _, near := range []pag.Set{a.Around(a.Do.Union(a.Outcome)), a.Scope} {
		if w := near.Intersect(a.Scope).Minus(affected).Minus(a.Variables()); !affected.Meets(a.Given) && a.member.Separated(a.Do, a.Outcome, w.Union(a.Given)) {
			return []pag.Set{w}
		}
	}
	return nil
}

func (a *Assessment) amongTreated() bool { return len(a.Targets) > 0 && a.Targets[0].Among != nil }

func (a *Assessment) identifiedAmongTreated(c *Candidate, answer identify.Answer) bool {
	return !c.Model.Affected(a.Do).Meets(a.Given) &&
		(len(answer.Adjustments) > 0 || answer.NoEffect || estimate.Combinations(a.Table, a.Do) == 2)
}
