package identify_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
)

func drawn(edges string) (*identify.Diagram, *pag.Graph) {
	names, d, err := must(graphfile.ParseDiagram(strings.Split(edges, ";"))).Diagram()
	return must(identify.NewDiagram(names, must(d, err))), pag.New(names)
}

func (w *world) diagram() *identify.Diagram {
	return must(identify.NewDiagram(w.Names(), pag.LatentProjection(w.DAG(), w.Hidden)))
}

func TestTextbookDiagrams(t *testing.T) {
	for _, c := range []struct{ name, edges, given, want string }{
		{"back door", "Z -> X -> Y; Z -> Y", "", "Σ_{z} P(y | z, x) P(z)"},
		{"front door", "X -> M -> Y; X <-> Y", "", "Σ_{m} P(m | x) Σ_{x'} P(y | x', m) P(x')"},
		{"front door beside an instrument", "Z -> X -> M -> Y; X <-> Y", "", "Σ_{m} P(m | x) Σ_{x'} P(y | x', m) P(x')"},
		{"napkin", "W -> Z -> X -> Y; W <-> X; W <-> Y", "", "Σ_{z} P(z | x) "},
		{"bow", "X -> Y; X <-> Y", "", "X causes Y and a hidden cause drives both"},
		{"confounded mediator", "X -> M -> Y; X <-> Y <-> M", "", "along X <-> Y <-> M"},
		{"a condition that spoils it", "X -> Z <- Y; X <-> Z", "Z", "the query conditions on Z"},
		{"a condition that mends it", "X -> Z -> Y; X <-> Z", "Z", "P(y | z)"},
	} {
		d, g := drawn(c.edges)
		answer := must(d.Identify(query(g, "X", "Y", c.given)))
		var got string
		if answer.Formula != nil {
			got = formula.Text(answer.Formula, g.Names())
		} else {
			got = answer.Obstruction.Message
		}
		if !strings.Contains(got, c.want) || len(answer.Steps) == 0 {
			t.Errorf("%s: got %s in %d steps, want %s", c.name, got, len(answer.Steps), c.want)
		}
	}
}

// cut returns the world's DAG without the edges into some nodes and out of others.
func (w *world) cut(into, outOf pag.Set) *pag.Graph {
	g := w.DAG().Clone()
	for _, e := range g.Edges() {
		if into.Has(e.To) || outOf.Has(e.From) {
			g.Remove(e.From, e.To)
		}
	}
	return g
}

// idc is the verdict of IDC as Shpitser and Pearl (2006) print it.
func (w *world) idc(x, y, z pag.Set) bool {
	for n := range z.All() {
		if w.cut(x, pag.SetOf(n)).Separated(y, pag.SetOf(n), x.Union(z).Without(n)) {
			return w.idc(x.With(n), y, z.Without(n))
		}
	}
	return id(pag.LatentProjection(w.DAG(), w.Hidden), x, y.Union(z), w.Observed())
}

// id is the verdict of ID in the subgraph on v. The comments give the paper's line numbers.
func id(g pag.Diagram, x, y, v pag.Set) bool {
	ancestors := func(within pag.Set) pag.Set {
		found := y
		for range g.Parents {
			found = g.WithParents(found).Intersect(within)
		}
		return found
	}
	rest := v.Minus(x)
	s := g.District(pag.SetOf(rest.Nodes()[0]), rest)
	switch {
	case x.Empty(): // 1
		return true
	case ancestors(v) != v: // 2
		return id(g, x.Intersect(ancestors(v)), y, ancestors(v))
	case ancestors(rest) != rest: // 3
		return id(g, v.Minus(ancestors(rest)), y, v)
	case s != rest: // 4
		return !slices.ContainsFunc(rest.Nodes(), func(n pag.Node) bool {
			s := g.District(pag.SetOf(n), rest)
			return !id(g, v.Minus(s), s, v)
		})
	case g.District(s, v) == v: // 5
		return false
	}
	return id(g, x.Intersect(g.District(s, v)), y, g.District(s, v)) // 6 and 7
}

func confoundedWorld(rng *rand.Rand) *world {
	return newWorld(synth.Random(rng, synth.Spec{
		Observed: 4 + rng.IntN(4), Hidden: rng.IntN(6), Degree: 2 + rng.Float64(), Levels: []int{2}, Family: synth.Dirichlet,
	}))
}

