package pipelines

import (
	"slices"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

// adjustForAll adjusts for every column that the treatments do not cause, and for those of the answer's own adjustment.
// It goes by stages if some column comes between two treatments. It returns no fit if a condition is known
// to come after the treatments, since the adjusted effect would then not be the one asked for.
func (a *analysis) adjustForAll(found *answer, own pag.Set) (estimate.Fit, error) {
	stages, err := found.SupposedStages(a.ctx)
	if err != nil {
		return estimate.Fit{}, err
	}
	stages[0].Covariates = stages[0].Covariates.Union(own.Minus(found.Given))
	for x := range found.Do.All() {
		for z := range found.Given.All() {
			if k := found.Knowledge; k.NotCause(z, x) && !k.NotCause(x, z) && (len(stages) > 1 || !stages[0].Covariates.Empty()) {
				return estimate.Fit{}, nil
			}
		}
	}
	if len(stages) == 1 {
		return found.fits.Of(a.ctx, found.numbers.adjusting(adjustmentFor(a.Plan, found.Query, stages[0].Covariates, found.Given)))
	}
	if found.numbers.any() || slices.ContainsFunc(found.targets, func(t estimate.Target) bool { return t.Among != nil }) {
		return estimate.Fit{}, nil
	}
	return found.fits.Of(a.ctx, sequentialFor(a.Plan, found.Query, stages))
}

// describeStages lists the covariates of all stages as those of one adjustment.
func describeStages(fit *estimate.SequentialFit, names []string) *result.Adjustment {
	d, covariates := &result.Adjustment{Estimator: result.PlugIn}, pag.Set{}
	if fit.Learned() {
		d.Estimator = result.DoublyRobust
	}
	for _, stage := range fit.Stages {
		covariates = covariates.Union(stage.Covariates)
	}
	d.Covariates = covariates.Names(names)
	return d
}

// addAdjusted gives each comparison its value under an adjustment that nothing shows to be valid, and returns those.
func (a *analysis) addAdjusted(companions []result.Companions, fit estimate.Valuer, comparisons []estimate.Target) ([]estimate.Value, error) {
	values, err := fit.Estimate(a.ctx, comparisons, a.Resampling)
	for i, v := range values {
		if v.Unsupported > robustness.UnsupportedShare {
			v.Estimate = nil // it would be that of other units
		}
		companions[i].Adjusted = new(valueOf(v))
	}
	return values, err
}
