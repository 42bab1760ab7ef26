// Package synth makes causal models whose truth is known, for tests and simulations.
//
// Its functions panic where a test asks for the impossible, such as the exact
// population of a hundred variables.
package synth

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// Model is a network with hidden variables. The observed nodes come first, so
// node i is column i of a sample and node i of the PAG.
type Model struct {
	Net    *bayesnet.Network
	Hidden pag.Set
}

func must[T any](value T, err error) T {
	if err != nil {
		panic("synth: " + err.Error())
	}
	return value
}

// Hide moves the hidden nodes of net to the end. The others keep their order.
func Hide(net *bayesnet.Network, hidden pag.Set) Model {
	all := net.DAG().All()
	order := append(all.Minus(hidden).Nodes(), hidden.Nodes()...)
	to := make([]pag.Node, len(order))
	for i, n := range order {
		to[n] = pag.Node(i)
	}
	variables := make([]bayesnet.Variable, len(order))
	for n, v := range net.Variables() {
		v.Parents = slices.Clone(v.Parents)
		for i, parent := range v.Parents {
			v.Parents[i] = to[parent]
		}
		variables[to[n]] = v
	}
	return Model{must(bayesnet.New(variables)), pag.SetOf(all.Nodes()[all.Len()-hidden.Len():]...)}
}

// Observed returns the nodes that are not hidden.
func (m Model) Observed() pag.Set { return m.DAG().All().Minus(m.Hidden) }

// Names returns the names of the observed nodes.
func (m Model) Names() []string { return m.Observed().Names(m.Net.Names()) }

// DAG returns the true graph, hidden nodes included.
func (m Model) DAG() *pag.Graph { return m.Net.DAG() }

// MAG returns the true MAG of the observed nodes.
func (m Model) MAG() *pag.Graph { return pag.Project(m.DAG(), m.Hidden, pag.Set{}) }

// PAG returns the true PAG of the observed nodes.
func (m Model) PAG() *pag.Graph { return pag.Class(m.MAG()) }

// Joint returns the exact distribution of some nodes.
func (m Model) Joint(nodes pag.Set) bayesnet.Distribution {
	return must(m.Net.Infer(bayesnet.Query{Outcome: nodes}))
}

// Population returns the observed distribution as counts that sum to 1e12.
func (m Model) Population() *dataset.Table {
	const total = 1e12
	joint := m.Joint(m.Observed())
	counts := make([]int64, len(joint.P))
	var sum int64
	for i, p := range joint.P {
		counts[i] = int64(math.Round(p * total))
		sum += counts[i]
	}
	counts[slices.Index(counts, slices.Max(counts))] += total - sum
	return m.table(joint, counts)
}

// Sample draws independent rows of the observed variables. Where the rows far
// outnumber the cells, its time does not depend on them.
func (m Model) Sample(rng *rand.Rand, rows int) *dataset.Table {
	const rowsPerCell, mostCells = 2, 1 << 18
	cells := 1.0
	for n := range m.Observed().All() {
		cells *= float64(len(m.Net.Labels(n)))
	}
	if cells <= mostCells && cells*rowsPerCell <= float64(rows) {
		// Many hidden variables can make the joint too wide even so.
		if joint, err := m.Net.Infer(bayesnet.Query{Outcome: m.Observed()}); err == nil {
			return m.table(joint, multinomial(rng, int64(rows), joint.P))
		}
	}
	return must(m.Net.Sample(rng, bayesnet.Sampling{Rows: int64(rows), Hidden: m.Hidden}))
}

// multinomial draws each cell's count as a binomial share of the rows that are left.
func multinomial(rng *rand.Rand, rows int64, p []float64) []int64 {
	upTo := make([]float64, len(p))
	var sum float64
	for i := range p {
		sum += p[i]
		upTo[i] = sum
	}
	counts := make([]int64, len(p))
	for i := len(p) - 1; i >= 0 && rows > 0; i-- {
		if p[i] == upTo[i] {
			counts[i] = rows
		} else if p[i] > 0 {
			counts[i] = int64(distuv.Binomial{N: float64(rows), P: p[i] / upTo[i], Src: rng}.Rand())
		}
		rows -= counts[i]
	}
	return counts
}

func (m Model) table(joint bayesnet.Distribution, counts []int64) *dataset.Table {
	columns := m.Net.Columns(m.Hidden)
	for c := range columns {
		columns[c].Codes = make([]dataset.Level, len(counts))
	}
	for i, levels := range bayesnet.Cells(joint.Sizes) {
		for c, level := range levels {
			columns[c].Codes[i] = level
		}
	}
	return must(dataset.New(columns, counts))
}
