package discovery_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

func TestTheBudgetCapsEveryPhase(t *testing.T) {
	rng := rand.New(rand.NewPCG(13, 13))
	model := synth.Random(rng, synth.Spec{Observed: 30, Hidden: 3})
	table := model.Sample(rng, 5000)
	whole := learn(t, table, discovery.DefaultOptions())
	if len(whole.Unfinished) > 0 {
		t.Fatalf("the automatic budget leaves %d pairs unfinished", len(whole.Unfinished))
	}
	for budget := int64(1); ; budget *= 3 {
		one, three := discovery.DefaultOptions(), discovery.DefaultOptions()
		one.Budget, one.Workers, three.Budget, three.Workers = budget, 1, budget, 3
		r, again := learn(t, table, one), learn(t, table, three)
		if r.Tests > budget || pag.CheckPAG(r.Class) != nil {
			t.Fatalf("a budget of %d gives %s after %d tests", budget, r.Class, r.Tests)
		}
		if r.Graph.String() != again.Graph.String() || r.Tests != again.Tests || !slices.Equal(r.Unfinished, again.Unfinished) {
			t.Fatalf("a budget of %d runs out elsewhere on three workers", budget)
		}
		if len(r.Unfinished) == 0 {
			if r.Graph.String() != whole.Graph.String() {
				t.Errorf("a budget of %d leaves nothing unfinished, but gives %s for %s", budget, r.Graph, whole.Graph)
			}
			return
		}
	}
}

// A table of 2⁶¹ cells must neither be searched through nor drown the score of the edge beside it.
func TestManyDeclaredCausesAreCheap(t *testing.T) {
	rng := rand.New(rand.NewPCG(14, 14))
	columns := make([]dataset.Column, 62)
	var causes pag.Set
	for j := range columns {
		columns[j], causes = dataset.Column{Name: fmt.Sprint("V", j), Labels: []string{"0", "1"}}, causes.With(pag.Node(j))
	}
	for range 5000 {
		sum := 0
		for j := range columns[2:] {
			l := rng.IntN(2)
			sum, columns[j+2].Codes = sum+l, append(columns[j+2].Codes, dataset.Level(l))
		}
		x := count(sum+rng.IntN(9) > 34)
		columns[0].Codes, columns[1].Codes = append(columns[0].Codes, dataset.Level(x)), append(columns[1].Codes, dataset.Level(count(rng.IntN(3) <= x)))
	}
	table, _ := dataset.New(columns, nil)
	o := discovery.DefaultOptions()
	o.Knowledge, _ = knowledge.New(table.Names(), knowledge.Statements{Assignments: []knowledge.Assignment{{Variable: 0, DependsOn: causes.Without(0, 1)}}})
	if r := learn(t, table, o); !r.Graph.Is(0, "-->", 1) || len(r.Unfinished) > 0 || r.Tests > 100_000 {
		t.Errorf("%s after %d tests, with %d pairs unfinished", r.Graph.Describe(0, 1), r.Tests, len(r.Unfinished))
	}
}

func TestTooManyVariablesAreRefused(t *testing.T) {
	oracle := citest.NewOracle(pag.New(make([]string, discovery.MaxVariables+1)), pag.Set{}, pag.Set{})
	_, err := discovery.FCI(t.Context(), oracle, discovery.DefaultOptions())
	if wide := (*discovery.TooWideError)(nil); !errors.As(err, &wide) {
		t.Errorf("got %v", err)
	}
}

// items returns columns that each depend on one hidden trait, so that no set separates any two.
func items(rng *rand.Rand, count, rows int) *dataset.Table {
	text := "L"
	for i := range count {
		text += fmt.Sprintf("; L --> V%d", i)
	}
	dag, _ := pag.Parse(text)
	return synth.OnGraph(rng, dag, pag.SetOf(0), synth.Spec{}).Sample(rng, rows)
}

func TestADenseTableTakesFewTestsAndReportsEveryPhase(t *testing.T) {
	o, reported := discovery.DefaultOptions(), map[discovery.Phase]bool{}
	o.Progress = func(p discovery.Progress) { reported[p.Phase] = true }
	// All subsets of the other 16 would be 10 million tests.
	r := learn(t, items(rand.New(rand.NewPCG(16, 16)), 18, 20_000), o)
	if r.Tests > 30_000 || len(r.Unfinished) > 0 || len(r.Graph.Edges()) < 30 {
		t.Errorf("%d edges after %d tests, with %d pairs unfinished", len(r.Graph.Edges()), r.Tests, len(r.Unfinished))
	}
	for _, phase := range []discovery.Phase{discovery.Skeleton, discovery.PossibleDSep, discovery.Colliders, discovery.Repair, discovery.Refinement} {
		if !reported[phase] {
			t.Errorf("there was no progress in the phase %s", phase)
		}
	}
}

func TestCheckFitKeepsNearAndWithinItsBudget(t *testing.T) {
	dag, _ := pag.Parse("A --> B; B --> C; C --> D; D --> E; F")
	rng := rand.New(rand.NewPCG(17, 17))
	test := citest.New(synth.OnGraph(rng, dag, pag.Set{}, synth.Spec{}).Sample(rng, 20_000), citest.ChiSquared, 0.01)
	wrong := dag.Clone()
	wrong.Remove(0, 1)
	for _, c := range []struct {
		discovery.FitOptions
		violated   bool
		unfinished bool
	}{{discovery.FitOptions{}, true, false}, {discovery.FitOptions{Near: pag.SetOf(5)}, false, false}, {discovery.FitOptions{Near: pag.SetOf(5), Budget: 1}, false, true}} {
		c.Level = 0.001
		fit, err := discovery.CheckFit(t.Context(), wrong, test, c.FitOptions)
		if err != nil || len(fit.Violations) > 0 != c.violated || fit.Unfinished.Empty() == c.unfinished {
			t.Errorf("%+v: got %+v, error %v", c.FitOptions, fit, err)
		}
	}
}

func BenchmarkDense(b *testing.B) {
	table := items(rand.New(rand.NewPCG(16, 16)), 40, 20_000)
	for b.Loop() {
		b.ReportMetric(float64(learn(b, table, discovery.DefaultOptions()).Tests), "tests")
	}
}
