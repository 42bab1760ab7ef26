package dataset_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
)

// randomColumns draws skewed columns with the given numbers of levels.
func randomColumns(rng *rand.Rand, rows int, missing float64, levels ...int) []dataset.Column {
	columns := make([]dataset.Column, len(levels))
	for j, n := range levels {
		c := dataset.Column{Name: fmt.Sprint("V", j), Labels: make([]string, n), Codes: make([]dataset.Level, rows)}
		for l := range c.Labels {
			c.Labels[l] = fmt.Sprint(l)
		}
		common := rng.IntN(n)
		for i := range c.Codes {
			switch u := rng.Float64(); {
			case u < missing && j%2 == 0:
				c.Codes[i] = dataset.Missing
			case u < 0.6:
				c.Codes[i] = dataset.Level(common)
			default:
				c.Codes[i] = dataset.Level(rng.IntN(n))
			}
		}
		columns[j] = c
	}
	return columns
}

func buildTable(t testing.TB, columns []dataset.Column, weights []int64) *dataset.Table {
	t.Helper()
	table, err := dataset.New(columns, weights)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func columnsOfTable(t *dataset.Table) []dataset.Column {
	var columns []dataset.Column
	for v := range dataset.Var(t.Width()) {
		columns = append(columns, dataset.Column{Name: t.Name(v), Labels: t.Labels(v), Codes: t.Codes(v)})
	}
	return columns
}

// checkCounts compares Count and Entropy with a count of the raw rows in a map.
func checkCounts(t *testing.T, table *dataset.Table, columns []dataset.Column, weights []int64, vars []dataset.Var) {
	t.Helper()
	sums := map[string]int64{}
	var total float64
rows:
	for i, w := range weights {
		var key []byte
		for _, v := range vars {
			l := columns[v].Codes[i]
			if l == dataset.Missing || w == 0 {
				continue rows
			}
			key = append(key, byte(l>>8), byte(l))
		}
		if w > 0 {
			sums[string(key)] += w
			total += float64(w)
		}
	}
	var want dataset.Counts
	var entropy float64
	for _, key := range slices.Sorted(maps.Keys(sums)) {
		for j := range vars {
			want.Cells = append(want.Cells, dataset.Level(key[2*j])<<8|dataset.Level(key[2*j+1]))
		}
		want.N = append(want.N, sums[key])
		entropy -= float64(sums[key]) / total * math.Log(float64(sums[key])/total)
	}
	if got := table.Count(vars...); !slices.Equal(got.Cells, want.Cells) || !slices.Equal(got.N, want.N) {
		t.Fatalf("Count(%v) of %d rows differs from the rows' own count", vars, len(weights))
	}
	got := table.Entropy(vars...)
	if !(math.Abs(got-entropy) < 1e-11) {
		t.Fatalf("Entropy(%v) = %v, want %v", vars, got, entropy)
	}
	slices.Reverse(vars)
	if again := table.Entropy(vars...); again != got {
		t.Fatalf("Entropy(%v) = %v, but %v in reverse", vars, again, got)
	}
}

func TestCountsMatchTheRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 36 {
		rows := []int{0, 1, 37, 700, 3000, 5000}[trial%6]
		levels := []int{2, 2, 3, 3, 4, 1, 5, 2, 40, 700}
		for range trial % 4 * 25 {
			levels = append(levels, 2+rng.IntN(3))
		}
		columns := randomColumns(rng, rows, float64(trial/6%2)*0.1, levels...)
		weights := make([]int64, rows)
		for i := range weights {
			weights[i] = rng.Int64N([]int64{2, 9, 1e12}[trial/12])
		}
		table := buildTable(t, columns, weights)
		half, _ := table.Split(rng)
		for round := range 30 {
			var vars []dataset.Var
			size := rng.IntN(6)
			if round == 0 {
				size = len(levels)
			}
			for _, v := range rng.Perm(len(levels))[:size] {
				vars = append(vars, dataset.Var(v))
			}
			checkCounts(t, table, columns, weights, vars)
			checkCounts(t, half, columnsOfTable(half), half.Weights(), vars)
		}
	}
}

func TestRowOrderLeavesNoTrace(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	columns := randomColumns(rng, 40000, 0.05, slices.Repeat([]int{2, 3}, 7)...)
	a := buildTable(t, columns, nil)
	for _, c := range columns {
		slices.Reverse(c.Codes)
	}
	b := buildTable(t, columns, nil)
	if !reflect.DeepEqual(columnsOfTable(a), columnsOfTable(b)) || !slices.Equal(a.Weights(), b.Weights()) {
		t.Error("reversing the rows changed the table")
	}
	if a.Total() != 40000 || a.Distinct() >= 40000 {
		t.Errorf("%d units in %d distinct rows", a.Total(), a.Distinct())
	}
}

