package robustness

import (
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// Status sums the assessment up. Every query and policy has its status from here.
func (a *Assessment) Status() result.Status {
	switch {
	case a.Answer.Formula == nil, a.adjustment().HiddenOdds > 1:
		return result.NotIdentified
	case len(a.Doubts) > 0:
		return result.Uncertain
	}
	return result.Identified
}

// Weaker returns the status of a difference between two answers.
func Weaker(a, b result.Status) result.Status {
	order := []result.Status{result.Identified, result.Uncertain, result.NotIdentified}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}
