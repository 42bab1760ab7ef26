package robustness

import (
	"cmp"
	"context"
	"slices"
)

// checkHalfSamples doubts an answer with which the graphs of most half-samples disagree.
func (a *Assessment) checkHalfSamples(ctx context.Context) error {
	dissent, err := a.pollHalfSamples(ctx)
	unstable := 2*dissent > len(a.halfSamples)
	for _, r := range a.Rivals {
		// A formula that comes up often, and moves the answer little, is cheap to allow for.
		if unstable || r.Agrees && r.Share > 0.2-1e-9 {
			a.admit(r)
		}
	}
	if err != nil || !unstable {
		return err
	}
	against := slices.DeleteFunc(slices.Clone(a.Rivals), func(r *Rival) bool { return r.Agrees })
	pair, rival := a.describe(slices.MaxFunc(against, func(r, s *Rival) int { return cmp.Compare(r.Share, s.Share) }))
	a.Doubts = append(a.Doubts, Doubt{
		a.Names().Reason(Unstable, pair, "%d of %d random halves of the rows lead to another answer, most often by %s.", dissent, len(a.halfSamples), rival),
		a.tellApart(Unstable, pair),
	})
	return nil
}

// pollHalfSamples asks the graph of each half-sample, and returns how many disagree with the answer.
func (a *Assessment) pollHalfSamples(ctx context.Context) (dissent int, err error) {
	votes := map[*Rival]float64{}
	for _, c := range a.halfSamples {
		r, err := a.rivalFrom(ctx, c)
		if err != nil {
			return 0, err
		}
		if votes[r]++; r != nil && !r.Agrees {
			dissent++
		}
	}
	if n := float64(len(a.halfSamples)); n > 0 {
		a.Stability = new(votes[nil] / n)
		for _, r := range a.Rivals {
			r.Share = votes[r] / n
		}
	}
	return dissent, nil
}
