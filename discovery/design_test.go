package discovery_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
)

// customers gives each unit 25 rows. Half of the columns are fixed for a unit, and the others drawn with its own chances.
// Only the last two, which are drawn afresh for each row, have an edge.
func customers(rng *rand.Rand, units int) dataset.Frame {
	var f dataset.Frame
	for j := range 8 {
		f.Columns = append(f.Columns, dataset.FrameColumn{Column: dataset.Column{Name: fmt.Sprint("V", j), Labels: []string{"0", "1"}}})
	}
	for unit := range int32(units) {
		chances := []float64{float64(rng.IntN(2)), float64(rng.IntN(2)), float64(rng.IntN(2)), rng.Float64(), rng.Float64(), rng.Float64(), 0.5, 0}
		for range 25 {
			for j := range f.Columns {
				l := count(rng.Float64() < chances[j])
				chances[7] = 0.45 + 0.1*float64(l)
				f.Columns[j].Codes = append(f.Columns[j].Codes, dataset.Level(l))
			}
			f.Units = append(f.Units, unit)
		}
	}
	return f
}

func TestLearnRespectsUnits(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 10))
	right, naiveEdges := 0, 0
	for range 20 {
		f := customers(rng, 200)
		table, err := dataset.FromFrame(f)
		if err != nil {
			t.Fatal(err)
		}
		g := learn(t, table, discovery.DefaultOptions()).Graph
		right += count(len(g.Edges()) == 1 && g.Adjacent(6, 7))
		f.Units = nil
		table, _ = dataset.FromFrame(f)
		naiveEdges += len(learn(t, table, discovery.DefaultOptions()).Graph.Edges())
	}
	if right < 18 || naiveEdges < 60 {
		t.Errorf("%d of 20 graphs are right, and without units they have %d edges in all", right, naiveEdges)
	}
}

// The sample takes units with X = Y more often, and the weights say so.
func TestLearnFindsTheGraphOfTheWeightedPopulation(t *testing.T) {
	dag, _ := pag.Parse("X --> Z; Y --> Z")
	rng := rand.New(rand.NewPCG(11, 11))
	f := synth.OnGraph(rng, dag, pag.Set{}, synth.Spec{Levels: []int{2}}).Sample(rng, 100_000).Frame(0, 1, 2)
	for i := range f.Counts {
		weight := 1 + 4*float64(count(f.Columns[0].Codes[i] != f.Columns[2].Codes[i]))
		f.Counts[i], f.Weights = int64(float64(f.Counts[i])/weight), append(f.Weights, weight)
	}
	table, err := dataset.FromFrame(*f)
	if err != nil {
		t.Fatal(err)
	}
	if g := learn(t, table, discovery.DefaultOptions()).Graph; g.String() != "X o-> Z; Y o-> Z" {
		t.Errorf("got %s", g)
	}
}

func TestADesignIgnoresTheOrderOfRowsColumnsAndUnits(t *testing.T) {
	rng := rand.New(rand.NewPCG(12, 12))
	f := customers(rng, 1500)
	for range f.Units {
		f.Weights = append(f.Weights, 1+rng.Float64())
	}
	g := dataset.Frame{Weights: slices.Clone(f.Weights)}
	for j, c := range slices.Backward(f.Columns) {
		c.Name, c.Codes = fmt.Sprint("W", 3*j%8), slices.Clone(c.Codes)
		slices.Reverse(c.Codes)
		g.Columns = append(g.Columns, c)
	}
	slices.Reverse(g.Weights)
	g.Units = f.Units
	first, _ := dataset.FromFrame(f)
	second, _ := dataset.FromFrame(g)
	want, got := citest.New(first, citest.GSquared, 0.01).Test(0, 4, []pag.Node{1, 5}), citest.New(second, citest.GSquared, 0.01).Test(7, 3, []pag.Node{2, 6})
	if got != want || first.Design().EffectiveRows != second.Design().EffectiveRows {
		t.Errorf("got %+v of %v rows, want %+v of %v", got, second.Design().EffectiveRows, want, first.Design().EffectiveRows)
	}
}
