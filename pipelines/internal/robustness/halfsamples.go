package robustness

import (
	"context"

	"github.com/dopag/dopag/identify/formula"
)

// checkHalfSamples doubts an answer whose formula does not hold in the graphs of most half-samples.
func checkHalfSamples(_ context.Context, c *Case) ([]finding, error) {
	var against []*Candidate
	for _, half := range c.halfSamples {
		answer, err := rivalAnswer(c, half)
		if err != nil {
			return nil, err
		}
		if !formula.Equal(answer.Formula, c.Answer.Formula) {
			against = append(against, half)
		}
	}
	if 2*len(against) <= len(c.halfSamples) {
		return nil, nil
	}
	return []finding{rivalled(against, func(r *Rival) Doubt {
		pair, rival := c.describe(r)
		return Doubt{
			c.Names().Reason(Unstable, pair, "%d of %d random halves of the rows lead to another answer, as by %s.", len(against), len(c.halfSamples), rival),
			c.tellApart(Unstable, pair),
		}
	})}, nil
}

// pollHalfSamples records the share of the half-samples that give each formula.
func (a *Assessment) pollHalfSamples(ctx context.Context) error {
	votes := map[*Rival]float64{}
	for _, half := range a.halfSamples {
		r, err := a.rivalFrom(ctx, half)
		if err != nil {
			return err
		}
		votes[r]++
	}
	if n := float64(len(a.halfSamples)); n > 0 {
		a.Stability = new(votes[nil] / n)
		for _, r := range a.Rivals {
			r.Share = votes[r] / n
		}
	}
	return nil
}
