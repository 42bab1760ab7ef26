package refine

import (
	"math/rand/v2"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// Data is a sample without missing values. Under a sampling design, the likelihood is that of its effective rows.
type Data struct {
	Table *dataset.Table
	Order []pag.Node // the column of each node
	// Tests returns a pair's marginal test, and the one that came nearest to separating it.
	// They tell the search which moves cannot succeed.
	Tests func(a, b pag.Node) (marginal, nearest citest.Result)
}

// model is what every copy of a diagram scores it by.
type model struct {
	Data
	rows    float64
	levels  []float64 // that occur
	perEdge float64
	keys    []uint64 // a set's key is the XOR of its nodes' keys
}

func newModel(d Data) *model {
	m := &model{Data: d, rows: float64(d.Table.Total())}
	if design := d.Table.Design(); design != nil {
		m.Table, m.rows = design.Population, design.EffectiveRows
	}
	m.perEdge = edgePenalty(len(d.Order), m.rows)
	rng := rand.New(rand.NewPCG(1, 1))
	for _, v := range d.Order {
		m.levels, m.keys = append(m.levels, float64(len(d.Table.Count(dataset.Var(v)).N))), append(m.keys, rng.Uint64())
	}
	return m
}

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
	d.vars = d.vars[:0]
	for _, n := range nodes {
		d.vars = append(d.vars, dataset.Var(d.Order[n]))
	}
	const perCell = 8
	if work, cells := d.Table.CountWork(d.vars...); !d.allowance.Spend(dataset.WorkUnit/2 + work + dataset.Work(perCell*cells)) {
		return 0
	}
	if !counted {
		r.misfit = float64(d.rows * d.Table.Entropy(d.vars...))
	}
	d.recent[key] = recent{r.misfit, d.task}
	return r.misfit
}
