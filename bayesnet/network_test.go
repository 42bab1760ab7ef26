package bayesnet_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

func TestNewRefuses(t *testing.T) {
	fair, copied := []float64{0.5, 0.5}, []float64{1, 0, 0, 1}
	for want, variables := range map[string][]bayesnet.Variable{
		"no variables":            nil,
		"no name":                 {coin("", fair)},
		"line break":              {coin("a\nb", fair)},
		`two variables are named`: {coin("A", fair), coin("A", fair)},
		"has the parent 3":        {coin("A", copied, 3)},
		"parent A twice":          {coin("A", fair), coin("B", nil, 0, 0)},
		"need 4":                  {coin("A", fair), coin("B", fair, 0)},
		"sums to 1.1":             {coin("A", []float64{0.5, 0.6})},
		"cycle B --> A --> B":     {coin("B", copied, 1), coin("A", copied, 0)},
	} {
		_, err := bayesnet.New(variables)
		wantError(t, err, want)
	}
}

// dependence is the most that y's level moves x's distribution, given z.
func dependence(net *bayesnet.Network, x, y pag.Node, z pag.Set) float64 {
	var most float64
	for _, levels := range bayesnet.Cells([]int{2, 2, 2, 2}[:z.Len()]) {
		given := bayesnet.Assignment{}
		for i, node := range z.Nodes() {
			given[node] = levels[i]
		}
		var p [2]float64
		for level := range dataset.Level(2) {
			given[y] = level
			p[level] = must(net.Infer(bayesnet.Query{Outcome: pag.SetOf(x), Given: given})).At(0)
		}
		most = max(most, math.Abs(p[0]-p[1]))
	}
	return most
}

func TestSeparationIsIndependence(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		net := synth.Random(rng, synth.Spec{Observed: 6, Levels: []int{2}, Family: synth.Dirichlet}).Net
		z := pag.SetOf([]pag.Node{2, 3, 4}[:rng.IntN(4)]...)
		if moved := dependence(net, 0, 1, z); net.Separated(pag.SetOf(0), pag.SetOf(1), z) != (moved < 1e-13) {
			t.Fatalf("in %s, given %v, V1 moves V0 by %v", net.DAG(), z.Nodes(), moved)
		}
		for _, local := range net.LocalIndependencies() {
			if !net.Separated(pag.SetOf(local.Node), local.Of, local.Given) {
				t.Fatalf("%s does not imply %s", net.DAG(), local.Text(net.Names()))
			}
		}
	}
}
