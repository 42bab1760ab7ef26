package citest_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

var statistics = []citest.Statistic{citest.ChiSquared, citest.GSquared}

func build(t testing.TB, columns []dataset.Column, weights []int64) *dataset.Table {
	t.Helper()
	table, err := dataset.New(columns, weights)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func randomDAG(rng *rand.Rand, size int, degree float64) *pag.Graph {
	names := make([]string, size)
	for i := range names {
		names[i] = fmt.Sprint("V", i)
	}
	g := pag.New(names)
	for b := range g.Nodes() {
		for a := range b {
			if rng.Float64() < degree/float64(size-1) {
				g.Add(a, "-->", b)
			}
		}
	}
	return g
}

// population returns 1e15 units of binary variables with random tables on the DAG.
func population(t testing.TB, rng *rand.Rand, g *pag.Graph) *dataset.Table {
	var columns []dataset.Column
	mass := slices.Repeat([]float64{1e15}, 1<<g.Len())
	for n := range g.Nodes() {
		parents, chance := 0, make([]float64, len(mass))
		for p := range g.Parents(n).All() {
			parents |= 1 << p
		}
		c := dataset.Column{Name: g.Name(n), Labels: []string{"0", "1"}}
		for row := range mass {
			chance[row] = 0.1 + 0.8*rng.Float64()
			p := chance[row&parents]
			c.Codes = append(c.Codes, dataset.Level(row>>n&1))
			mass[row] *= []float64{p, 1 - p}[row>>n&1]
		}
		columns = append(columns, c)
	}
	weights := make([]int64, len(mass))
	for i, m := range mass {
		weights[i] = int64(math.Round(m))
	}
	return build(t, columns, weights)
}

func question(rng *rand.Rand, size, most int) (x, y pag.Node, given []pag.Node) {
	for _, n := range rng.Perm(size)[:2+rng.IntN(most+1)] {
		given = append(given, pag.Node(n))
	}
	return given[0], given[1], given[2:]
}

// conform checks the contract of Test from several goroutines, and the verdicts if separated is set.
func conform(t *testing.T, test citest.Test, separated func(x, y pag.Node, given []pag.Node) bool) {
	size := len(test.Names())
	if order := test.Order(); len(order) != size || pag.SetOf(order...).Len() != size {
		t.Fatalf("Order() = %v for %d nodes", order, size)
	}
	var wg sync.WaitGroup
	for worker := range uint64(3) {
		wg.Go(func() {
			rng := rand.New(rand.NewPCG(worker, 1))
			for range 150 {
				x, y, given := question(rng, size, 4)
				asked := slices.Clone(given)
				r := test.Test(x, y, given)
				if !slices.Equal(asked, given) {
					t.Errorf("the test changed its set from %v to %v", asked, given)
				}
				slices.Reverse(given)
				if again := test.Test(y, x, given); again != r || !(r.P >= 0 && r.P <= 1 && r.Statistic >= 0) {
					t.Errorf("%v, %v given %v: %+v, and reversed %+v", x, y, given, r, again)
				}
				if separated != nil && (r.Verdict == citest.Independent) != separated(x, y, given) {
					t.Errorf("%v, %v given %v: %+v is not what the graph says", x, y, given, r)
				}
			}
		})
	}
	wg.Wait()
}

func TestConformance(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		g := randomDAG(rng, 7, 2)
		separated := func(x, y pag.Node, given []pag.Node) bool {
			return g.Separated(pag.SetOf(x), pag.SetOf(y), pag.SetOf(given...))
		}
		t.Run("oracle", func(t *testing.T) { conform(t, citest.NewOracle(g, pag.Set{}, pag.Set{}), separated) })
		table := population(t, rng, g)
		for _, s := range statistics {
			t.Run(string(s), func(t *testing.T) {
				conform(t, citest.New(table, s, 0.01), separated)
				conform(t, citest.New(table.Sample(rng, 60), s, 0.01), nil)
			})
		}
	}
}

