package pipelines

import (
	"fmt"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

func (c *court) answerQueries() ([]result.Query, error) {
	answers := make([]result.Query, len(c.Queries))
	err := c.each(Answering, c.Workers, len(answers), func(i int) (err error) {
		if answers[i], err = c.answer(c.Queries[i]); err != nil {
			return fmt.Errorf("query %q: %w", c.Queries[i].Name, err)
		}
		return nil
	})
	return answers, err
}

func (c *court) answer(q plan.Query) (result.Query, error) {
	f := c.find(q.Query, pag.Set{})
	effects, naive, err := c.effects(f)
	if err != nil {
		return result.Query{}, err
	}
	for i, rival := range f.rivals {
		if rival == nil {
			continue
		}
		// A rival that is too wide to evaluate is listed without values.
		if values, err := c.point(estimate.PlugIn(q.Query, rival)); err == nil {
			for _, row := range values.Rows {
				f.Rivals[i].Estimates = append(f.Rivals[i].Estimates, roundedIfSet(row.Estimate))
			}
		}
	}
	f.RowsUsed, f.RowsLost = effects.Used, effects.Lost
	answer := result.Query{
		Name: q.Name, Do: q.Do.Names(c.names), Outcome: q.Outcome.Names(c.names), Given: append([]string{}, q.Given.Names(c.names)...),
		Verdict: f.Verdict, Contrasts: []result.Contrast{},
	}
	unsupported := 0
	for i, e := range effects.Rows {
		answer.Effects = append(answer.Effects, result.Effect{
			Do: c.levels(q.Do, e.Do), Given: c.levels(q.Given, e.Given), Outcome: c.levels(q.Outcome, e.Outcome),
			Value: valueOf(e.Value), Naive: roundedIfSet(naive.Rows[i].Estimate),
		})
		if e.Unsupported > 0 {
			unsupported++
		}
	}
	for i, e := range effects.Contrasts {
		answer.Contrasts = append(answer.Contrasts, result.Contrast{
			Do: c.levels(q.Do, e.Do), Versus: c.levels(q.Do, e.Versus), Given: c.levels(q.Given, e.Given), Outcome: c.levels(q.Outcome, e.Outcome),
			Value: valueOf(e.Value), Naive: roundedIfSet(naive.Contrasts[i].Estimate),
		})
	}
	if unsupported > 0 {
		answer.Reasons = append(answer.Reasons, c.reason(Unsupported, q.Do,
			"%d of the %d probabilities rest partly or wholly on combinations of levels that have no rows. Their intervals allow for any outcome there.", unsupported, len(effects.Rows)))
	}
	return answer, nil
}

// effects evaluates a finding, and the naive answer beside it.
func (c *court) effects(f *finding) (effects, naive *estimate.Effects, err error) {
	for _, e := range f.estimands {
		next, err := estimate.Evaluate(c.ctx, c.Fine, e, f.resampling)
		if err != nil {
			return nil, nil, err
		}
		if effects == nil {
			effects = next
		}
		effects = effects.Widen(next, estimate.Value.Hull)
	}
	if f.blur == 0 {
		naive, err = c.point(f.naive)
		return effects, naive, err
	}
	if naive, err = estimate.Evaluate(c.ctx, c.Fine, f.naive, f.resampling); err != nil {
		return nil, nil, err
	}
	return effects.Widen(naive, estimate.Blur(f.blur)), naive, nil
}

func (a *analysis) levels(nodes pag.Set, levels []dataset.Level) result.Levels {
	named := result.Levels{}
	for i, v := range columns(nodes) {
		named[a.Table.Name(v)] = a.Table.Labels(v)[levels[i]]
	}
	return named
}
