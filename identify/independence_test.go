package identify_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

func (w *world) holds(i identify.Independence) bool {
	return w.DAG().Separated(pag.SetOf(i.A), pag.SetOf(i.B), i.Given)
}

func TestADiagramHasAMinimalIndependenceForEachSeparablePair(t *testing.T) {
	for seed := range *models / 4 {
		w := randomWorld(rand.New(rand.NewPCG(seed, 9)))
		d := w.diagram()
		for b := range w.p.Nodes() {
			for a := range b {
				given, ok := d.Separator(a, b)
				i := identify.Independence{A: a, B: b, Given: given}
				spare := func(n pag.Node) bool { return d.Separates(identify.Independence{A: a, B: b, Given: given.Without(n)}) }
				if ok == w.p.Adjacent(a, b) || ok != d.Separates(i) || ok && !w.holds(i) || slices.ContainsFunc(given.Nodes(), spare) {
					t.Fatalf("%v: %+v, %v is false or not minimal", w.DAG(), i, ok)
				}
			}
		}
	}
}

func TestWhatTrueKnowledgeImpliesIsTrue(t *testing.T) {
	var independences, instruments int
	for seed := range *models {
		rng := rand.New(rand.NewPCG(seed, 10))
		w := randomWorld(rng)
		k := must(knowledge.New(w.Names(), w.trueKnowledge(rng)))
		for _, i := range identify.Implied(k) {
			if independences++; !w.holds(i) {
				t.Fatalf("%v, knowing %s: %+v is false", w.DAG(), describe(k, w.Names()), i)
			}
		}
		q := w.randomQuery(rng)
		for _, z := range identify.Instruments(k, q) {
			instruments++
			w.judgeInstrument(t, q, z)
		}
		for _, z := range w.diagram().Instruments(q) {
			w.judgeInstrument(t, q, z)
		}
	}
	if t.Log(independences, instruments); min(independences, instruments) < 50 {
		t.Error("too few cases to show anything")
	}
}

func (w *world) judgeInstrument(t *testing.T, q identify.Query, i identify.Instrument) {
	t.Helper()
	z, held := pag.SetOf(i.Variable), i.Given.Union(q.Given)
	valid := !w.DAG().Descendants(q.Do).Meets(held.Union(z)) && w.cut(pag.Set{}, q.Do).Separated(z, q.Outcome, held)
	if i.Unconfounded {
		valid = valid && !w.DAG().Descendants(z).Meets(held) && w.cut(pag.Set{}, z).Separated(z, q.Do, held)
	}
	if !valid {
		t.Fatalf("%s: %+v is no instrument", w.describe(q), i)
	}
}

func TestInstrumentsOfADiagram(t *testing.T) {
	for edges, want := range map[string]string{
		"Z -> X":                        "Z[]true",
		"Z <-> X":                       "Z[]false",
		"Z -> X; Z -> Y":                "",
		"X -> Z":                        "",
		"Z -> X; Z <- W -> Y":           "Z[W]true",
		"Z -> X; Z -> W -> Y":           "Z[W]false",
		"Z -> X; Z -> W -> Y <-> W":     "",
		"Z -> X; Z <-> W -> X; W <-> Y": "Z[]false",
		"Z -> X; Z <- W -> X":           "W[]true Z[]false Z[W]true",
	} {
		d, g := drawn("X -> Y; X <-> Y;" + edges)
		var got []string
		for _, z := range must(d.Identify(query(g, "X", "Y", ""))).Instruments {
			got = append(got, fmt.Sprintf("%s%v%v", g.Name(z.Variable), z.Given.Names(g.Names()), z.Unconfounded))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", edges, got, want)
		}
	}
}

func TestStatementsOfATrialWithNonCompliance(t *testing.T) {
	const z, x, y, age = 0, 1, 2, 3
	g := must(pag.Parse("Z; X; Y; Age"))
	s := knowledge.Statements{
		Tiers:           []pag.Set{pag.SetOf(age), pag.SetOf(z), pag.SetOf(x), pag.SetOf(y)},
		Assignments:     []knowledge.Assignment{{Variable: z}},
		NotDirectCauses: []knowledge.Link{{From: age, To: x}, {From: z, To: y}},
	}
	got := identify.Instruments(must(knowledge.New(g.Names(), s)), query(g, "X", "Y", ""))
	if !slices.Equal(got, []identify.Instrument{{Variable: z, Unconfounded: true}}) {
		t.Errorf("got the instruments %+v", got)
	}

	partial := s
	partial.Assignments = []knowledge.Assignment{{Variable: z, Partial: true}}
	if k := must(knowledge.New(g.Names(), partial)); identify.Instruments(k, query(g, "X", "Y", "")) != nil || identify.Implied(k) != nil || k.NotCause(age, z) {
		t.Error("a partial assignment rules out causes")
	}

	s.Assignments = append(s.Assignments, knowledge.Assignment{Variable: x, DependsOn: pag.SetOf(z)})
	k, joint := must(knowledge.New(g.Names(), s)), identify.Independence{A: y, B: z, Given: pag.SetOf(x)}
	want := []identify.Independence{{A: x, B: age, Given: pag.SetOf(z)}, {A: z, B: age}, joint}
	if got := identify.Implied(k); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	grounds := strings.Join(identify.Grounds(k, joint).Statements().Describe(g.Names()), "; ")
	if grounds != "Z was assigned at random; X was assigned from Z alone; Z is not a direct cause of Y; the tiers are in order of time" {
		t.Errorf("got the grounds %q", grounds)
	}
}
