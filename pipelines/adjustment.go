package pipelines

import (
	"cmp"
	"math"
	"slices"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

const (
	histogramBins = 20
	// maxHistograms is the most treatments whose propensities are drawn.
	maxHistograms = 12
	maxBenchmarks = 5
	curvePoints   = 9
)

// examineQuery adds to a query's result its overlap, its companions and its diagnostics.
func (a *analysis) examineQuery(r *result.Query, found *answer) error {
	// Overlap is judged for each treatment over all the conditions together, so that a rare one is not material.
	var arms []estimate.Target
	for _, t := range found.targets[:len(r.Effects)] {
		if len(arms) == 0 || !slices.Equal(arms[len(arms)-1].Terms[0].Do, t.Terms[0].Do) {
			arms = append(arms, estimate.Target{Terms: t.Terms, Among: t.Among})
		}
	}
	companions, err := a.examine(&r.Verdict, found, arms, found.targets[len(r.Effects):])
	for i, c := range companions {
		r.Contrasts[i].Companions = c
	}
	return err
}

// examinePolicy does the same for a policy, given the targets of its value and of its lift.
func (a *analysis) examinePolicy(r *result.Policy, found *answer, value, lift estimate.Target) error {
	companions, err := a.examine(&r.Verdict, found, []estimate.Target{value}, []estimate.Target{lift})
	if len(companions) > 0 {
		r.Companions = companions[0]
	}
	return err
}

// examine completes a verdict that is about some treatments or a policy, and returns the companions of some comparisons.
func (a *analysis) examine(v *result.Verdict, found *answer, arms, comparisons []estimate.Target) ([]result.Companions, error) {
	fit, err := found.fits.Of(a.ctx, found.estimators[0])
	if err != nil {
		return nil, err
	}
	own, _ := fit.(*estimate.AdjustmentFit)
	v.Estimator = cmp.Or(v.Estimator, estimatorName(own, found.Estimator != nil))
	companions, r := make([]result.Companions, len(comparisons)), a.Resampling
	if found.Estimator != nil {
		doubt, err := found.Overlap(a.ctx, fit, arms)
		if err != nil {
			return nil, err
		}
		if doubt != nil {
			v.Reasons = slices.DeleteFunc(v.Reasons, func(r result.Reason) bool { return r.Code == doubt.Reason.Code })
			v.Status, v.Reasons, v.Suggestions = weaker(v.Status, result.Uncertain), append(v.Reasons, doubt.Reason), append(v.Suggestions, doubt.Remedy)
		}
		if doubt != nil && own != nil {
			if err := a.addOverlapping(companions, own, comparisons); err != nil {
				return nil, err
			}
		}
	}
	adjustment := own
	if v.Status == result.Identified {
		r.Level = found.level
	} else if own == nil || len(found.Doubts) > 0 {
		if adjustment, err = a.adjustForAll(found, own); err != nil {
			return nil, err
		}
	}
	if adjustment == nil {
		return companions, nil
	}
	if v.Adjustment, err = a.diagnose(adjustment, arms[0].Terms[0].Policy); err != nil {
		return nil, err
	}
	if own != nil && own.HiddenOdds > 1 {
		v.Adjustment.HiddenOdds, v.Reasons = own.HiddenOdds, slices.Insert(v.Reasons, 0, found.HiddenOddsReason())
	}
	values, err := adjustment.Under(1).Estimate(a.ctx, comparisons, r)
	if err != nil {
		return nil, err
	}
	for i := 0; v.Status != result.Identified && i < len(values); i++ {
		if values[i].Unsupported > a.Thresholds.UnsupportedShare {
			values[i].Estimate = nil // it would be that of other units
		}
		companions[i].Adjusted = new(valueOf(values[i]))
	}
	if adjustment.Logged && adjustment.HiddenOdds <= 1 {
		return companions, nil // known propensities leave hidden causes no room
	}
	return companions, a.addTippingOdds(v.Adjustment, companions, adjustment, comparisons, values, r)
}

func estimatorName(fit *estimate.AdjustmentFit, hasFormula bool) result.Estimator {
	switch {
	case !hasFormula:
		return result.Bounds
	case fit != nil && (fit.Nuisance == estimate.Learned || fit.Logged):
		return result.DoublyRobust
	}
	return result.PlugIn
}

func (a *analysis) addOverlapping(companions []result.Companions, fit *estimate.AdjustmentFit, comparisons []estimate.Target) error {
	values, err := fit.Overlapping(a.ctx, comparisons, a.Resampling)
	for i, v := range values {
		if v != nil {
			companions[i].Overlapping = new(valueOf(*v))
		}
	}
	return err
}

// adjustForAll adjusts for every column that the treatments are known not to cause. It returns nil if a
// condition is known to come after them, since the adjusted effect would then not be the one asked for.
func (a *analysis) adjustForAll(found *answer, own *estimate.AdjustmentFit) (*estimate.AdjustmentFit, error) {
	earlier, err := found.Earlier(a.ctx)
	if err != nil {
		return nil, err
	}
	k, known := a.Discovery.Knowledge, pag.Set{}
	for n := range earlier.All() {
		if found.Do.SubsetOf(k.NotCauses(n)) {
			known = known.With(n)
		}
	}
	for x := range found.Do.All() {
		for z := range found.Given.All() {
			if !earlier.Empty() && k.NotCause(z, x) && !k.NotCause(x, z) {
				return nil, nil
			}
		}
	}
	if earlier.Len()*a.Table.Distinct() > a.Thresholds.SafeValues {
		earlier = known.Union(earlier.Intersect(a.evidence.Around(found.Do.Union(found.Outcome))))
	}
	e := a.adjustmentFor(found.Query, earlier, found.Given)
	if own != nil {
		e.Folded = own.Folded
	}
	fit, err := found.fits.Of(a.ctx, e)
	if err != nil {
		return nil, err
	}
	return fit.(*estimate.AdjustmentFit), nil
}

// diagnose describes an adjustment, with the weights of a policy or else of each treatment.
func (a *analysis) diagnose(fit *estimate.AdjustmentFit, policy *estimate.Policy) (*result.Adjustment, error) {
	d := &result.Adjustment{Covariates: append([]string{}, fit.Covariates.Names(a.names)...), Estimator: estimatorName(fit, true), Logged: fit.Logged}
	weights := fit.Weights()
	// Of two treatments, the propensity of one says it all.
	for i := len(weights) - 1; i >= 0 && len(weights) <= maxHistograms && (len(weights) > 2 || i == 1) && (fit.Logged || !fit.Covariates.Empty()); i-- {
		treated, others, err := fit.PropensityHistogram(a.ctx, weights[i].Do, histogramBins)
		if err != nil {
			return nil, err
		}
		if treated != nil {
			d.Overlap = slices.Insert(d.Overlap, 0, result.Overlap{Do: a.levels(fit.Of.Do, weights[i].Do), Treated: allShort(treated), Others: allShort(others)})
		}
	}
	if policy != nil {
		w, err := fit.PolicyWeights(policy)
		if err != nil {
			return nil, err
		}
		weights = []estimate.Weights{w}
	}
	for _, w := range weights {
		described := result.Weights{Rows: w.Rows, EffectiveRows: short(w.EffectiveRows), Largest: short(w.Largest)}
		if w.Do != nil {
			described.Do = a.levels(fit.Of.Do, w.Do)
		}
		d.Weights = append(d.Weights, described)
	}
	for _, c := range fit.Balance() {
		d.Balance = append(d.Balance, result.Balance{Covariate: a.Table.Name(c.Var), Before: short(c.Before), After: short(c.After)})
		if c.Odds > 0 {
			d.Benchmarks = append(d.Benchmarks, result.Benchmark{Covariate: a.Table.Name(c.Var), Odds: short(c.Odds)})
		}
	}
	slices.SortStableFunc(d.Benchmarks, func(a, b result.Benchmark) int { return cmp.Compare(b.Odds, a.Odds) })
	d.Benchmarks = d.Benchmarks[:min(len(d.Benchmarks), maxBenchmarks)]
	return d, nil
}

// addTippingOdds gives each comparison its tipping odds, and the adjustment the curve of the one that holds out longest.
func (a *analysis) addTippingOdds(d *result.Adjustment, companions []result.Companions, fit *estimate.AdjustmentFit,
	comparisons []estimate.Target, values []estimate.Value, r estimate.Resampling) error {
	var clearest *estimate.Sensitivity
	most := 1.0
	for i, v := range values {
		if companions[i].TippingOdds = new(1.0); cmp.Or(v.Interval, &v.Range).Contains(0) {
			continue
		}
		s, err := fit.Sensitivity(a.ctx, comparisons[i], r)
		if err != nil {
			return err
		}
		// The search's last digits differ between the mirrored contrasts of a binary outcome, of which the second is meant.
		if *companions[i].TippingOdds = short(s.TippingOdds()); *companions[i].TippingOdds > 0.995*most {
			clearest, most, d.SensitivityOf = s, max(most, *companions[i].TippingOdds), i
		}
	}
	for point := 0; clearest != nil && point < curvePoints; point++ {
		odds := short(portable.Pow(max(most, d.HiddenOdds, 1.2), 1.3*float64(point)/(curvePoints-1)))
		at := clearest.At(odds)
		d.Sensitivity = append(d.Sensitivity, result.SensitivityPoint{HiddenOdds: odds, Interval: result.Interval{rounded(at.Low), rounded(at.High)}})
	}
	return a.ctx.Err()
}

// short rounds a diagnostic to four decimals.
func short(x float64) float64 { return math.Round(x*1e4) / 1e4 }

func allShort(values []float64) []float64 {
	for i, x := range values {
		values[i] = short(x)
	}
	return values
}
