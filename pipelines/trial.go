package pipelines

import (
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
