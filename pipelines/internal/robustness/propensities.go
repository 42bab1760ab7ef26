package robustness

import (
	"context"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// The codes of reasons about assignments that leave room for unrecorded causes.
const (
	HiddenCauses          result.Code = "hidden_odds"
	ProbabilitiesDisputed result.Code = "probabilities_disputed"
	inexactAssignment     result.Code = "inexact_assignment"
)

// logged returns the answer's adjustment, or that of each of its stages, if they take the logged probabilities.
func (a *Case) logged() []*estimate.AdjustmentFit {
	switch {
	case a.adjusted.Logged:
		return []*estimate.AdjustmentFit{a.Adjustment}
	case a.Sequential != nil && a.Sequential.Logged:
		return a.Sequential.Adjustments()
	}
	return nil
}

// HiddenOddsReason says why an answer under hidden_odds has only bounds.
func (a *Case) HiddenOddsReason() result.Reason {
	return a.Names().Reason(HiddenCauses, a.Do, "The job allows hidden causes to move the odds of %s by a factor of %g. The bounds hold under any that are no stronger.",
		a.Do.InWords(a.Names()), a.adjusted.HiddenOdds)
}

// checkLoggedProbabilities doubts an answer from probabilities that the treatments contradict.
func checkLoggedProbabilities(_ context.Context, a *Case) ([]finding, error) {
	logged := a.logged()
	i := slices.IndexFunc(logged, func(fit *estimate.AdjustmentFit) bool { return fit.Miscalibration != nil })
	if i < 0 {
		return nil, nil
	}
	m, where := logged[i].Miscalibration, ""
	if m.Where != nil {
		where = " where " + a.condition(*m.Where)
	}
	remedy := "Check that the column holds the chance of the action that was taken, in the same row, and that no rows were dropped by their action."
	if m.Ratio < 1 {
		remedy += " If the action was ruled out for some units, add the columns that say which to depends_on."
	}
	return certain(Doubt{
		a.Names().Reason(ProbabilitiesDisputed, a.Do, "The actions contradict their logged probabilities. Weighted by them, the rows with %s stand for %.0f%% of the units%s, and should stand for all.",
			a.setting(logged[i].Of.Do, m.Do), 100*m.Ratio, where),
		a.Names().Reason(ProbabilitiesDisputed, a.Do, "%s", remedy),
	}), nil
}

// checkInexactAssignments doubts a formula that takes an assignment as complete, though the job leaves room for unrecorded causes.
func checkInexactAssignments(_ context.Context, a *Case) (findings []finding, _ error) {
	if a.logged() != nil || a.adjusted.HiddenOdds > 1 && !slices.ContainsFunc(estimate.Columns(a.Do), a.Table.Logged) {
		return nil, nil
	}
	for n := range assignmentsUsed(a).All() {
		if names := a.Names(); a.HiddenOdds[n] > 1 || a.Table.Logged(dataset.Var(n)) {
			findings = append(findings, certain(Doubt{
				names.Reason(inexactAssignment, pag.SetOf(n), "The formula takes %s to be set from its depends_on alone, but its probability or hidden_odds leaves room for other causes.", names[n]),
				names.Reason(inexactAssignment, pag.SetOf(n), "Ask about %s alone, given only what comes before it. If nothing else set it, take that key off its assignment.", names[n]),
			})...)
		}
	}
	return findings, nil
}
