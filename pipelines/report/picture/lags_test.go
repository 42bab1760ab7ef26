package picture

import (
	"testing"

	"github.com/dopag/dopag/pag"
)

func TestLagsReadFromLeftToRight(t *testing.T) {
	g := Graph{Nodes: []Node{{Name: "A"}, {Name: "B"}, {Name: "A[-1]"}, {Name: "B[-1]"}, {Name: "B[-2]"}}}
	g.Edges = []Edge{{Edge: pag.Edge{From: 0, Marks: "-->", To: 1}}, {Edge: pag.Edge{From: 2, Marks: "-->", To: 3}}, {Edge: pag.Edge{From: 1, Marks: "<->", To: 4}}}
	l, err := arrange(g)
	if err != nil {
		t.Fatal(err)
	}
	for i, n := range []int{4, 2, 3, 0} {
		if next := []int{2, 3, 0, 1}[i]; l.boxes[n].centre.x >= l.boxes[next].centre.x {
			t.Errorf("%s does not lie left of %s", g.Nodes[n].Name, g.Nodes[next].Name)
		}
	}
}
