package robustness

import (
	"context"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/result"
)

// The codes of reasons about a rollout.
const (
	DivergingTrends result.Code = "diverging_trends"
	FewUnits        result.Code = "few_units"
	PartOfRollout   result.Code = "part_of_rollout"
)

// trendLevel is the chance of doubting trends that are parallel. It is high, since a slight divergence adds up to a large bias.
const trendLevel = 0.05

func restsOnTrends(c *Case) bool { return c.Answer.Basis == identify.ByParallelTrends }

// EarlierTrends returns the p-value of the trends' being parallel before the start, over all of a question's contrasts (Bonferroni).
// It is nil if no earlier time can be compared.
func (c *Case) EarlierTrends(ctx context.Context) (*float64, error) {
	fit, err := c.Fits.Of(ctx, c.Estimator)
	if err != nil {
		return nil, err
	}
	least, tests := 1.0, 0.0
	for _, t := range c.Targets {
		if len(t.Terms) == 1 || t.Mirrored(c.Table, c.Outcome) {
			continue
		}
		if p, tested, err := fit.Rollout.PreTrends(ctx, t); err != nil {
			return nil, err
		} else if tested {
			least, tests = min(least, p), tests+1
		}
	}
	if tests == 0 {
		return nil, nil
	}
	return new(min(1, least*tests)), nil
}

// checkEarlierTrends doubts parallel trends that the times before the start reject. The
// intervals must then also hold the effect if the trends went on as they were going (Rambachan and Roth 2023).
func checkEarlierTrends(ctx context.Context, c *Case) ([]finding, error) {
	p, err := c.EarlierTrends(ctx)
	if p == nil || *p >= trendLevel {
		return nil, err
	}
	fit, err := c.Fits.Of(ctx, c.Estimator)
	if err != nil {
		return nil, err
	}
	names, detrended := c.Names(), estimate.Rollout(fit.Rollout.Options)
	detrended.Detrended = true
	return []finding{{also: detrended, doubt: func(*Rival) Doubt {
		return Doubt{
			names.Reason(DivergingTrends, c.Do.Union(c.Outcome), "Before they started %s, the treated units' %s did not move as that of the others did (%s). The interval allows for that drift to have gone on.",
				c.Do.InWords(names), c.Outcome.InWords(names), result.PValue(*p)),
			names.Reason(DivergingTrends, c.Do, "Add the columns that explain the units' different trends, or take the logarithm of an outcome that grows in proportion. "+
				"If units acted ahead of the start, date it from when they learned of it."),
		}
	}}}, nil
}

// checkComparisons doubts a rollout that has no units to compare with, or whose comparisons leave most treated rows out.
func checkComparisons(c *Case, fit *estimate.RolloutFit, unsupported float64) *Doubt {
	names := c.Names()
	x := c.Do.InWords(names)
	switch {
	case fit.Started == 0:
		return &Doubt{
			names.Reason(Unsupported, c.Do, "No unit has an outcome both before and after it starts %s.", x),
			names.Reason(Unsupported, c.Do, "Add rows from before the start."),
		}
	case unsupported > UnsupportedShare:
		return &Doubt{
			names.Reason(Unsupported, c.Do, "For %.3g%% of the treated rows, no unit that is still without %s is left to compare with. The interval allows for any outcome there.", 100*unsupported, x),
			names.Reason(Unsupported, c.Do, "End the table before the last units start, with data.where on %s, or hold some units back.", c.Table.Calendar().Name),
		}
	case 2*fit.Treated < fit.AllTreated:
		return &Doubt{
			names.Reason(PartOfRollout, c.Do, "Only %d of the %d treated rows belong to a first spell of %s whose start is seen, and the estimate is about those.", fit.Treated, fit.AllTreated, x),
			names.Reason(PartOfRollout, c.Do, "Leave out the units that had %s from the outset, with data.where. If it goes on and off by a rule, declare its assignment instead.", x),
		}
	case fit.Others == 1 && fit.Starts == 1:
		return &Doubt{
			names.Reason(FewUnits, c.Do, "There is one unit to compare with, which cannot show how far units drift apart by chance."),
			names.Reason(FewUnits, c.Do, "Add further units without %s.", x),
		}
	}
	return nil
}
