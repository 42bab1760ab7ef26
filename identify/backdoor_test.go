package identify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

func strategies(a identify.Answer, names []string) string {
	var text strings.Builder
	for _, w := range a.Adjustments {
		fmt.Fprint(&text, w.Names(names))
	}
	if w, ok := a.Safe(); ok {
		fmt.Fprint(&text, " safe ", w.Names(names))
	}
	return text.String()
}

func TestAdjustmentsOfAClass(t *testing.T) {
	for _, c := range []struct{ name, graph, want string }{
		{"two ends of a back door", "I o-> X; A o-> X; A o-o B; B --> Y; X --> Y; Far", "[B][A] safe [I A B Far]"},
		{"a collider stays out", "I o-> X; X --> Y; X <-> M; M <-> N; N <-> Y; J o-> M; K o-> N", "[] safe [I M J K]"},
		{"no effect", "I o-> X; A o-> X; A o-> Y; J o-> Y", "[A] safe [I A J]"},
		{"the outcome causes the treatment", "A o-> Y; B o-> Y; Y --> X", ""},
		{"not identified", "X o-o Y", ""},
	} {
		p := must(pag.Parse(c.graph))
		if got := strategies(must(identify.CIDP(p, query(p, "X", "Y", ""))), p.Names()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAdjustmentsOfAnAssignment(t *testing.T) {
	p := must(pag.Parse("A; B; X; M; Y"))
	k := must(knowledge.New(p.Names(), knowledge.Statements{
		Tiers:       []pag.Set{must(p.Lookup("A", "B")), must(p.Lookup("X"))},
		Assignments: []knowledge.Assignment{{Variable: 2, DependsOn: must(p.Lookup("A"))}},
	}))
	for given, want := range map[string]string{"": "[A] safe [A B]", "A": "[] safe [B]", "M": "", "A M": "[] safe []"} {
		answer, _ := identify.FromKnowledge(k, query(p, "X", "Y", given))
		if got := strategies(answer, p.Names()); got != want {
			t.Errorf("given %q: got %s, want %s", given, got, want)
		}
	}
}
