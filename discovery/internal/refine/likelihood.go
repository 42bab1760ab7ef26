package refine

import (
	"github.com/dopag/dopag/discovery/internal/score"
	"github.com/dopag/dopag/pag"
)

// Data is what a search goes by.
type Data struct {
	score.Score
	Hint func(a, b pag.Node) Hint
}

// Hint is what the search for the first diagram found out about a pair. It tells which moves cannot succeed.
type Hint struct {
	// Promising says that an edge is worth a trial, however far apart the two are.
	Promising bool
	// Marginal is the χ² statistic of their dependence, and Weakest the least that any conditions left of it, or 0.
	Marginal, Weakest float64
	DF                int // of Weakest
}

// model is what every copy of a diagram scores it by.
type model struct {
	Data
	keys      []uint64
	tolerance float64
}

func newModel(d Data) *model { return &model{d, score.Keys(d.Len()), score.Tolerance(d)} }

// misfits holds the negative log-likelihood of the saturated model of each set of nodes, by the set's key.
type misfits map[uint64]float64

// recent is a misfit that a worker has counted since the workers last shared theirs. Each task pays for it once,
// as if it had counted it, so that no task's work depends on which tasks the same worker ran before.
type recent struct {
	misfit float64
	task   int
}

// misfit returns the negative log-likelihood of the full table over some nodes, or 0 if the allowance is exhausted.
func (d *diagram) misfit(key uint64, nodes []pag.Node) float64 {
	if misfit, ok := d.shared[key]; ok {
		return misfit
	}
	r, counted := d.recent[key]
	if counted && r.task == d.task {
		return r.misfit
	}
	if !d.allowance.Spend(d.Work(nodes)) {
		return 0
	}
	if !counted {
		r.misfit = d.Misfit(nodes)
	}
	d.recent[key] = recent{r.misfit, d.task}
	return r.misfit
}
