package identify_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

var models = flag.Uint64("models", 2000, "how many random models each property is tested on")

// world is a random model, with what it takes to evaluate formulas on it by brute force.
type world struct {
	synth.Model
	p       *pag.Graph
	margins map[pag.Set]bayesnet.Distribution
}

func randomWorld(rng *rand.Rand) *world {
	return newWorld(synth.Random(rng, synth.Spec{
		Observed: 4 + rng.IntN(6), Hidden: rng.IntN(5), Degree: 1.5 + 1.5*rng.Float64(),
		Levels: []int{2}, Family: synth.Dirichlet,
	}))
}

func newWorld(m synth.Model) *world { return &world{m, m.PAG(), map[pag.Set]bayesnet.Distribution{}} }

// randomQuery favours a first treatment that causes the first outcome.
func (w *world) randomQuery(rng *rand.Rand) identify.Query {
	order := rng.Perm(w.p.Len())
	for try := 0; try < 5 && !w.p.Ancestors(pag.SetOf(pag.Node(order[0]))).Has(pag.Node(order[1])); try++ {
		order = rng.Perm(w.p.Len())
	}
	take := func(n int) (s pag.Set) {
		for ; n > 0 && len(order) > 0; n, order = n-1, order[1:] {
			s = s.With(pag.Node(order[0]))
		}
		return s
	}
	y, x := take(1), take(1)
	return identify.Query{Outcome: y.Union(take(rng.IntN(3) / 2)), Do: x.Union(take(rng.IntN(3) * rng.IntN(2))), Given: take(rng.IntN(4))}
}

func pick(levels []dataset.Level, s pag.Set) (picked []dataset.Level) {
	for n := range s.All() {
		picked = append(picked, levels[n])
	}
	return picked
}

// each calls visit with levels set to every combination for the nodes of s.
func (w *world) each(s pag.Set, levels []dataset.Level, visit func([]dataset.Level)) {
	levels = slices.Clone(levels)
	nodes := s.Nodes()
	var sizes []int
	for _, n := range nodes {
		sizes = append(sizes, len(w.Net.Labels(n)))
	}
	for _, cell := range bayesnet.Cells(sizes) {
		for i, n := range nodes {
			levels[n] = cell[i]
		}
		visit(levels)
	}
}

func (w *world) probability(s pag.Set, levels []dataset.Level) float64 {
	if s.Empty() {
		return 1
	}
	if _, known := w.margins[s]; !known {
		w.margins[s] = w.Joint(s)
	}
	return w.margins[s].At(pick(levels, s)...)
}

func (w *world) value(f formula.Formula, levels []dataset.Level) (value float64) {
	switch f := f.(type) {
	case formula.Prob:
		value = w.probability(f.Of.Union(f.Given), levels) / w.probability(f.Given, levels)
	case formula.Product:
		value = 1
		for _, factor := range f {
			value *= w.value(factor, levels)
		}
	case formula.Quotient:
		value = w.value(f.Numerator, levels) / w.value(f.Denominator, levels)
	case formula.Sum:
		w.each(f.Over, levels, func(inner []dataset.Level) { value += w.value(f.Body, inner) })
	}
	return value
}

func (w *world) describe(q identify.Query) string {
	names := w.Names()
	return fmt.Sprintf("P(%v | do(%v), %v) in %v", q.Outcome.Names(names), q.Do.Names(names), q.Given.Names(names), w.DAG())
}

// judge fails the test unless the answer is the exact effect, or has an obstruction.
func (w *world) judge(t *testing.T, q identify.Query, a identify.Answer, k *knowledge.Knowledge) {
	t.Helper()
	if a.Formula == nil {
		if a.Obstruction == nil || a.Obstruction.Nodes.Len() < 2 {
			t.Fatalf("%s: obstruction %+v", w.describe(q), a.Obstruction)
		}
		return
	}
	sets := a.Adjustments
	if safe, ok := a.Safe(); ok {
		if safe.Meets(w.DAG().Descendants(q.Do)) {
			t.Fatalf("%s: the safe set %v holds an effect", w.describe(q), safe.Names(w.Names()))
		}
		sets = append(slices.Clip(sets), safe)
	}
	formulas := []formula.Formula{a.Formula}
	for _, set := range slices.Compact(sets) {
		if set.Meets(q.Variables()) {
			t.Fatalf("%s: the adjustment set %v meets the query", w.describe(q), set.Names(w.Names()))
		}
		formulas = append(formulas, identify.AdjustmentFormula(q, set))
	}
	if !formula.Free(a.Formula).SubsetOf(q.Variables()) {
		t.Fatalf("%s: %s has a free variable outside the query", w.describe(q), formula.Text(a.Formula, w.Names()))
	}
	effect := w.Effect(q.Do, q.Outcome, q.Given)
	w.each(q.Variables(), make([]dataset.Level, w.p.Len()), func(levels []dataset.Level) {
		want := effect.At(pick(levels, q.Do), pick(levels, q.Given), pick(levels, q.Outcome))
		for _, f := range formulas {
			if got := w.value(f, levels); !(math.Abs(got-want) < 1e-9) {
				t.Fatalf("%s, knowing %s: by %s, %s = %v, want %v", w.describe(q), describe(k, w.Names()), a.Basis, formula.Text(f, w.Names()), got, want)
			}
		}
	})
}