func TestDiagramsGiveTheVerdictOfIDCAndExactEffects(t *testing.T) {
	var adjusted, general, conditional, hedges int
	for seed := range *models {
		rng := rand.New(rand.NewPCG(seed, 7))
		w := confoundedWorld(rng)
		d := w.diagram()
		for i := range 4 {
			q := w.randomQuery(rng)
			a := must(d.Identify(q))
			if want := w.idc(q.Do, q.Outcome, q.Given); want != (a.Formula != nil) {
				t.Fatalf("%s: IDC's verdict is %v", w.describe(q), want)
			}
			if !a.NoEffect || i == 0 {
				w.judge(t, q, a, nil)
			}
			switch {
			case a.Formula == nil:
				hedges++
			case a.NoEffect:
			case a.Adjustments != nil:
				adjusted++
			case q.Given.Empty():
				general++
			default:
				conditional++
			}
		}
	}
	if t.Log(adjusted, general, conditional, hedges); min(adjusted, general, conditional, hedges) < 100 {
		t.Error("too few answers of some kind to show anything")
	}
}

// subsets lists those of s, each after its own subsets.
func subsets(s pag.Set) []pag.Set {
	all := []pag.Set{{}}
	for n := range s.All() {
		for _, smaller := range all {
			all = append(all, smaller.With(n))
		}
	}
	return all
}

// validSets tries every set on the exact distribution.
func (w *world) validSets(q identify.Query) (valid []pag.Set) {
	effect := w.Effect(q.Do, q.Outcome, q.Given)
	for _, set := range subsets(w.Observed().Minus(q.Variables())) {
		exact := true
		w.each(q.Variables(), make([]dataset.Level, w.p.Len()), func(levels []dataset.Level) {
			miss := w.value(identify.AdjustmentFormula(q, set), levels) - effect.At(pick(levels, q.Do), pick(levels, q.Given), pick(levels, q.Outcome))
			exact = exact && miss*miss < 1e-26
		})
		if exact {
			valid = append(valid, set)
		}
	}
	return valid
}

// variance is that of the efficient influence function for P(y = 0 | do(x = 0)) by adjustment for set.
func (w *world) variance(q identify.Query, set pag.Set) float64 {
	var mean, square float64
	w.each(set, make([]dataset.Level, w.p.Len()), func(levels []dataset.Level) {
		share, m, e := w.probability(set, levels), w.value(formula.Prob{Of: q.Outcome, Given: set.Union(q.Do)}, levels), w.value(formula.Prob{Of: q.Do, Given: set}, levels)
		mean, square = mean+share*m, square+share*(m*m+m*(1-m)/e)
	})
	return square - mean*mean
}

func TestMinimalAndOptimalSetsAgainstAllSubsets(t *testing.T) {
	var several, larger int
	for seed := range *models / 2 {
		rng := rand.New(rand.NewPCG(seed, 8))
		w := newWorld(synth.Random(rng, synth.Spec{Observed: 6, Hidden: rng.IntN(3), Degree: 2.7, Levels: []int{2}, Family: synth.Dirichlet}))
		q, d := w.randomQuery(rng), w.diagram()
		if q.Given = q.Given.Minus(d.Affected(q.Do)); !q.Outcome.SubsetOf(d.Affected(q.Do)) {
			continue
		}
		valid := w.validSets(q)
		minimal := slices.DeleteFunc(slices.Clone(valid), func(set pag.Set) bool {
			return slices.ContainsFunc(valid, func(other pag.Set) bool { return other != set && other.SubsetOf(set) })
		})
		slices.SortFunc(minimal, pag.Set.Compare)
		if got := slices.SortedFunc(d.MinimalAdjustments(q), pag.Set.Compare); !slices.Equal(got, minimal) {
			t.Fatalf("%s: got the minimal sets %v, want %v", w.describe(q), got, minimal)
		}
		if len(minimal) > 1 {
			several++
		}
		if valid == nil || !w.Hidden.Empty() || q.Variables().Len() > 2 {
			continue
		}
		optimal := must(d.Identify(q)).Adjustments[0]
		for _, set := range valid {
			if w.variance(q, set) < w.variance(q, optimal)*(1-1e-9) {
				t.Fatalf("%s: %v beats %v", w.describe(q), set.Names(w.Names()), optimal.Names(w.Names()))
			}
		}
		if !slices.Contains(minimal, optimal) {
			larger++
		}
	}
	if t.Log(several, larger); min(several, larger) < 10 {
		t.Error("too few cases to show anything")
	}
}

// The graphs with hidden causes are those that the O-set's chains of colliders are for.
func TestOptimalSets(t *testing.T) {
	for edges, want := range map[string]string{
		"I -> X -> M -> Y <- P; A -> M; X <- B -> C -> Y": "P A C",
		"X -> Y <-> C <- D; C <-> E":                      "C D E",
		"X -> Y <-> C <-> X":                              "",
		"X -> Y <-> C <- D -> X; D -> Y":                  "C D",
	} {
		d, g := drawn(edges)
		got := strings.Join(must(d.Identify(query(g, "X", "Y", ""))).Adjustments[0].Names(g.Names()), " ")
		if got != want {
			t.Errorf("%s: got %q, want %q", edges, got, want)
		}
	}
}
