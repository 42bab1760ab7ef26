package bayesnet_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func student() *bayesnet.Network { return must(bayesnet.Load("../configs/student.bif")) }

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// Koller and Friedman (2009), section 3.2.1.2, to the digits that they print.
func TestPublishedFigures(t *testing.T) {
	net := student()
	for _, c := range []struct {
		outcome, given string
		want, within   float64
	}{
		{"Letter", "", 0.502, 5e-4},
		{"Letter", "Intelligence=i0", 0.389, 5e-4},
		{"Letter", "Intelligence=i0 Difficulty=d0", 0.513, 5e-4},
		{"Intelligence", "Grade=g3", 0.079, 5e-4},
		{"Difficulty", "Grade=g3", 0.629, 5e-4},
		{"Intelligence", "Letter=l0", 0.14, 5e-3},
		{"Intelligence", "Grade=g3 Letter=l0", 0.079, 5e-4},
		{"Intelligence", "Grade=g3 SAT=s1", 0.578, 5e-4},
		{"Difficulty", "Grade=g3 SAT=s1", 0.76, 5e-3},
		{"Intelligence", "Grade=g3 Difficulty=d1", 0.11, 5e-3},
		{"Intelligence", "Grade=g2", 0.175, 5e-4},
		{"Intelligence", "Grade=g2 Difficulty=d1", 0.34, 5e-3},
	} {
		q := bayesnet.Query{Outcome: must(net.Lookup(c.outcome)), Given: must(net.ParseAssignment(strings.Fields(c.given)...))}
		if got := must(net.Infer(q)).At(1); math.Abs(got-c.want) > c.within {
			t.Errorf("P(%s | %s) = %v, want %v", c.outcome, c.given, got, c.want)
		}
	}
}

// enumerate sums the truncated factorisation over every world. It does not normalise.
func enumerate(net *bayesnet.Network, q bayesnet.Query) (mass map[string]float64, total float64) {
	variables := net.Variables()
	var sizes []int
	for _, v := range variables {
		sizes = append(sizes, len(v.Labels))
	}
	mass = map[string]float64{}
	for _, world := range bayesnet.Cells(sizes) {
		p := 1.0
		var outcome []dataset.Level
		for i, v := range variables {
			set, isSet := q.Do[pag.Node(i)]
			seen, isSeen := q.Given[pag.Node(i)]
			if isSet && set != world[i] || isSeen && seen != world[i] {
				p = 0
			}
			row := 0
			for _, parent := range v.Parents {
				row = row*sizes[parent] + int(world[parent])
			}
			if !isSet {
				p *= v.Table[row*sizes[i]+int(world[i])]
			}
			if q.Outcome.Has(pag.Node(i)) {
				outcome = append(outcome, world[i])
			}
		}
		mass[fmt.Sprint(outcome)] += p
		total += p
	}
	return mass, total
}

// randomNetwork has zeros in its tables and parents in no order.
func randomNetwork(rng *rand.Rand, size int) *bayesnet.Network {
	variables := synth.Random(rng, synth.Spec{Observed: size, Degree: 3, Levels: []int{1, 2, 2, 3, 3}, Family: synth.Dirichlet}).Net.Variables()
	for i, v := range variables {
		v.Parents, v.Table = slices.Clone(v.Parents), slices.Clone(v.Table)
		rng.Shuffle(len(v.Parents), func(a, b int) { v.Parents[a], v.Parents[b] = v.Parents[b], v.Parents[a] })
		for row := range slices.Chunk(v.Table, len(v.Labels)) {
			if from, to := rng.IntN(len(row)), rng.IntN(len(row)); from != to {
				row[to], row[from] = row[to]+row[from], 0
			}
		}
		variables[i] = v
	}
	return must(bayesnet.New(variables))
}

