package pipelines

import (
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// answerQuery takes a query through the steps from identify to report.
func (a *analysis) answerQuery(q plan.Query) (result.Query, error) {
	l, err := a.layOut(q)
	if err != nil {
		return result.Query{}, err
	}
	fits := a.fits()
	s, err := a.assess(l.question, fits)
	if err == nil {
		err = a.addNumbers(l, q, s, fits)
	}
	if err != nil {
		return result.Query{}, err
	}
	found, err := a.estimate(s, fits, l.targets)
	if err != nil {
		return result.Query{}, err
	}
	r := a.reportQuery(q, found.upTo(l.rows))
	a.reportNumbers(&r, q, l, found)
	if err := a.examineQuery(&r, l, found); err != nil {
		return r, err
	}
	if err := a.reportRollout(&r, q, found); err != nil {
		return r, err
	}
	if err := a.completeReadout(&r, q, found.upTo(l.rows)); err != nil {
		return r, err
	}
	if err := a.addDifferences(&r, l, found); err != nil {
		return r, err
	}
	if err := a.addVariation(&r, q, l, found); err != nil {
		return r, err
	}
	if l.any() {
		return r, a.addSlopeCompliers(&r, l, found)
	}
	return r, a.addCompliers(&r, found)
}

func (a *analysis) reportQuery(q plan.Query, found *answer) result.Query {
	r := result.Query{
		Name: q.Name, Do: q.Do.Names(a.names), Outcome: q.Outcome.Names(a.names), Given: append([]string{}, q.Given.Names(a.names)...),
		Contrasts: []result.Contrast{},
	}
	if q.Among != nil {
		r.Among = levelsOf(a.Table, q.Do, q.Among)
	}
	unsupported, treatments, conditions, outcomes := 0, sharedLevels(a.Table, q.Do), sharedLevels(a.Table, q.Given), sharedLevels(a.Table, q.Outcome)
	for i, t := range found.targets {
		do, given, outcome := treatments(t.Terms[0].Do), conditions(t.Given), outcomes(t.Terms[0].Utility.Event)
		value, naive := valueOf(found.values[i]), roundedIfSet(found.naive[i].Estimate)
		if len(t.Terms) > 1 {
			r.Contrasts = append(r.Contrasts, result.Contrast{Do: do, Versus: treatments(t.Terms[1].Do), Given: given, Outcome: outcome, Value: value, Naive: naive})
			continue
		}
		if r.Effects = append(r.Effects, result.Effect{Do: do, Given: given, Outcome: outcome, Value: value, Naive: naive}); value.Unsupported > 0 {
			unsupported++
		}
	}
	a.compareContrasts(r.Contrasts, q, found)
	if r.Verdict = found.verdictOn(between(0, len(r.Effects))...); unsupported > 0 {
		r.Reasons = append(r.Reasons, a.names.Reason(robustness.Unsupported, q.Do,
			"%d of the %d values rest partly or wholly on combinations of levels that have no rows. Their intervals allow for any outcome there.", unsupported, len(r.Effects)))
	}
	return r
}

// compareContrasts adds each contrast's ratio and, where there are several, intervals that hold for all at once (Bonferroni).
func (a *analysis) compareContrasts(contrasts []result.Contrast, q plan.Query, found *answer) {
	effects := len(found.values) - len(contrasts)
	perTreatment, distinct := effects-len(contrasts), len(contrasts)
	if outcomes := estimate.Columns(q.Outcome); estimate.Combinations(a.Table, q.Outcome) == 2 && a.Table.Scale(outcomes[0]) != dataset.Numeric {
		distinct /= 2 // the two levels' contrasts mirror each other
	}
	var together []estimate.Value
	if distinct > 1 {
		together = found.hull(1 - (1-found.level)/float64(distinct))[effects:]
	}
	anytime := found.anytime()
	for i := range contrasts {
		contrasts[i].Value = found.gated(effects+i, anytime)
		if ratio, ok := estimate.Ratio(found.values[perTreatment+i], found.values[i%perTreatment], found.values[effects+i]); ok {
			if ratio.Unsupported > robustness.UnsupportedShare {
				ratio.Estimate = nil // its two sides would be about different units
			}
			contrasts[i].Ratio = new(valueOf(ratio))
		}
		if together != nil {
			contrasts[i].Simultaneous = valueOf(together[i]).Interval
		}
	}
}