func TestOracleWithHiddenAndSelectionNodes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, size := range []int{10, 10, 12, 12, 20, 130, 600} {
		g := randomDAG(rng, size, 2.5)
		hidden, selection := pag.SetOf(0, 2), pag.SetOf(pag.Node(3+rng.IntN(size-3)))
		observed := g.All().Minus(hidden).Minus(selection).Nodes()
		separated := func(x, y pag.Node, given []pag.Node) bool {
			z := selection
			for _, n := range given {
				z = z.With(observed[n])
			}
			return g.Separated(pag.SetOf(observed[x]), pag.SetOf(observed[y]), z)
		}
		conform(t, citest.NewOracle(g, hidden, selection), separated)
		if size <= 20 {
			conform(t, citest.NewOracle(pag.Project(g, hidden, selection), pag.Set{}, pag.Set{}), separated)
		}
	}
}

// crosstab builds X, Y and Z from counts indexed by [z][x][y].
func crosstab(t *testing.T, counts ...[][]int64) *dataset.Table {
	columns := []dataset.Column{{Name: "X"}, {Name: "Y"}, {Name: "Z"}}
	var weights []int64
	for z, stratum := range counts {
		for x, row := range stratum {
			for y, n := range row {
				for j, l := range []int{x, y, z} {
					columns[j].Labels, columns[j].Codes = make([]string, 9), append(columns[j].Codes, dataset.Level(l))
				}
				weights = append(weights, n)
			}
		}
	}
	return build(t, columns, weights)
}

func TestPlainMatchesTheFormulas(t *testing.T) {
	// Expectations are 15 throughout the first stratum and 4 in the second. The third has one row.
	table := crosstab(t, [][]int64{{20, 10}, {10, 20}}, [][]int64{{8, 0, 0}, {0, 0, 8}}, [][]int64{{3, 4, 5}})
	for s, want := range map[citest.Statistic]float64{
		citest.ChiSquared: 4*25.0/15 + 16,
		citest.GSquared:   80*math.Log(20.0/15) + 40*math.Log(10.0/15) + 32*math.Ln2,
	} {
		r := citest.Plain(table, s, 0, 1, z)
		if math.Abs(r.Statistic-want) > 1e-12 || r.DF != 2 || math.Abs(r.P/math.Exp(-want/2)-1) > 1e-10 {
			t.Errorf("%s: %+v, want %v on 2 df", s, r, want)
		}
	}
}

// TestPooledComponentMatchesMantelHaenszel compares with the formula for 2×2 strata, Σ(o - e) squared over Σ variance.
func TestPooledComponentMatchesMantelHaenszel(t *testing.T) {
	strata := [][][]int64{{{5100, 4900}, {4900, 5100}}, {{2050, 5950}, {2950, 9050}}, {{710, 290}, {690, 310}}}
	var excess, variance float64
	for _, s := range strata {
		a, b, c, d := float64(s[0][0]), float64(s[0][1]), float64(s[1][0]), float64(s[1][1])
		n := a + b + c + d
		excess += a - (a+b)*(a+c)/n
		variance += (a + b) * (c + d) * (a + c) * (b + d) / (n * n * (n - 1))
	}
	r, want := citest.New(crosstab(t, strata...), citest.ChiSquared, 0.01).Test(0, 1, z), excess*excess/variance
	if r.Component != citest.Pooled || r.DF != 1 || r.Statistic > want || r.Statistic < 0.99*want {
		t.Errorf("got %+v, want a pooled statistic just under %v", r, want)
	}
}

// In k copies of one table, the statistic of general association is k (n-1)/n times the table's Pearson χ².
func TestGeneralAssociationOfEqualStrataIsPearsons(t *testing.T) {
	one := [][]int64{{10100, 19800, 30100}, {19900, 40300, 59800}, {5050, 9900, 15050}, {7000, 14000, 21000}}
	r := citest.New(crosstab(t, one, one, one), citest.ChiSquared, 0.01).Test(0, 1, z)
	want := 3 * citest.Plain(crosstab(t, one), citest.ChiSquared, 0, 1, z).Statistic
	if r.Component != citest.Pooled || r.DF != 6 || math.Abs(r.Statistic/want-1) > 0.01 {
		t.Errorf("got %+v, want a pooled statistic of about %v on 6 df", r, want)
	}
}

