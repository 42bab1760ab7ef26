package robustness

import (
	"context"
	"slices"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pipelines/result"
)

// Judgement is the status of one query or policy, with the doubts that led to it.
type Judgement struct {
	Status result.Status
	// Doubts are the assessment's, and then those about this query or policy alone.
	Doubts []Doubt
}

// Judge gives a query or a policy its status. Nothing else sets one. The arms are its treatments or its rules.
func (a *Assessment) Judge(ctx context.Context, arms []estimate.Target) (Judgement, error) {
	j := Judgement{Status: result.Identified, Doubts: slices.Clone(a.Doubts)}
	for _, check := range armChecks {
		if a.Estimator == nil {
			break
		}
		if doubt, err := check.run(ctx, a.Case, arms); err != nil {
			return j, err
		} else if doubt != nil {
			j.Doubts = append(j.Doubts, *doubt)
		}
	}
	switch {
	case a.Answer.Basis == "", a.adjusted.HiddenOdds > 1:
		j.Status = result.NotIdentified
	case len(j.Doubts) > 0:
		j.Status = result.Uncertain
	}
	return j, nil
}

// Weaker returns the status of a difference between two answers.
func Weaker(a, b result.Status) result.Status {
	order := []result.Status{result.Identified, result.Uncertain, result.NotIdentified}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}
