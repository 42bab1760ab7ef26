package factor

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dopag/dopag/internal/coordinate"
)

// combinations lists every cell of n variables with three levels each.
func combinations(n int) [][]coordinate.Level {
	cells := [][]coordinate.Level{nil}
	for range n {
		var longer [][]coordinate.Level
		for _, c := range cells {
			for l := range coordinate.Level(3) {
				longer = append(longer, append(slices.Clone(c), l))
			}
		}
		cells = longer
	}
	return cells
}

func randomFactor(rng *rand.Rand, vars []coordinate.Var, density float64) Factor {
	var cells []coordinate.Level
	var values []float64
	for _, c := range combinations(len(vars)) {
		if rng.Float64() < density {
			cells, values = append(cells, c...), append(values, rng.Float64())
		}
	}
	return New(vars, cells, values)
}

func subset(rng *rand.Rand, of []coordinate.Var, most int) []coordinate.Var {
	of = slices.Clone(of)
	rng.Shuffle(len(of), func(i, j int) { of[i], of[j] = of[j], of[i] })
	return of[:rng.IntN(min(most, len(of))+1)]
}

func TestEliminateMatchesEnumeration(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 500 {
		var factors []Factor
		var vars []coordinate.Var
		for range rng.IntN(6) {
			f := randomFactor(rng, subset(rng, []coordinate.Var{0, 1, 2, 3, 4, 5}, 3), 0.8)
			factors, vars = append(factors, f), union(vars, f.vars)
		}
		keep := subset(rng, vars, 3)
		pick := func(cell []coordinate.Level, of []coordinate.Var) []coordinate.Level {
			return project(make([]coordinate.Level, len(of)), cell, positions(vars, of))
		}
		var cells []coordinate.Level
		var values []float64
		for _, cell := range combinations(len(vars)) {
			p := 1.0
			for _, f := range factors {
				p *= f.At(pick(cell, f.vars)...)
			}
			cells, values = append(cells, pick(cell, keep)...), append(values, p)
		}
		want := New(keep, cells, values)
		got, err := Eliminate(factors, keep)
		if err != nil || !slices.Equal(got.Vars(), keep) {
			t.Fatalf("trial %d: variables %v, want %v; error %v", trial, got.Vars(), keep, err)
		}
		for _, cell := range combinations(len(keep)) {
			if math.Abs(got.At(cell...)-want.At(cell...)) > 1e-10 {
				t.Fatalf("trial %d at %v: %g, want %g", trial, cell, got.At(cell...), want.At(cell...))
			}
		}
	}
}

func TestPlanRunsOnOtherValues(t *testing.T) {
	a := New([]coordinate.Var{0}, []coordinate.Level{0, 1}, []float64{1, 2})
	p, err := NewPlan([]Factor{a, a}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Run([][]float64{{3, 4}, {5, 6}})[0]; got != 39 || p.Result().At() != 5 {
		t.Errorf("ran to %g and left the result at %g, want 39 and 5", got, p.Result().At())
	}
}

// Summing the hub out first adds no fill, but would build all 3^60 cells.
func TestWideSparseTable(t *testing.T) {
	const width, rows, hub = 60, 500, 60
	rng := rand.New(rand.NewPCG(3, 4))
	var vars []coordinate.Var
	var factors []Factor
	for v := range coordinate.Var(width) {
		vars = append(vars, v)
		factors = append(factors, randomFactor(rng, []coordinate.Var{hub, v}, 1))
	}
	cells, want := make([]coordinate.Level, width*rows), 0.0
	for i := range cells {
		cells[i] = coordinate.Level(rng.IntN(3))
	}
	for row := range slices.Chunk(cells, width) {
		for h := range coordinate.Level(3) {
			p := 1.0
			for v, l := range row {
				p *= factors[v].At(h, l)
			}
			want += p
		}
	}
	got, err := Eliminate(append(factors, New(vars, cells, slices.Repeat([]float64{1}, rows))), nil)
	if err != nil || math.Abs(got.At()/want-1) > 1e-12 {
		t.Fatalf("got %v, %v; want %g", got.values, err, want)
	}
}

func TestTooWide(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	var clique []Factor
	for a := range coordinate.Var(30) {
		for b := range a {
			clique = append(clique, randomFactor(rng, []coordinate.Var{a, b}, 1))
		}
	}
	left, right := []coordinate.Var{0, 1, 2, 3, 4, 5, 6, 7}, []coordinate.Var{8, 9, 10, 11, 12, 13, 14, 15}
	_, summed := Eliminate(clique, nil)
	_, kept := Eliminate([]Factor{randomFactor(rng, left, 1), randomFactor(rng, right, 1)}, slices.Concat(left, right))
	if !errors.Is(summed, ErrTooWide) || !errors.Is(kept, ErrTooWide) {
		t.Errorf("got %v and %v", summed, kept)
	}
}
