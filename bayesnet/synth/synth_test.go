package synth

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func TestRandomGraphs(t *testing.T) {
	for family, mostEffects := range map[Family]int{Logistic: 2, Dirichlet: 2, Weak: 3} {
		const models, observed = 300, 8
		rng := seeded()
		var edges, forward, most int
		for range models {
			m := Random(rng, Spec{Observed: observed, Hidden: 2, Degree: 2, Family: family})
			if m.Hidden != pag.SetOf(8, 9) || !slices.Equal(m.PAG().Names(), m.Names()) {
				t.Fatalf("family %d: the observed nodes do not come first", family)
			}
			most = max(most, len(m.DAG().Neighbours(8)))
			for _, e := range m.DAG().Edges() {
				if !m.Hidden.Has(e.From) {
					edges++
				}
				if e.From < e.To {
					forward++
				}
			}
		}
		degree, share := 2*float64(edges)/models/observed, float64(forward)/float64(edges)
		if math.Abs(degree-2) > 0.1 || math.Abs(share-0.5) > 0.05 || most != mostEffects {
			t.Errorf("family %d: degree %.2f, %.2f of edges go to a higher node, a hidden cause has %d effects", family, degree, share, most)
		}
	}
}

func TestLogisticStrength(t *testing.T) {
	// Between binary variables the log odds ratio is four times the slope.
	rng, dag := seeded(), must(pag.Parse("A --> B"))
	var sum float64
	for range 1000 {
		p := OnGraph(rng, dag, pag.Set{}, Spec{Levels: []int{2}}).Joint(dag.All()).P
		sum += math.Abs(math.Log(p[0]*p[3]/p[1]/p[2])) / 4
	}
	if mean := sum / 1000; math.Abs(mean-0.5) > 0.015 {
		t.Errorf("the mean slope is %v, want 0.5", mean)
	}
}

func TestHideKeepsTheDistribution(t *testing.T) {
	whole := Random(seeded(), Spec{Observed: 6, Degree: 3})
	m := Hide(whole.Net, pag.SetOf(0, 3))
	if got := m.Net.Names(); !slices.Equal(got, []string{"V1", "V2", "V4", "V5", "V0", "V3"}) {
		t.Fatalf("the nodes are %v", got)
	}
	want, population := whole.Joint(pag.SetOf(1, 2, 4, 5)), m.Population()
	counts := population.Count(0, 1, 2, 3)
	if population.Total() != 1e12 || len(counts.N) != len(want.P) {
		t.Fatalf("the population has %d rows in %d cells", population.Total(), len(counts.N))
	}
	for i, n := range counts.N {
		if math.Abs(float64(n)/1e12-want.P[i]) > 1e-10 {
			t.Errorf("cell %d has %d rows, want the share %v", i, n, want.P[i])
		}
	}
}

func TestEffect(t *testing.T) {
	rng := seeded()
	for range 100 {
		m := Random(rng, Spec{Observed: 5, Hidden: 2, Levels: []int{2}, Family: Dirichlet})
		effect := m.Effect(pag.SetOf(1, 4), pag.SetOf(0, 3), pag.SetOf(2))
		for _, l := range bayesnet.Cells([]int{2, 2, 2, 2, 2}) {
			q := bayesnet.Query{Outcome: pag.SetOf(0, 3), Do: bayesnet.Assignment{1: l[0], 4: l[1]}, Given: bayesnet.Assignment{2: l[2]}}
			if got, want := effect.At(l[:2], l[2:3], l[3:]), must(m.Net.Infer(q)).At(l[3:]...); !(math.Abs(got-want) < 1e-12) {
				t.Fatalf("at %v the effect is %v, want %v", l, got, want)
			}
		}
	}
}

// Pearson's statistic, summed over samples, shows too little noise as well as bias.
func TestSamplesAreMultinomial(t *testing.T) {
	rng := seeded()
	m := Random(rng, Spec{Observed: 4, Hidden: 1, Levels: []int{3}})
	joint := m.Joint(m.Observed())
	for _, rows := range []int{150, 200, 200_000, 1e9} {
		const samples = 300
		var statistic float64
		for range samples {
			table := m.Sample(rng, rows)
			if table.Total() != int64(rows) {
				t.Fatalf("got %d rows, want %d", table.Total(), rows)
			}
			counts := table.Count([]dataset.Var{0, 1, 2, 3}...)
			for i, n := range counts.N {
				statistic += float64(n) * float64(n) / (float64(rows) * joint.At(counts.Cells[4*i:][:4]...))
			}
			statistic -= float64(rows)
		}
		if p := (distuv.ChiSquared{K: float64(samples * (len(joint.P) - 1))}).Survival(statistic); p < 1e-4 || p > 1-1e-4 {
			t.Errorf("%d rows: p = %v", rows, p)
		}
	}
}

func BenchmarkSample(b *testing.B) {
	rng := seeded()
	for b.Loop() {
		Random(rng, Spec{Observed: 8, Hidden: 2}).Sample(rng, 200_000)
	}
}
