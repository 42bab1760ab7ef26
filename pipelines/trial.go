package pipelines

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/internal/trial"
	"github.com/dopag/dopag/pipelines/result"
)

// examineTrials tests how the rows were split by each assignment. It keeps the splits, and returns the doubts by treatment.
func (a *analysis) examineTrials() (map[pag.Node][]robustness.Doubt, error) {
	doubts := map[pag.Node][]robustness.Doubt{}
	a.splits = map[pag.Set]*result.Split{}
	for _, d := range a.Trials {
		v, ok := a.Table.Var(d.Treatment)
		if !ok || len(a.Questions()) == 0 {
			continue
		}
		found, err := trial.Examine(a.ctx, a.fits().Sample, d)
		if err != nil {
			return nil, err
		}
		a.splits[pag.SetOf(pag.Node(v))], doubts[pag.Node(v)] = found.Split, found.Doubts
	}
	return doubts, nil
}

// isTrial reports whether some treatments were all drawn at random: by known chances, or by nothing but the date.
func (a *analysis) isTrial(treatments pag.Set) bool {
	for x := range treatments.All() {
		inputs, assigned := a.Discovery.Knowledge.Assigned(x)
		if !assigned || a.splits[pag.SetOf(x)] == nil && slices.ContainsFunc(estimate.Columns(inputs), func(v dataset.Var) bool { return !a.Table.Dates(v) }) {
			return false
		}
	}
	return true
}
