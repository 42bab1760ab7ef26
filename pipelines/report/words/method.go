package words

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/result"
)

// RestsOnGraph reports whether an answer needs the learned or given PAG.
func RestsOnGraph(v result.Verdict) bool {
	declared := slices.Contains([]identify.Basis{identify.ByAssignment, identify.ByNotCause, identify.ByStatements, identify.ByDiagram, identify.ByParallelTrends}, identify.Basis(v.Basis))
	return !declared && (v.Adjustment == nil || v.Adjustment.HiddenOdds == 0)
}

// grounds names what an answer follows from.
func grounds(v result.Verdict) string {
	switch {
	case identify.Basis(v.Basis) == identify.ByDiagram:
		return "the job's diagram"
	case RestsOnGraph(v):
		return "the graph"
	}
	return "the job's knowledge"
}

// Agreement says how many of some half-samples led to the same answer, or nothing.
func Agreement(v result.Verdict, halfSamples int) string {
	if v.Stability == nil || halfSamples == 0 {
		return ""
	}
	same := "this formula"
	if v.Formula == nil {
		same = "no formula either"
	}
	return fmt.Sprintf("Of %s of the rows, %.0f gave %s.", halves(halfSamples), *v.Stability*float64(halfSamples), same)
}

// Method says how an answer's numbers were computed, and from how much data.
func Method(v result.Verdict) string {
	text, noun := "Computed", "estimate"
	if v.Status == result.NotIdentified {
		noun = "bounds"
	}
	switch {
	case v.Rollout != nil:
		text = "Difference in differences" + rolloutMethod(v.Rollout) + ","
	case v.Estimator == result.DoublyRobust && v.Stages != nil:
		text = "Sequential doubly robust " + noun + ", in " + Count(len(v.Stages), "stage") + ","
	case v.Estimator == result.PlugIn:
		text = "Plug-in " + noun
	case v.Estimator == result.DoublyRobust && v.Adjustment != nil && v.Adjustment.Logged:
		text = "Doubly robust " + noun + ", with the logged probabilities,"
	case v.Estimator == result.DoublyRobust:
		text = "Doubly robust " + noun
	case v.Instrument != nil && v.Instrument.Strength != nil:
		text = "Bounds, and an instrumental slope,"
	case v.Instrument != nil && len(v.Instrument.Given) > 0:
		text = fmt.Sprintf("Bounds with %s as an instrument, given %s,", v.Instrument.Variable, few(v.Instrument.Given))
	case v.Instrument != nil:
		text = fmt.Sprintf("Bounds with %s as an instrument,", v.Instrument.Variable)
	case v.Estimator == result.Bounds:
		text = "Bounds"
	}
	text += " from " + Count(v.RowsUsed, "row")
	if v.RowsLost > 0 && v.Rollout != nil {
		text += "; " + Whole(v.RowsLost) + " more were left out"
	} else if v.RowsLost > 0 {
		text += "; " + Whole(v.RowsLost) + " more had missing values"
	}
	if v.Adjustment != nil && len(v.Adjustment.Predictors) > 0 {
		text += ". It is sharpened by " + few(v.Adjustment.Predictors) + ", which came first"
	}
	return text + "."
}

// Covariates names those of an adjusted value, or nothing.
func (a Answer) Covariates() string {
	if !a.HasAdjusted() || len(a.covariates()) == 0 {
		return ""
	}
	how := map[result.Estimator]string{result.PlugIn: ", by plug-in", result.DoublyRobust: ", by a doubly robust estimator"}[a.Adjustment.Estimator]
	return "The adjusted value allows for " + list(a.covariates(), 100) + how + "."
}

// Data says what the rows of a result are.
func Data(d result.Data) string {
	text := Count(d.Rows, "row")
	if d.Weighted {
		text = Count(d.Rows, "weighted row")
	}
	if d.Units > 0 {
		text += " of " + Count(d.Units, "unit")
	}
	if d.Time != "" {
		text += ", ordered by " + d.Time
	}
	return text
}

// Weights is one row of the table of inverse-propensity weights.
type Weights struct{ Action, Rows, EffectiveRows, Share, Largest string }

// WeightsOf words the weights of one treatment, or of a policy.
func WeightsOf(w result.Weights) Weights {
	return Weights{
		cmp.Or(Treatment(w.Do), "the policy"), Whole(w.Rows), Whole(int64(math.Round(w.EffectiveRows))),
		Share(w.EffectiveRows / float64(max(w.Rows, 1))), Factor(w.Largest),
	}
}

// Imbalance writes a standardised difference.
func Imbalance(x float64) string { return strconv.FormatFloat(math.Abs(x), 'f', 2, 64) }

// Checks gives the worst of an adjustment's weights and of its balance, or nothing.
func Checks(a *result.Adjustment) string {
	if a == nil || len(a.Covariates) == 0 && !a.Logged {
		return ""
	}
	if a.Explained != nil {
		return "The covariates explain " + Share(*a.Explained) + " of the dose's variance."
	}
	var weights, balance string
	if len(a.Weights) > 0 {
		w := WeightsOf(slices.MinFunc(a.Weights, func(x, y result.Weights) int { return cmp.Compare(x.EffectiveRows, y.EffectiveRows) }))
		w.Largest = Factor(slices.MaxFunc(a.Weights, func(x, y result.Weights) int { return cmp.Compare(x.Largest, y.Largest) }).Largest)
		weights = fmt.Sprintf("Weighted, the %s rows for %s count as %s, and the largest weight is %s.", w.Rows, w.Action, w.EffectiveRows, w.Largest)
	}
	if len(a.Balance) > 0 {
		after := slices.MaxFunc(a.Balance, func(x, y result.Balance) int { return cmp.Compare(math.Abs(x.After), math.Abs(y.After)) })
		balance = fmt.Sprintf("The largest standardised difference is %s before weighting (%s) and %s after (%s).",
			Imbalance(a.Balance[0].Before), a.Balance[0].Covariate, Imbalance(after.After), after.Covariate)
	}
	return sentences(weights, balance)
}
