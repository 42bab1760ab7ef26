package pipelines

import (
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// suggestLags asks for one more lag where a treatment is at the earliest, since its causes then lie outside the table.
func (a *analysis) suggestLags(treatments pag.Set) []result.Reason {
	for x := range treatments.All() {
		if _, lag := dataset.SplitLag(a.names[x]); lag > 0 && lag == a.Job.Data.Lags && lag < dataset.MaxLags {
			return []result.Reason{a.names.Reason("more_lags", pag.SetOf(x),
				"The table holds nothing from before %s, so its causes count as hidden. Set `lags: %d` under data.", a.names[x], lag+1)}
		}
	}
	return nil
}
