package synth

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/pag"
)

// Family is a way to draw a model's tables.
type Family uint8

const (
	// Logistic has each cause shift its effect's log-odds by a slope of 0.3 to
	// 0.7, with a little interaction. A hidden variable causes a pair.
	Logistic Family = iota
	// Dirichlet draws every row on its own. A hidden variable causes a pair.
	Dirichlet
	// Weak is Logistic with slopes of 0.05 to 0.4, so that samples miss edges.
	// A hidden variable causes two or three others.
	Weak
	// Dense is like a survey: six pairs in ten are linked, by log-normal slopes
	// with a median of 0.2. A hidden variable causes three others.
	Dense
)

// Spec describes random models. Hidden variables are binary.
type Spec struct {
	Observed, Hidden int
	Degree           float64 // mean number of observed neighbours; 0 means 2.4
	Levels           []int   // an observed variable has one of these numbers of levels; nil means 2 or 3
	Family           Family
	Concentration    float64 // of Dirichlet rows; 0 means 1, and less is more extreme
}

// Random draws a graph and then its tables. The observed nodes are V0, V1, ...
// in no causal order, and the hidden ones L0, L1, ...
func Random(rng *rand.Rand, spec Spec) Model {
	var names []string
	var hidden pag.Set
	for i := range spec.Observed {
		names = append(names, fmt.Sprint("V", i))
	}
	for i := range spec.Hidden {
		hidden = hidden.With(pag.Node(len(names)))
		names = append(names, fmt.Sprint("L", i))
	}
	dag := pag.New(names)
	order := rng.Perm(spec.Observed)
	chance, mostObservedParents := cmp.Or(spec.Degree, 2.4)/float64(spec.Observed-1), 4
	if spec.Family == Dense {
		chance, mostObservedParents = 0.6, 5
	}
	for i, child := range order {
		for j, parents := i-1, 0; j >= 0 && parents < mostObservedParents; j-- {
			if rng.Float64() < chance {
				dag.Add(pag.Node(order[j]), "-->", pag.Node(child))
				parents++
			}
		}
	}
	for cause := range hidden.All() {
		effects := 2
		switch spec.Family {
		case Weak:
			effects += rng.IntN(2)
		case Dense:
			effects++
		}
		for _, child := range rng.Perm(spec.Observed)[:min(effects, spec.Observed)] {
			dag.Add(cause, "-->", pag.Node(child))
		}
	}
	return OnGraph(rng, dag, hidden, spec)
}

// OnGraph draws tables for a given DAG, by the spec's Levels, Family and
// Concentration. Nodes are numbered afresh as [Hide] does. Levels are a, b, c, ...
func OnGraph(rng *rand.Rand, dag *pag.Graph, hidden pag.Set, spec Spec) Model {
	dag = must(dag, pag.CheckDAG(dag))
	choices := spec.Levels
	if len(choices) == 0 {
		choices = []int{2, 3}
	}
	variables := make([]bayesnet.Variable, dag.Len())
	for n := range dag.Nodes() {
		size := 2
		if !hidden.Has(n) {
			size = choices[rng.IntN(len(choices))]
		}
		variables[n] = bayesnet.Variable{Name: dag.Name(n), Labels: labels(size), Parents: dag.Parents(n).Nodes()}
	}
	for n, v := range variables {
		var parents []int
		for _, parent := range v.Parents {
			parents = append(parents, len(variables[parent].Labels))
		}
		variables[n].Table = spec.table(rng, parents, len(v.Labels))
	}
	return Hide(must(bayesnet.New(variables)), hidden)
}

// labels runs a, b, ..., z, z0026, z0027, ..., so that sorting them keeps their order.
func labels(size int) []string {
	list := make([]string, size)
	for i := range list {
		if list[i] = string(rune('a' + i)); i >= 26 {
			list[i] = fmt.Sprintf("z%04d", i)
		}
	}
	return list
}

// table draws a variable's table, given how many levels it and its parents have.
func (s Spec) table(rng *rand.Rand, parents []int, size int) []float64 {
	var weights []float64
	switch s.Family {
	case Logistic:
		weights = logisticOdds(rng, parents, size, distuv.Uniform{Min: 0.3, Max: 0.7, Src: rng}, 0.15)
	case Weak:
		weights = logisticOdds(rng, parents, size, distuv.Uniform{Min: 0.05, Max: 0.4, Src: rng}, 0.05)
	case Dense:
		weights = logisticOdds(rng, parents, size, distuv.LogNormal{Mu: -1.6, Sigma: 0.9, Src: rng}, 0.15)
	case Dirichlet:
		gamma := distuv.Gamma{Alpha: cmp.Or(s.Concentration, 1), Beta: 1, Src: rng}
		for range bayesnet.Cells(append(parents, size)) {
			weights = append(weights, max(gamma.Rand(), 1e-300))
		}
	}
	for row := range slices.Chunk(weights, size) {
		floats.Scale(1/floats.Sum(row), row)
	}
	return weights
}

// logisticOdds scores levels evenly from -1 to 1. A level's log-odds are its
// own intercept, plus its score times the parents' weighted scores, plus noise.
func logisticOdds(rng *rand.Rand, parents []int, size int, strength distuv.Rander, noise float64) []float64 {
	score := func(level, of int) float64 { return float64(2*level-of+1) / float64(max(of-1, 1)) }
	slopes, intercepts := make([]float64, len(parents)), make([]float64, size)
	for i := range slopes {
		slopes[i] = math.Copysign(min(strength.Rand(), 1), rng.Float64()-0.5)
	}
	for i := range intercepts {
		intercepts[i] = 0.3 * rng.NormFloat64()
	}
	var odds []float64
	for _, levels := range bayesnet.Cells(parents) {
		var push float64
		for i, level := range levels {
			push += slopes[i] * score(int(level), parents[i])
		}
		for level, intercept := range intercepts {
			odds = append(odds, math.Exp(intercept+push*score(level, size)+noise*rng.NormFloat64()))
		}
	}
	return odds
}
