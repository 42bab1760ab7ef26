package order

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/citest/moments"
	"github.com/dopag/dopag/discovery/internal/score"
	"github.com/dopag/dopag/discovery/internal/work"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

func familyCost(s score.Score, v pag.Node, parents []pag.Node) float64 {
	all := append([]pag.Node{v}, parents...)
	cost := s.Misfit(all) + s.Size(all) - s.Misfit(parents) - s.Size(parents)
	for _, u := range parents {
		cost += s.Edge(u, v)
	}
	return cost
}

// leastCost is that of the best DAG, by dynamic programming over the sets of nodes (Silander and Myllymäki 2006).
func leastCost(s score.Score) float64 {
	n := s.Len()
	least, within := make([]float64, 1<<n), make([][]float64, n)
	for v := range n {
		within[v] = make([]float64, 1<<n)
	}
	for set := range 1 << n {
		var nodes []pag.Node
		for u := range n {
			if set>>u&1 == 1 {
				nodes, least[set] = append(nodes, pag.Node(u)), math.Inf(1)
			}
		}
		for v := range n {
			if set>>v&1 == 1 {
				least[set] = min(least[set], least[set&^(1<<v)]+within[v][set&^(1<<v)])
				continue
			}
			within[v][set] = familyCost(s, pag.Node(v), nodes)
			for _, u := range nodes {
				within[v][set] = min(within[v][set], within[v][set&^(1<<u)])
			}
		}
	}
	return least[1<<n-1]
}

func TestTheSearchNearlyAlwaysFindsTheBestDAG(t *testing.T) {
	rng, best := rand.New(rand.NewPCG(1, 1)), 0
	for range 30 {
		m, err := moments.Of(t.Context(), synth.Random(rng, synth.Spec{Observed: 8, Hidden: 1, Degree: 4}).Sample(rng, 5000), 1)
		if err != nil {
			t.Fatal(err)
		}
		s := score.NewCovariance(m)
		dag, _ := Search(t.Context(), s, nil, &work.Budget{Left: 1 << 40})
		excess := -leastCost(s)
		for v, parents := range dag.Parents {
			excess += familyCost(s, pag.Node(v), parents)
		}
		if excess < -1e-4 {
			t.Fatalf("the search beats the best DAG by %v", -excess)
		} else if excess < 1e-4 {
			best++
		}
	}
	if best < 27 {
		t.Errorf("%d of 30 DAGs are the best", best)
	}
}

func TestATrueAssignmentKeepsTheEdgesFromItsInputs(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	table := synth.Random(rng, synth.Spec{Observed: 6, Degree: 3}).Sample(rng, 5000)
	m, err := moments.Of(t.Context(), table, 1)
	if err != nil {
		t.Fatal(err)
	}
	s := score.NewCovariance(m)
	free, _ := Search(t.Context(), s, nil, &work.Budget{Left: 1 << 40})
	if len(free.Edges()) == 0 {
		t.Fatal("the model has no edges")
	}
	for v, parents := range free.Parents {
		assignment := knowledge.Assignment{Variable: pag.Node(v), DependsOn: pag.SetOf(parents...)}
		k, err := knowledge.New(table.Names(), knowledge.Statements{Assignments: []knowledge.Assignment{assignment}})
		if err != nil {
			t.Fatal(err)
		}
		if dag, _ := Search(t.Context(), s, k, &work.Budget{Left: 1 << 40}); pag.SetOf(dag.Parents[v]...) != assignment.DependsOn {
			t.Errorf("node %d is assigned from %v, and has the parents %v", v, parents, dag.Parents[v])
		}
	}
}
