package identify_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

func query(p *pag.Graph, do, outcome, given string) identify.Query {
	lookup := func(names string) pag.Set { return must(p.Lookup(strings.Fields(names)...)) }
	return identify.Query{Do: lookup(do), Outcome: lookup(outcome), Given: lookup(given)}
}

// The graphs are figures 1b and 2a to 2d of Jaber, Zhang and Bareinboim (2019).
func TestFiguresOfThePaper(t *testing.T) {
	for _, c := range []struct{ graph, do, outcome, given, want string }{
		{"V1 o-> X; V2 o-> X; X --> V3; X --> V4; V3 o-o V4", "X", "V1 V2 V3 V4", "", "P(v1) P(v2) P(v3,v4 | x)"},
		{"X o-o Z; Z o-o Y", "X", "Y", "Z", "P(y | z)"},
		{"X o-o Z; X o-o W; Z o-o W; Y o-o Z; Y o-o W", "X", "Y", "Z W", "P(y | z, w)"},
		{"X o-> Z1; Z2 o-> Z1; Z1 --> Y; Z2 --> Y", "Z1", "Y Z2", "", "P(y | z1, z2) P(z2)"},
		{"X o-> Z1; W o-> Z1; W o-o Z2; Z1 --> Y; Z2 --> Y", "X", "Y", "Z1 Z2", "P(y | z1, z2)"},
	} {
		p := must(pag.Parse(c.graph))
		answer := must(identify.CIDP(p, query(p, c.do, c.outcome, c.given)))
		if got := formula.Text(answer.Formula, p.Names()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.graph, got, c.want)
		}
	}
}

func TestObstructions(t *testing.T) {
	for _, c := range []struct {
		graph, tiers string
		code         identify.Code
		shows        string
	}{
		{"X o-o Y", "", identify.UnknownDirection, "X o-o Y"},
		{"X o-o Y", "X Y", identify.HiddenCause, "X o-> Y"},
		{"X o-> M; W o-> M; M --> Y", "", identify.HiddenCause, "M may bear on Y"},
		{"X o-o M; M o-o Y", "X,Y M", identify.Contradiction, "disagree"},
	} {
		p := must(pag.Parse(c.graph))
		var s knowledge.Statements
		for tier := range strings.FieldsSeq(c.tiers) {
			s.Tiers = append(s.Tiers, must(p.Lookup(strings.Split(tier, ",")...)))
		}
		o := must(must(identify.NewClass(p, must(knowledge.New(p.Names(), s)))).Identify(query(p, "X", "Y", ""))).Obstruction
		if o == nil || o.Code != c.code || !strings.Contains(o.Message, c.shows) {
			t.Errorf("%s with the tiers %q: got %+v, want %s showing %q", c.graph, c.tiers, o, c.code, c.shows)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ graph, do, outcome, want string }{
		{"X --> Y; Y --> Z; Z --> X", "X", "Y", "X --> Y --> Z --> X"},
		{"X o-o Y", "", "Y", "sets no variable"},
		{"X o-o Y", "X", "", "no outcome"},
		{"X o-o Y", "X", "X Y", "X under more than one"},
	} {
		p := must(pag.Parse(c.graph))
		if _, err := identify.CIDP(p, query(p, c.do, c.outcome, "")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got the error %v, want %q", c.graph, err, c.want)
		}
	}
	if _, err := identify.NewClass(must(pag.Parse("A --- B; B --- C; C --- D; D --- A")), nil); !errors.Is(err, identify.ErrSelection) {
		t.Errorf("got the error %v under selection bias", err)
	}
}

// symbols lists what a formula is made of. Its text would not do, since that lists variables in node order.
func symbols(f formula.Formula, names []string) []string {
	return slices.Sorted(strings.FieldsFuncSeq(formula.Text(f, names), func(r rune) bool { return strings.ContainsRune(" ,(){}[]", r) }))
}

func TestNodeOrderChangesNoFormula(t *testing.T) {
	for seed := range *models / 4 {
		rng := rand.New(rand.NewPCG(seed, 5))
		w := randomWorld(rng)
		k, q := must(knowledge.New(w.Names(), w.trueKnowledge(rng))), w.randomQuery(rng)
		to, names := make([]pag.Node, w.p.Len()), make([]string, w.p.Len())
		for from, n := range rng.Perm(w.p.Len()) {
			to[from], names[n] = pag.Node(n), w.Names()[from]
		}
		shuffled := identify.Query{Do: q.Do.Relabel(to), Outcome: q.Outcome.Relabel(to), Given: q.Given.Relabel(to)}
		a := must(must(identify.NewClass(w.p, k)).Identify(q))
		b := must(must(identify.NewClass(w.p.Relabel(names, to), k.Relabel(to))).Identify(shuffled))
		if a.Basis != b.Basis || a.Formula != nil && !slices.Equal(symbols(a.Formula, w.Names()), symbols(b.Formula, names)) {
			t.Fatalf("%s: %s by %s, but in another order %s by %s", w.describe(q), formula.Text(a.Formula, w.Names()), a.Basis, formula.Text(b.Formula, names), b.Basis)
		}
	}
}

func TestEachSuggestionSettlesItsQuery(t *testing.T) {
	kinds := map[identify.SuggestionKind]int{}
	for seed := range *models / 4 {
		rng := rand.New(rand.NewPCG(seed, 6))
		w := randomWorld(rng)
		q := w.randomQuery(rng)
		known := w.trueKnowledge(rng)
		for _, s := range must(identify.NewClass(w.p, must(knowledge.New(w.Names(), known)))).Suggest(q) {
			declared := known.With(s.Statement)
			a := must(must(identify.NewClass(w.p, must(knowledge.New(w.Names(), declared)))).Identify(q))
			if a.Formula == nil && (s.Kind != identify.SuggestNotDirectCause || a.Instruments == nil) || a.NoEffect != s.NoEffect {
				t.Fatalf("%s: %q leads to %+v", w.describe(q), s.Message, a)
			}
			kinds[s.Kind]++
		}
	}
	if t.Log(kinds); len(kinds) < 3 {
		t.Errorf("only %v were suggested", kinds)
	}
}

func TestSuggestionsComeInTheOrderOfWhatIsLikelyKnown(t *testing.T) {
	p := must(pag.Parse("Z o-o X; X o-o Y; Z o-o Y"))
	tiers := knowledge.Statements{Tiers: []pag.Set{pag.SetOf(0), pag.SetOf(1), pag.SetOf(2)}, Assignments: []knowledge.Assignment{{Variable: 0}}}
	for want, s := range map[string]knowledge.Statements{
		"X was assigned from Z alone; X was assigned at random; X is not a cause of Y":                               {},
		"X was assigned at random; X was assigned from Z alone; Z is not a direct cause of Y; X is not a cause of Y": tiers,
	} {
		var got []string
		for _, s := range must(identify.NewClass(p, must(knowledge.New(p.Names(), s)))).Suggest(query(p, "X", "Y", "")) {
			got = append(got, s.Statement.Describe(p.Names())...)
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
