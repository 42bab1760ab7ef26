package estimate

import (
	"context"
	"math"

	"github.com/dopag/dopag/dataset"
)

// Scores has each row's doubly robust score of each action: what a policy is learned from.
type Scores struct {
	Frame   *dataset.Frame
	Rows    []int32 // the frame's row that each scored row is
	Folds   []uint8
	Counts  []int64
	Weights []float64 // the counts times the sampling weights, to scale
	// Actions has the scores by action and row, after costs. It has NaN where the action lacks overlap.
	Actions [][]float64
	// Logged has the score of what was in fact done: the row's own utility, if that is recorded.
	Logged []float64
}

// Scores returns the scores of a utility. The query must have one treatment.
func (f *AdjustmentFit) Scores(ctx context.Context, u *Utility) (*Scores, error) {
	of := func(do []dataset.Level) ([]float64, error) {
		s, err := f.score(ctx, Target{Terms: []Term{{Weight: 1, Do: do, Utility: u}}, Paired: true}, false)
		if err != nil {
			return nil, err
		}
		for k, lacks := range s.lacks {
			if lacks {
				s.low[k] = math.NaN()
			}
		}
		return s.low, nil
	}
	scores := &Scores{Frame: f.frame, Rows: f.index, Weights: f.all.mass}
	for row, n := range f.copies {
		scores.Folds, scores.Counts = append(scores.Folds, uint8(f.fold(row))), append(scores.Counts, int64(n))
	}
	for action := range f.table.Labels(Columns(f.Of.Do)[0]) {
		actions, err := of([]dataset.Level{dataset.Level(action)})
		if err != nil {
			return nil, err
		}
		scores.Actions = append(scores.Actions, actions)
	}
	var err error
	scores.Logged, err = of(nil)
	return scores, err
}
