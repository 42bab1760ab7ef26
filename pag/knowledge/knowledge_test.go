package knowledge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

const a, b, c, d pag.Node = 0, 1, 2, 3

var abcd = []string{"A", "B", "C", "D"}

func links(ends ...pag.Node) (list []knowledge.Link) {
	for i := 0; i < len(ends); i += 2 {
		list = append(list, knowledge.Link{From: ends[i], To: ends[i+1]})
	}
	return list
}

func assign(v pag.Node, from ...pag.Node) []knowledge.Assignment {
	return []knowledge.Assignment{{Variable: v, DependsOn: pag.SetOf(from...)}}
}

func TestContradictionsAreRefused(t *testing.T) {
	for want, s := range map[string]knowledge.Statements{
		"cycle A --> B --> C --> A": {DirectCauses: links(a, b, b, c, c, a)},
		"cycle A --> B --> A":       {DirectCauses: links(a, b), Assignments: assign(a, b)},
		"A --> B --> C is required": {DirectCauses: links(a, b, b, c), Tiers: []pag.Set{pag.SetOf(c), pag.SetOf(a)}},
		"A --> B is required":       {DirectCauses: links(a, b), NotAdjacent: links(b, a)},
		"C --> D is required":       {DirectCauses: links(c, d), Assignments: assign(d)},
		"A is in two tiers":         {Tiers: []pag.Set{pag.SetOf(a), pag.SetOf(a, b)}},
		"A is assigned from B":      {Tiers: []pag.Set{pag.SetOf(a), pag.SetOf(b)}, Assignments: assign(a, b)},
		"relates A to itself":       {NotCauses: links(a, a)},
	} {
		if _, err := knowledge.New(abcd, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestConsequences(t *testing.T) {
	k, err := knowledge.New(abcd, knowledge.Statements{DirectCauses: links(b, c), NotCauses: links(d, c), Assignments: assign(a)})
	if err != nil {
		t.Fatal(err)
	}
	for v, want := range []pag.Set{pag.SetOf(b, c, d), pag.SetOf(c, d), pag.SetOf(d), {}} {
		if got := k.NotCauses(pag.Node(v)); got != want {
			t.Errorf("not causes of %s: got %v, want %v", abcd[v], got.Names(abcd), want.Names(abcd))
		}
	}
}

// Coming first gives an arrowhead at the later variable, and no tail.
func ExampleKnowledge_Mark() {
	g, _ := pag.Parse("A o-o B; B o-o C")
	k, _ := knowledge.New(g.Names(), knowledge.Statements{Tiers: []pag.Set{pag.SetOf(0), pag.SetOf(1)}})
	o := pag.OrientClass(pag.Member(g))
	k.Mark(o)
	o.Close()
	fmt.Println(o.Graph)
	// Output: A o-> B; B --> C
}
