package discovery_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

func learn(t testing.TB, table *dataset.Table, o discovery.Options) *discovery.Result {
	t.Helper()
	r, err := discovery.Learn(t.Context(), table, citest.New(table, citest.ChiSquared, 0.01), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestLearnFindsTheTruePAGOfAPopulation(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for i := range 150 {
		model := synth.Random(rng, synth.Spec{Observed: 5 + i%3, Hidden: i % 4, Family: synth.Family(i % 2)})
		r := learn(t, model.Population(), discovery.DefaultOptions())
		if r.Class.String() != model.PAG().String() {
			t.Fatalf("%s: got %s, want %s", model.DAG(), r.Class, model.PAG())
		}
		checkEvidence(t, r, model.MAG())
	}
}

func TestLearnGivesALegalPAGAndListsItsRepairs(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	illegal, fciRight, learnRight := 0, 0, 0
	for i := range 120 {
		model := synth.Random(rng, synth.Spec{Observed: 8, Hidden: 2})
		table, o := model.Sample(rng, 10_000), discovery.DefaultOptions()
		o.Refine = i%4 > 0
		plain, _ := discovery.FCI(t.Context(), citest.New(table, citest.ChiSquared, 0.01), o)
		r := learn(t, table, o)
		if err := pag.CheckPAG(r.Class); err != nil {
			t.Fatal(err)
		}
		checkEvidence(t, r, pag.Member(r.Class))
		if !slices.Equal(r.Repairs, discovery.Changes(plain.Graph, r.Graph)) {
			t.Fatalf("from %s to %s, the repairs are listed as %v", plain.Graph, r.Graph, r.Repairs)
		}
		if pag.CheckPAG(plain.Graph) != nil {
			illegal++
		} else if !o.Refine && len(r.Repairs) > 0 {
			t.Fatalf("without refinement, the legal %s became %s", plain.Graph, r.Graph)
		}
		if truth := model.PAG().String(); o.Refine {
			fciRight += count(plain.Graph.String() == truth)
			learnRight += count(r.Graph.String() == truth)
		}
	}
	if illegal < 5 || learnRight < fciRight*3/2 {
		t.Errorf("FCI was illegal %d times and right %d times, and Learn right %d times", illegal, fciRight, learnRight)
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func TestLearnIgnoresColumnOrderAndWorkers(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for range 30 {
		table := synth.Random(rng, synth.Spec{Observed: 12, Hidden: 3}).Sample(rng, 2000)
		var vars []dataset.Var
		var back []pag.Node
		for _, v := range rng.Perm(table.Width()) {
			vars, back = append(vars, dataset.Var(v)), append(back, pag.Node(v))
		}
		one, three := discovery.DefaultOptions(), discovery.DefaultOptions()
		one.Workers, three.Workers = 1, 3
		want, got := learn(t, table, one), learn(t, table.Select(vars...), three)
		if g := got.Graph.Relabel(table.Names(), back); g.String() != want.Graph.String() || got.Tests != want.Tests {
			t.Fatalf("got %s after %d tests, want %s after %d", g, got.Tests, want.Graph, want.Tests)
		}
	}
}

func TestLearnObeysEvenFalseKnowledge(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	conflicts := 0
	for range 100 {
		model := synth.Random(rng, synth.Spec{Observed: 7, Hidden: 1})
		o := discovery.DefaultOptions()
		var err error
		o.Knowledge, err = knowledge.New(model.Names(), knowledge.Statements{
			Tiers:        []pag.Set{pag.SetOf(0, 1), pag.SetOf(2, 3)},
			DirectCauses: []knowledge.Link{{From: 0, To: 4}},
			NotAdjacent:  []knowledge.Link{{From: 5, To: 6}},
		})
		if err != nil {
			t.Fatal(err)
		}
		r := learn(t, model.Sample(rng, 20_000), o)
		if !r.Graph.Is(0, "-->", 4) || r.Graph.Adjacent(5, 6) || len(o.Knowledge.Clashes(r.Graph)) > 0 {
			t.Fatalf("%s goes against the knowledge", r.Graph)
		}
		conflicts += len(r.Conflicts)
	}
	if conflicts < 50 {
		t.Errorf("only %d conflicts were reported", conflicts)
	}
}

// X adds four points to Y in each of 64 strata, which a table of that size does not pay for.
func TestASimpleEffectKeepsItsEdgeInALargeTable(t *testing.T) {
	columns := []dataset.Column{{Name: "X"}, {Name: "Y"}, {Name: "A"}, {Name: "B"}, {Name: "C"}}
	var counts []int64
	for _, cell := range bayesnet.Cells([]int{2, 2, 4, 4, 4}) {
		for j, l := range cell {
			columns[j].Labels, columns[j].Codes = make([]string, 4), append(columns[j].Codes, l)
		}
		yes := int64(10 + 4*cell[0] + 7*cell[2] + 8*cell[3] + 9*cell[4])
		counts = append(counts, []int64{100 - yes, yes}[cell[1]])
	}
	table, err := dataset.New(columns, counts)
	if err != nil {
		t.Fatal(err)
	}
	o := discovery.DefaultOptions()
	if o.Knowledge, err = knowledge.New(table.Names(), knowledge.Statements{Tiers: []pag.Set{pag.SetOf(0, 2, 3, 4), pag.SetOf(1)}}); err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 10 {
		if r := learn(t, table.Sample(rng, 25_000), o); r.Graph.String() != "X o-> Y; A o-> Y; B o-> Y; C o-> Y" {
			t.Errorf("got %s", r.Graph)
		}
	}
}

func TestTrueKnowledgeIsSeldomCalledReversed(t *testing.T) {
	rng := rand.New(rand.NewPCG(19, 19))
	var byFCI, byLearn, backwards int
	for range 100 {
		model := synth.Random(rng, synth.Spec{Observed: 7})
		table, o := model.Sample(rng, 3000), discovery.DefaultOptions()
		order, _ := model.DAG().CausalOrder()
		declare := func() {
			var s knowledge.Statements
			for _, v := range order {
				s.Tiers = append(s.Tiers, pag.SetOf(v))
			}
			for _, e := range model.DAG().Edges() {
				if slices.Index(order, e.From) > slices.Index(order, e.To) {
					e.From, e.To = e.To, e.From
				}
				s.DirectCauses = append(s.DirectCauses, knowledge.Link{From: e.From, To: e.To})
			}
			o.Knowledge, _ = knowledge.New(model.Names(), s)
		}
		reversed := func(r *discovery.Result) int {
			return count(slices.ContainsFunc(r.Conflicts, func(c discovery.Conflict) bool { return c.Kind == discovery.Reversed }))
		}
		declare()
		plain, _ := discovery.FCI(t.Context(), citest.New(table, citest.ChiSquared, 0.01), o)
		byFCI, byLearn = byFCI+reversed(plain), byLearn+reversed(learn(t, table, o))
		slices.Reverse(order)
		declare()
		backwards += reversed(learn(t, model.Sample(rng, 50_000), o))
	}
	if byFCI < 30 || byLearn > 3 || backwards < 75 {
		t.Errorf("true knowledge is called reversed %d times by FCI and %d by Learn, and false knowledge %d times", byFCI, byLearn, backwards)
	}
}

func ExampleLearn() {
	dag, _ := pag.Parse("A --> C; B --> C; C --> D")
	rng := rand.New(rand.NewPCG(1, 1))
	table := synth.OnGraph(rng, dag, pag.Set{}, synth.Spec{}).Sample(rng, 50_000)

	learned, err := discovery.Learn(context.Background(), table, citest.New(table, citest.ChiSquared, 0.01), discovery.DefaultOptions())
	if err != nil {
		panic(err)
	}
	fmt.Println(learned.Graph)
	// Output: A o-> C; B o-> C; C --> D
}

func BenchmarkLearn(b *testing.B) {
	rng := rand.New(rand.NewPCG(8, 8))
	table := synth.Random(rng, synth.Spec{Observed: 100, Hidden: 10}).Sample(rng, 100_000)
	for _, workers := range []int{1, 2} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			o := discovery.DefaultOptions()
			o.Workers = workers
			for b.Loop() {
				b.ReportMetric(float64(learn(b, table, o).Tests), "tests")
			}
		})
	}
}

// BenchmarkKnowledge forbids 40,000 of the direct causes among 300 columns, all truly.
func BenchmarkKnowledge(b *testing.B) {
	rng := rand.New(rand.NewPCG(9, 9))
	model := synth.Random(rng, synth.Spec{Observed: 300})
	table, dag := model.Sample(rng, 20_000), model.DAG()
	var s knowledge.Statements
	for _, i := range rng.Perm(300 * 300) {
		if from, to := pag.Node(i/300), pag.Node(i%300); from != to && !dag.Is(from, "-->", to) && len(s.NotDirectCauses) < 40_000 {
			s.NotDirectCauses = append(s.NotDirectCauses, knowledge.Link{From: from, To: to})
		}
	}
	known, err := knowledge.New(model.Names(), s)
	if err != nil {
		b.Fatal(err)
	}
	for _, k := range []*knowledge.Knowledge{nil, known} {
		b.Run(fmt.Sprint("known=", k != nil), func(b *testing.B) {
			o := discovery.DefaultOptions()
			o.Knowledge = k
			for b.Loop() {
				b.ReportMetric(float64(learn(b, table, o).Tests), "tests")
			}
		})
	}
}
