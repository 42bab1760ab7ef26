package discovery_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
)

// pair returns two binary columns whose G² grows with the square of the excess.
func pair(excess int64) *dataset.Table {
	labels := []string{"0", "1"}
	table, _ := dataset.New([]dataset.Column{
		{Name: "X", Labels: labels, Codes: []dataset.Level{0, 0, 1, 1}},
		{Name: "Y", Labels: labels, Codes: []dataset.Level{0, 1, 0, 1}},
	}, []int64{5000 + excess, 5000 - excess, 5000 - excess, 5000 + excess})
	return table
}

func TestABorderlineEdgeHasARivalEitherWay(t *testing.T) {
	for _, c := range []struct {
		excess int64
		edges  []int // of the graph, and then of its rivals
	}{{0, []int{0}}, {60, []int{0, 1}}, {150, []int{1, 0}}, {300, []int{1}}} {
		r := learn(t, pair(c.excess), discovery.DefaultOptions())
		rivals, err := r.Rivals(t.Context(), 6, r.Graph.All())
		edges := []int{len(r.Class.Edges())}
		for _, rival := range rivals {
			edges = append(edges, len(rival.Class().Edges()))
		}
		slices.Sort(edges[1:])
		edges = append(edges[:1], slices.DeleteFunc(slices.Compact(edges[1:]), func(n int) bool { return n == edges[0] })...)
		if err != nil || !slices.Equal(edges, c.edges) {
			t.Errorf("excess %d: graphs with %v edges, want %v; error %v", c.excess, edges, c.edges, err)
		}
	}
}

func TestRivalsAreLocalAndRepeatable(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 15))
	r := learn(t, synth.Random(rng, synth.Spec{Observed: 30, Family: synth.Weak}).Sample(rng, 3000), discovery.DefaultOptions())
	list := func(near pag.Set) (classes []string) {
		rivals, err := r.Rivals(t.Context(), 6, near)
		for _, rival := range rivals {
			if classes = append(classes, rival.Class().String()); err != nil || !rival.Moved.Meets(near) {
				t.Fatalf("a rival near %v moves %v; error %v", near.Nodes(), rival.Moved.Nodes(), err)
			}
		}
		return classes
	}
	first, all, again := list(pag.SetOf(0, 1, 2)), list(r.Graph.All()), list(pag.SetOf(0, 1, 2))
	if len(first) == 0 || len(all) <= len(first) || !slices.Equal(first, again) {
		t.Errorf("%d rivals near three nodes, %d near all, and then %d near the three", len(first), len(all), len(again))
	}
}

// Six causes with small effects make a table that the score would rather not have, so it calls some of them effects.
func TestAnEdgeThatOnlyTheTablesSizeTurnsHasARival(t *testing.T) {
	rng := rand.New(rand.NewPCG(18, 18))
	columns := make([]dataset.Column, 7)
	for j := range columns {
		columns[j] = dataset.Column{Name: fmt.Sprint("V", j), Labels: make([]string, 3)}
	}
	for range 30_000 {
		sum := 0
		for j := range columns[1:] {
			l := rng.IntN(3)
			sum, columns[j+1].Codes = sum+l, append(columns[j+1].Codes, dataset.Level(l))
		}
		columns[0].Codes = append(columns[0].Codes, dataset.Level(count(rng.IntN(30) < sum+5)))
	}
	table, _ := dataset.New(columns, nil)
	r := learn(t, table, discovery.DefaultOptions())
	rivals, err := r.Rivals(t.Context(), 6, r.Class.All())
	turned := slices.Collect(r.Class.Each(0, "-->"))
	if err != nil || len(turned) == 0 {
		t.Fatalf("%s has no wrong edge to put right; error %v", r.Class, err)
	}
	for _, v := range turned {
		if !slices.ContainsFunc(rivals, func(rival discovery.Rival) bool { return rival.Class().Is(v, "*->", 0) }) {
			t.Errorf("no rival of %s has an arrow from V%d into V0", r.Class, v)
		}
	}
}
