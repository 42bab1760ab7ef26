package estimate_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// The columns of the small tables.
const (
	X = iota
	Y
	Z
	W
)

var (
	set      = pag.SetOf
	none     pag.Set
	usual    = estimate.Resampling{Resamples: 200, Level: 0.95, Seed: 1}
	exact    estimate.Resampling
	yDoX     = identify.Query{Do: set(X), Outcome: set(Y)}
	yDoXZ    = identify.Query{Do: set(X), Outcome: set(Y), Given: set(Z)}
	adjusted = adjust(none, set(Z))
)

func prob(of pag.Node, given ...pag.Node) formula.Formula {
	return formula.Prob{Of: set(of), Given: set(given...)}
}

// adjust returns P(y | do(x), given) by adjustment for over.
func adjust(given, over pag.Set) formula.Formula {
	return formula.Sum{Over: over, Body: formula.Product{
		formula.Prob{Of: set(Y), Given: given.Union(over).With(X)}, formula.Prob{Of: over, Given: given},
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// table takes rows of levels followed by a count; -1 is missing. Columns have two levels or more.
func table(rows ...[]int64) *dataset.Table {
	columns := make([]dataset.Column, len(rows[0])-1)
	var weights []int64
	for c := range columns {
		columns[c] = dataset.Column{Name: "C" + strconv.Itoa(c), Labels: []string{"0", "1"}}
		if c <= W {
			columns[c].Name = "XYZW"[c : c+1]
		}
	}
	for _, row := range rows {
		for c := range columns {
			column := &columns[c]
			column.Codes = append(column.Codes, dataset.Level(row[c]))
			for int64(len(column.Labels)) <= row[c] {
				column.Labels = append(column.Labels, strconv.Itoa(len(column.Labels)))
			}
		}
		weights = append(weights, row[len(columns)])
	}
	return must(dataset.New(columns, weights))
}

type row = []int64

func seeded(n int) *rand.Rand { return rand.New(rand.NewPCG(uint64(n), 77)) }

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func holds(a estimate.Interval, x, slack float64) bool { return a.Low-slack <= x && x <= a.High+slack }

// expect checks a value; an estimate of NaN stands for none.
func expect(t *testing.T, name string, v estimate.Value, point, low, high, unsupported float64) {
	t.Helper()
	got := math.NaN()
	if v.Estimate != nil {
		got = *v.Estimate
	}
	if !near(got, point) && (v.Estimate != nil || !math.IsNaN(point)) ||
		!near(v.Range.Low, low) || !near(v.Range.High, high) || !near(v.Unsupported, unsupported) {
		t.Errorf("%s: %g in %v with %g unsupported, want %g in {%g %g} with %g", name, got, v.Range, v.Unsupported, point, low, high, unsupported)
	}
	wellFormed(t, v)
}

func wellFormed(t *testing.T, v estimate.Value) {
	t.Helper()
	if !(v.Range.Low <= v.Range.High) || !(0 <= v.Unsupported && v.Unsupported <= 1) ||
		v.Estimate != nil && !v.Range.Contains(*v.Estimate) ||
		v.Interval != nil && !(v.Interval.Contains(v.Range.Low) && v.Interval.Contains(v.Range.High)) {
		t.Fatalf("ill-formed value %+v, interval %v", v, v.Interval)
	}
}
