package main

import (
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// model is a causal model whose effects are known.
type model interface {
	// graph has the model's structure. Its tables need not be the model's.
	graph() synth.Model
	sample(rng *rand.Rand, rows int) (*dataset.Table, error)
	// numeric has the variables that are measurements.
	numeric() pag.Set
	// contrast returns the effect of the treatment's last level against its first, on the outcome's last level or its mean.
	contrast(q identify.Query, given []dataset.Level) float64
}

// discrete is a Bayesian network.
type discrete struct{ synth.Model }

func (m discrete) graph() synth.Model { return m.Model }

func (m discrete) numeric() pag.Set { return pag.Set{} }

func (m discrete) sample(rng *rand.Rand, rows int) (*dataset.Table, error) {
	return m.Sample(rng, rows), nil
}

func (m discrete) contrast(q identify.Query, given []dataset.Level) float64 {
	last := func(s pag.Set) []dataset.Level {
		return []dataset.Level{dataset.Level(len(m.Net.Labels(s.Nodes()[0])) - 1)}
	}
	effect := m.Effect(q.Do, q.Outcome, q.Given)
	return effect.At(last(q.Do), given, last(q.Outcome)) - effect.At([]dataset.Level{0}, given, last(q.Outcome))
}

// causalOrder lists the nodes of a DAG, causes first.
func causalOrder(dag *pag.Graph) []pag.Node {
	return slices.SortedStableFunc(dag.Nodes(), func(a, b pag.Node) int {
		return dag.Ancestors(pag.SetOf(a)).Len() - dag.Ancestors(pag.SetOf(b)).Len()
	})
}