// TestCorrectedStatisticHasMeanDF averages over every 2×2 table with given margins.
func TestCorrectedStatisticHasMeanDF(t *testing.T) {
	choose := func(n, k int64) float64 {
		ways := 1.0
		for i := range k {
			ways *= float64(n-i) / float64(i+1)
		}
		return ways
	}
	// A second stratum far from independence keeps the sum away from its floor of 0.
	offset := [][]int64{{90, 10}, {10, 90}}
	base := citest.New(crosstab(t, offset), citest.GSquared, 0.01).Test(0, 1, z).Statistic
	for _, m := range [][3]int64{{1, 1, 3}, {2, 2, 4}, {3, 40, 1000}, {10, 10, 20}, {6, 95, 100}, {30, 70, 400}, {150, 200, 400}} {
		r, c, n := m[0], m[1], m[2]
		var mean float64
		for o := max(0, r+c-n); o <= min(r, c); o++ {
			table := crosstab(t, offset, [][]int64{{o, r - o}, {c - o, n - r - c + o}})
			mean += choose(c, o) * choose(n-c, r-o) / choose(n, r) * (citest.New(table, citest.GSquared, 0.01).Test(0, 1, z).Statistic - base)
		}
		if math.Abs(mean-1) > 0.01 {
			t.Errorf("margins %v: mean %v", m, mean)
		}
	}
}

func TestVerdictsOnThinTables(t *testing.T) {
	tiny := [][]int64{{1, 1}, {0, 1}}
	for name, c := range map[string]struct {
		counts [][][]int64
		want   citest.Verdict
	}{
		"no rows":                   {[][][]int64{{{0}}}, citest.Untestable},
		"copies of Z":               {[][][]int64{{{50}}, {{}, {0, 50}}}, citest.Untestable},
		"only tiny strata":          {[][][]int64{tiny, tiny, {{900, 100}}}, citest.Untestable},
		"tiny strata beside a full": {[][][]int64{tiny, tiny, tiny, {{90, 10}, {91, 9}}}, citest.Independent},
		"one coincidence":           {[][][]int64{{{9999, 0}, {0, 1}}}, citest.Independent},
		"five coincidences":         {[][][]int64{{{9999, 0}, {0, 5}}}, citest.Dependent},
	} {
		for _, s := range statistics {
			if r := citest.New(crosstab(t, c.counts...), s, 0.99e-4).Test(0, 1, z); r.Verdict != c.want {
				t.Errorf("%s, %s: %+v, want %v", name, s, r, c.want)
			}
		}
	}
}

func BenchmarkTest(b *testing.B) {
	rng := rand.New(rand.NewPCG(5, 6))
	table := population(b, rng, randomDAG(rng, 16, 3)).Sample(rng, 100_000)
	for name, test := range map[string]citest.Test{
		"chi2":   citest.New(table, citest.ChiSquared, 0.01),
		"oracle": citest.NewOracle(randomDAG(rng, 130, 3), pag.Set{}, pag.Set{}),
	} {
		for _, depth := range []int{0, 2, 6} {
			b.Run(fmt.Sprintf("%s/depth=%d", name, depth), func(b *testing.B) {
				b.ReportAllocs()
				nodes := test.Order()
				for i := 0; b.Loop(); i++ {
					asked := nodes[i%(len(nodes)-depth-1):]
					test.Test(asked[0], asked[1], asked[2:2+depth])
				}
			})
		}
	}
}

func Example() {
	// Season drives both the offer and the sale, which are otherwise unrelated.
	labels := []string{"no", "yes"}
	table, _ := dataset.New([]dataset.Column{
		{Name: "Offer", Labels: labels, Codes: []dataset.Level{0, 0, 1, 1, 0, 0, 1, 1}},
		{Name: "Sale", Labels: labels, Codes: []dataset.Level{0, 1, 0, 1, 0, 1, 0, 1}},
		{Name: "Winter", Labels: labels, Codes: []dataset.Level{0, 0, 0, 0, 1, 1, 1, 1}},
	}, []int64{320, 80, 80, 20, 20, 80, 80, 320})
	test := citest.New(table, citest.ChiSquared, 0.01)
	fmt.Println(test.Test(0, 1, nil).Verdict)
	fmt.Println(test.Test(0, 1, []pag.Node{2}).Verdict)
	// Output:
	// dependent
	// independent
}
