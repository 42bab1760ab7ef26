package pipelines

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// byTrends returns how parallel trends answer a query, or nil if they do not.
func byTrends(q plan.Query) *assumption {
	if q.Rollout == nil {
		return nil
	}
	return &assumption{answer: identify.Answer{Basis: identify.ByParallelTrends}, estimator: *q.Rollout}
}

// reportRollout adds the effect by time since the start to an answer that rests on parallel trends. To any other, it may suggest them.
func (a *analysis) reportRollout(r *result.Query, q plan.Query, found *answer) error {
	if q.Rollout == nil {
		a.suggestRollout(r, q)
		return nil
	}
	fit, err := found.fits.Of(a.ctx, found.Estimator)
	if err != nil {
		return err
	}
	p, err := found.EarlierTrends(a.ctx)
	if err != nil {
		return err
	}
	f := fit.Rollout
	r.Rollout = &result.Rollout{
		Started: f.Started, Starts: f.Starts, Others: f.Others, Step: a.Table.Calendar().StepName(),
		Covariates: append([]string{}, f.Covariates.Names(a.names)...), Groups: strings.Join(f.Groups.Names(a.names), ""), P: roundedIfSet(p),
	}
	r.Estimator, r.Formula, r.Reasons = result.DifferenceInDifferences, a.rolloutFormula(q), append(r.Reasons, a.leftOutOfRollout(f)...)
	contrasts := found.targets[len(r.Effects):]
	overlapping, err := f.Overlapping(a.ctx, contrasts, a.Resampling)
	if err != nil {
		return err
	}
	for i, t := range contrasts {
		events, err := f.Events(a.ctx, t, a.Resampling)
		if err != nil {
			return err
		}
		c := &r.Contrasts[i]
		for _, e := range events {
			c.Events = append(c.Events, result.Event{From: e.From, To: e.To, Units: e.Units, Value: valueOf(e.Value)})
		}
		if c.Unsupported > robustness.UnsupportedShare && c.Estimate != nil {
			c.Overlapping = new(valueOf(overlapping[i]))
		}
	}
	return nil
}

// rolloutFormula writes the effect at time t on the units that started at s.
func (a *analysis) rolloutFormula(q plan.Query) *result.Formula {
	y, w := formula.Prob{Of: q.Outcome}, formula.Prob{Of: q.Rollout.Covariates.Union(q.Given)}
	write := func(print func(formula.Formula, []string) string, format string) string {
		inside := func(p formula.Prob) string {
			return strings.TrimSuffix(strings.TrimPrefix(print(p, a.names), "P("), ")")
		}
		given := ""
		if !w.Of.Empty() {
			given = ", " + inside(w)
		}
		return fmt.Sprintf(format, inside(y), given)
	}
	return &result.Formula{
		Text:  write(formula.Text, "E[%[1]s(t) - %[1]s(s-1) | start = s%[2]s] - E[%[1]s(t) - %[1]s(s-1) | start > t%[2]s], averaged over starts s and times t >= s"),
		LaTeX: write(formula.LaTeX, `E[%[1]s(t) - %[1]s(s-1) \mid \mathrm{start} = s%[2]s] - E[%[1]s(t) - %[1]s(s-1) \mid \mathrm{start} > t%[2]s]`),
	}
}

func (a *analysis) leftOutOfRollout(f *estimate.RolloutFit) (notes []result.Reason) {
	x := f.Of.Do.InWords(a.names)
	if f.Unseen > 0 {
		notes = append(notes, a.names.Reason(robustness.PartOfRollout, f.Of.Do, "The answer leaves out the units that have no outcome from before they started %s: %d.", x, f.Unseen))
	}
	if f.Stopped > 0 {
		notes = append(notes, a.names.Reason(robustness.PartOfRollout, f.Of.Do, "The answer leaves out the later rows of the units that dropped %s again: %d.", x, f.Stopped))
	}
	return notes
}

// suggestRollout offers parallel trends where units take up the treatment at different times, and nearly all keep it.
func (a *analysis) suggestRollout(r *result.Query, q plan.Query) {
	const fewStop = 10 // one in so many
	if q.Do.Len() != 1 || estimate.Combinations(a.Table, q.Do) != 2 {
		return
	}
	panel, unit, ok := a.Table.AsPanel()
	x := estimate.Columns(q.Do)[0]
	for on := dataset.Level(0); ok && on < 2; on++ {
		if adoption := panel.Adoption(x, on); adoption.Started > fewStop*adoption.Stopped && adoption.Staggered() {
			r.Suggestions = append([]result.Reason{a.rolloutSuggestion(q, panel, unit, on, adoption)}, r.Suggestions...)
		}
	}
}

func (a *analysis) rolloutSuggestion(q plan.Query, panel *dataset.Table, unit string, on dataset.Level, adoption dataset.Adoption) result.Reason {
	x := estimate.Columns(q.Do)[0]
	const code = result.Code(identify.ByParallelTrends)
	var roles []string
	if unit != "" {
		roles = append(roles, "`unit: "+config.Quote(unit)+"`")
	}
	if c := panel.Calendar(); c.Guessed {
		roles = append(roles, "`time: "+config.Quote(c.Name)+"`")
	}
	setUp := ""
	if roles != nil {
		setUp = "set " + strings.Join(roles, " and ") + " under data, "
	}
	name := config.Quote(a.Table.Name(x))
	among := fmt.Sprintf("`among: {%s: %s}`", name, config.Quote(a.Table.Labels(x)[on]))
	if slices.ContainsFunc(a.Job.Knowledge.ParallelTrends, func(t config.Trend) bool { return t.Variable == a.Table.Name(x) }) {
		return a.names.Reason(code, q.Do, "Parallel trends tell only what %s did to the rows that got it. Ask about those, with %s.", a.Table.Name(x), among)
	}
	suggestion := a.names.Reason(code, q.Do,
		"The table looks like a rollout: %d of its %d units start %s and keep it. If they would otherwise have moved as the rest did, %sask with %s, and declare it.",
		adoption.Started, len(adoption.Starts), a.Table.Name(x), setUp, among)
	suggestion.Declare = "parallel_trends: [" + name + "]\n"
	return suggestion
}