func describe(k *knowledge.Knowledge, names []string) string {
	s := k.Statements()
	text := fmt.Sprintf("not causes %v, not direct %v, direct %v, apart %v", s.NotCauses, s.NotDirectCauses, s.DirectCauses, s.NotAdjacent)
	for _, tier := range s.Tiers {
		text += fmt.Sprint(", tier ", tier.Names(names))
	}
	for _, a := range s.Assignments {
		text += fmt.Sprint(", ", names[a.Variable], " from ", a.DependsOn.Names(names))
	}
	return text
}

// trueKnowledge draws statements of every kind that hold in the world.
func (w *world) trueKnowledge(rng *rand.Rand) knowledge.Statements {
	var s knowledge.Statements
	dag := w.DAG()
	share := func() float64 { return []float64{0, 0, 0.15, 0.5, 1}[rng.IntN(5)] }
	tiered, assigned, notCauses, notDirect, direct, apart := share(), share(), share()/2, share(), share(), share()
	order, _ := dag.CausalOrder()
	var earlier pag.Set
	for _, b := range slices.DeleteFunc(order, w.Hidden.Has) {
		if rng.Float64() < tiered {
			if s.Tiers == nil || rng.IntN(3) > 0 {
				s.Tiers = append(s.Tiers, pag.Set{})
			}
			s.Tiers[len(s.Tiers)-1] = s.Tiers[len(s.Tiers)-1].With(b)
		}
		if inputs := dag.Parents(b); !inputs.Meets(w.Hidden) && rng.Float64() < assigned {
			// An assignment may list an input that it makes no use of.
			if !earlier.Empty() && rng.IntN(4) == 0 {
				inputs = inputs.With(earlier.Nodes()[rng.IntN(earlier.Len())])
			}
			s.Assignments = append(s.Assignments, knowledge.Assignment{Variable: b, DependsOn: inputs})
		}
		earlier = earlier.With(b)
		causes := dag.Ancestors(pag.SetOf(b))
		for a := range w.Observed().Without(b).All() {
			declare := func(list *[]knowledge.Link, holds bool, share float64) {
				if holds && rng.Float64() < share {
					*list = append(*list, knowledge.Link{From: a, To: b})
				}
			}
			declare(&s.NotCauses, !causes.Has(a) && !slices.ContainsFunc(s.Assignments, func(x knowledge.Assignment) bool { return x.Variable == b && x.DependsOn.Has(a) }), notCauses)
			declare(&s.NotDirectCauses, !dag.Is(a, "-->", b), notDirect)
			declare(&s.DirectCauses, dag.Is(a, "-->", b), direct)
			declare(&s.NotAdjacent, !w.p.Adjacent(a, b), apart)
		}
	}
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFormulasGiveExactEffects(t *testing.T) {
	found := 0
	for seed := range *models {
		rng := rand.New(rand.NewPCG(seed, 1))
		w := randomWorld(rng)
		class := must(identify.NewClass(w.p, nil))
		for i := range 12 {
			q := w.randomQuery(rng)
			a := must(class.Identify(q))
			if a.Formula != nil && !a.NoEffect {
				found++
			}
			// Most random queries have no effect, and a few of those are enough.
			if !a.NoEffect || i == 0 {
				w.judge(t, q, a, nil)
			}
		}
	}
	if t.Log(found); found < 500 {
		t.Errorf("only %d formulas depend on their treatment, too few to show anything", found)
	}
}

func TestTrueKnowledgeSpoilsNoAnswerAndLosesNone(t *testing.T) {
	gained := map[identify.Basis]int{}
	for seed := range *models {
		rng := rand.New(rand.NewPCG(seed, 2))
		w := randomWorld(rng)
		k := must(knowledge.New(w.Names(), w.trueKnowledge(rng)))
		plain, informed := must(identify.NewClass(w.p, nil)), must(identify.NewClass(w.p, k))
		mag := w.MAG()
		for _, pair := range informed.Graph().Differences(mag) {
			for _, end := range [][2]pag.Node{{pair.A, pair.B}, {pair.B, pair.A}} {
				if mark := informed.Graph().Mark(end[0], end[1]); mark != pag.Circle && mark != mag.Mark(end[0], end[1]) {
					t.Fatalf("%v, knowing %s: the marked graph has %s", w.DAG(), describe(k, w.Names()), informed.Graph().Describe(pair.A, pair.B))
				}
			}
		}
		for range 3 {
			q := w.randomQuery(rng)
			before, after := must(plain.Identify(q)), must(informed.Identify(q))
			if after.Basis != identify.ByGraph {
				w.judge(t, q, after, k)
			}
			switch {
			case after.Formula == nil && before.Formula != nil:
				t.Fatalf("%s: knowing %s loses the answer", w.describe(q), describe(k, w.Names()))
			case after.Formula == nil && after.Obstruction.Code == identify.Contradiction:
				t.Fatalf("%s: %s is true, yet: %s", w.describe(q), describe(k, w.Names()), after.Obstruction.Message)
			case before.Formula == nil:
				gained[after.Basis]++
			}
			if effects := w.DAG().Descendants(q.Do).Minus(q.Do); !effects.SubsetOf(informed.Affected(q.Do)) || !effects.SubsetOf(plain.Affected(q.Do)) {
				t.Fatalf("%s, knowing %s: Affected misses an effect", w.describe(q), describe(k, w.Names()))
			}
		}
	}
	t.Log(gained)
	for _, basis := range []identify.Basis{identify.ByAssignment, identify.ByNotCause, identify.ByGraphAndKnowledge} {
		if gained[basis] < 100 {
			t.Errorf("only %d answers were gained by %s", gained[basis], basis)
		}
	}
}