func TestNarrowingATable(t *testing.T) {
	const gap = dataset.Missing
	labels := []string{"a", "b"}
	table := buildTable(t, []dataset.Column{
		{Name: "X", Labels: labels, Codes: []dataset.Level{0, 0, 1, gap, 1}},
		{Name: "Y", Labels: labels, Codes: []dataset.Level{0, 1, gap, 1, 1}},
		{Name: "Empty", Codes: []dataset.Level{gap, gap, gap, gap, gap}},
	}, []int64{1, 2, 4, 8, 16})
	for name, c := range map[string]struct {
		table *dataset.Table
		want  []int64
	}{
		"select":         {table.Select(1), []int64{1, 26, 4}},
		"select nothing": {table.Select(), []int64{31}},
		"complete on X":  {table.Complete(0), []int64{1, 2, 16, 4}},
		"complete":       {table.Complete(), nil},
		"where":          {table.Where(1, 1), []int64{2, 16, 8}},
		"twice":          {table.Where(1, 1).Complete(0), []int64{2, 16}},
	} {
		if got := c.table.Weights(); !slices.Equal(got, c.want) {
			t.Errorf("%s: weights %v, want %v", name, got, c.want)
		}
	}
	for v, want := range []int64{8, 4, 31} {
		if got := table.MissingRows(dataset.Var(v)); got != want {
			t.Errorf("MissingRows(%d) = %d, want %d", v, got, want)
		}
	}
}

func TestNewRefusesBadColumns(t *testing.T) {
	good := dataset.Column{Name: "X", Labels: []string{"a", "b"}, Codes: []dataset.Level{0, 1}}
	for want, c := range map[string]struct {
		other   dataset.Column
		weights []int64
	}{
		"two columns are named": {good, nil},
		"has 1 rows":            {dataset.Column{Name: "Y", Labels: good.Labels, Codes: []dataset.Level{0}}, nil},
		"has the code 2":        {dataset.Column{Name: "Y", Labels: good.Labels, Codes: []dataset.Level{0, 2}}, nil},
		"65536 levels":          {dataset.Column{Name: "Y", Labels: make([]string, 1<<16), Codes: good.Codes}, nil},
		"negative count":        {good, []int64{1, -1}},
		"add up to more":        {good, []int64{1, math.MaxInt64}},
	} {
		if _, err := dataset.New([]dataset.Column{good, c.other}, c.weights); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestEntropyKeepsItsDigitsNearZero(t *testing.T) {
	table := buildTable(t, []dataset.Column{{Name: "X", Labels: []string{"a", "b"}, Codes: []dataset.Level{0, 1}}}, []int64{1, 1e12 - 1})
	const p = 1e-12
	want := p * (12*math.Ln10 + 1 - p/2) // the series of -p ln p - (1-p) ln(1-p)
	if got := table.Entropy(0); math.Abs(got/want-1) > 2e-15 {
		t.Errorf("entropy %v, want %v", got, want)
	}
}

func TestCanonicalOrderIgnoresNamesAndPlaces(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for trial := range 200 {
		// Few rows make many columns tie in their counts, and some copy each other.
		columns := randomColumns(rng, 4+trial/4, 0, slices.Repeat([]int{2}, 2+trial%40)...)
		a := buildTable(t, columns, nil)
		rng.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
		for j := range columns {
			columns[j].Name = fmt.Sprint("W", j)
		}
		b := buildTable(t, columns, nil)
		a, b = a.Select(a.CanonicalOrder()...), b.Select(b.CanonicalOrder()...)
		for v := range dataset.Var(a.Width()) {
			if !slices.Equal(a.Codes(v), b.Codes(v)) || !slices.Equal(a.Weights(), b.Weights()) {
				t.Fatalf("trial %d: the tables differ in canonical order", trial)
			}
		}
	}
}

func ExampleTable_Count() {
	table, _ := dataset.New([]dataset.Column{
		{Name: "Offer", Labels: []string{"no", "yes"}, Codes: []dataset.Level{1, 0, 1, 1}},
		{Name: "Renewed", Labels: []string{"no", "yes"}, Codes: []dataset.Level{1, 0, 1, dataset.Missing}},
	}, nil)
	counts := table.Count(0, 1)
	for i, n := range counts.N {
		fmt.Println(counts.Cell(i), n)
	}
	// Output:
	// [0 0] 1
	// [1 1] 2
}
