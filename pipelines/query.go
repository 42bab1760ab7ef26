package pipelines

import (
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
	if err := a.completeReadout(&r, q, found); err != nil {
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

// compareContrasts adds each contrast's ratio, and the intervals that hold for all of the query's at once, or for all of its scorecard's.
func (a *analysis) compareContrasts(contrasts []result.Contrast, q plan.Query, found *answer) {
	effects := len(found.values) - len(contrasts)
	// The effects are listed by treatment, so those of the first are what the others are compared with.
	perTreatment, distinct := effects-len(contrasts), 0
	ratio := func(values []estimate.Value, i int) (estimate.Value, bool) {
		return estimate.Ratio(values[perTreatment+i], values[i%perTreatment], values[effects+i])
	}
	for _, t := range found.targets[effects:] {
		if !t.Mirrored(a.Table, q.Outcome) {
			distinct++
		}
	}
	together, scored, anytime := found.amongMany(distinct), found.amongMany(q.Scorecard), found.anytime()
	for i := range contrasts {
		c := &contrasts[i]
		c.Value = found.gated(effects+i, anytime)
		if r, ok := ratio(found.values, i); ok {
			if r.Unsupported > robustness.UnsupportedShare {
				r.Estimate = nil // its two sides would be about different units
			}
			c.Ratio = new(valueOf(r))
		}
		if distinct > 1 {
			c.Simultaneous = valueOf(together[effects+i]).Interval
		}
		if q.Scorecard > 0 {
			c.Scorecard = &result.Scorecard{Interval: valueOf(scored[effects+i]).Interval}
			if r, ok := ratio(scored, i); ok {
				c.Scorecard.Ratio = valueOf(r).Interval
			}
		}
	}
}

// amongMany returns the values with intervals that hold for so many comparisons at once (Bonferroni).
func (found *answer) amongMany(comparisons int) []estimate.Value {
	if comparisons <= 1 {
		return found.values
	}
	return found.hull(1 - (1-found.level)/float64(comparisons))
}