func TestInferAgreesWithEnumeration(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	impossible := 0
	for trial := range 1000 {
		net := randomNetwork(rng, 6)
		order := rng.Perm(net.Len())
		q := bayesnet.Query{Outcome: pag.SetOf(pag.Node(order[0])), Do: bayesnet.Assignment{}, Given: bayesnet.Assignment{}}
		for _, i := range order[1:] {
			node := pag.Node(i)
			switch level := dataset.Level(rng.IntN(len(net.Labels(node)))); rng.IntN(6) {
			case 0:
				q.Outcome = q.Outcome.With(node)
			case 1:
				q.Do[node] = level
			case 2, 3:
				q.Given[node] = level
			}
		}
		mass, total := enumerate(net, q)
		got, err := net.Infer(q)
		if total == 0 && errors.Is(err, bayesnet.ErrImpossible) {
			impossible++
			continue
		}
		if err != nil || total == 0 {
			t.Fatalf("trial %d: error %v for evidence of probability %v", trial, err, total)
		}
		for levels, p := range got.All() {
			if want := mass[fmt.Sprint(levels)] / total; !(math.Abs(p-want) < 1e-12) {
				t.Fatalf("trial %d: %v has probability %v, want %v", trial, levels, p, want)
			}
		}
	}
	if impossible == 0 {
		t.Error("no trial had impossible evidence")
	}
}

func TestBadQueries(t *testing.T) {
	net := student()
	for setting, want := range map[string]string{
		"Grad=g1":           `did you mean "Grade"`,
		"Grade":             "needs a level",
		"Grade=G1":          `no level "G1"; did you mean "g1"`,
		"Grade=g1 Grade=g2": "set to both",
	} {
		_, err := net.ParseAssignment(strings.Fields(setting)...)
		wantError(t, err, want)
	}
	for want, q := range map[string]bayesnet.Query{
		"no outcome":              {},
		"no node 9":               {Outcome: pag.SetOf(9)},
		"none has the number 2":   {Outcome: pag.SetOf(1), Do: bayesnet.Assignment{0: 2}},
		"Intelligence is in more": {Outcome: pag.SetOf(1), Given: bayesnet.Assignment{1: 0}},
		"Difficulty is in more":   {Outcome: pag.SetOf(1), Do: bayesnet.Assignment{0: 0}, Given: bayesnet.Assignment{0: 0}},
	} {
		_, err := net.Infer(q)
		wantError(t, err, want)
	}
}

func coin(name any, table []float64, parents ...pag.Node) bayesnet.Variable {
	return bayesnet.Variable{Name: fmt.Sprint(name), Labels: []string{"0", "1"}, Parents: parents, Table: table}
}

func TestTooWide(t *testing.T) {
	// An observed child of every pair ties all the roots together.
	const roots = 40
	var variables []bayesnet.Variable
	for i := range roots {
		variables = append(variables, coin(i, []float64{0.5, 0.5}))
	}
	children := bayesnet.Assignment{}
	for a := range pag.Node(roots) {
		for b := range a {
			children[pag.Node(len(variables))] = 0
			variables = append(variables, coin(len(variables), []float64{0.1, 0.9, 0.6, 0.4, 0.7, 0.3, 0.2, 0.8}, a, b))
		}
	}
	net := must(bayesnet.New(variables))
	for _, q := range []bayesnet.Query{{Outcome: pag.SetOf(0), Given: children}, {Outcome: net.DAG().All()}} {
		if _, err := net.Infer(q); !errors.Is(err, bayesnet.ErrTooWide) {
			t.Errorf("got the error %v, want ErrTooWide", err)
		}
	}
	if got := must(net.Infer(bayesnet.Query{Outcome: pag.SetOf(roots)})).At(0); math.Abs(got-0.4) > 1e-12 {
		t.Errorf("a narrow query in the same network gives %v, want 0.4", got)
	}
}

func TestMuchEvidence(t *testing.T) {
	// Pairs of witnesses contradict each other, which leaves the prior as it was.
	ask := func(witnesses int, table ...float64) (bayesnet.Distribution, error) {
		variables, given := []bayesnet.Variable{coin("cause", []float64{0.3, 0.7})}, bayesnet.Assignment{}
		for i := range witnesses {
			variables, given[pag.Node(i+1)] = append(variables, coin(i, table, 0)), dataset.Level(i%2)
		}
		return must(bayesnet.New(variables)).Infer(bayesnet.Query{Outcome: pag.SetOf(0), Given: given})
	}
	if got := must(ask(1200, 0.55, 0.45, 0.45, 0.55)).At(0); math.Abs(got-0.3) > 1e-9 {
		t.Errorf("got %v, want 0.3", got)
	}
	_, err := ask(100, 1, 1e-20, 1e-20, 1)
	wantError(t, err, "too improbable")
}
