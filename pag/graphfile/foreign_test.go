package graphfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dopag/dopag/pag/graphfile"
)

func diagramOf(text string) (string, error) {
	f, err := graphfile.ReadDiagram(strings.NewReader(text), "g", "")
	if err != nil {
		return "", err
	}
	names, drawn, err := f.Diagram()
	if err != nil {
		return "", err
	}
	var edges []string
	for _, e := range drawn.Edges() {
		edges = append(edges, fmt.Sprint(names[e.From], " ", e.Marks, " ", names[e.To]))
	}
	return strings.Join(edges, "; "), nil
}

func TestDiagramsAsPeopleHaveThem(t *testing.T) {
	want := must(diagramOf(`dag { "Z 1" -> X -> Y  X <-> Y }`))
	for name, text := range map[string]string{
		"DoWhy's DOT":  `digraph { "Z 1"[label="An instrument"]; "Z 1"->X->Y; U[label="Unobserved Confounders"]; U->{X Y}; }`,
		"Graphviz":     "// drawn by hand\nstrict digraph G {\n rankdir=LR; node [shape=box]\n \"Z 1\" -> X:w; Y -> X [dir=back]\n X -> Y [dir=both, style=dashed]; \"Z 1\" -> Y [style=invis] }",
		"numbered DOT": `digraph { 0 [label="Z 1"]; 1 [label=X]; 2 [label=Y]; 3 [label=L, observed="no"]; 0 -> 1 -> 2; 3 -> 1; 3 -> 2 }`,
		"DoWhy's GML": `graph[directed 1 node[id "z" label "Z 1"] node[id "X" label "X"] node[id "Y" label "Y"] node[id "u" label "Unobserved Confounders"]` +
			` edge[source "z" target "X"] edge[source "X" target "Y"] edge[source "u" target "X"] edge[source "u" target "Y"]]`,
		"NetworkX's GML": "# saved\nCreator \"x\"\ngraph [\n directed 1\n node [ id 0 label \"Z&#32;1\" graphics [ x 1.5 ] ]\n node [ id 1 label \"X\" ] node [ id 2 label \"Y\" ]\n" +
			"node [ id 3 label \"L\" observed \"no\" ] edge [ source 0 target 1 ] edge [ source 1 target 2 ] edge [ source 3 target 1 ] edge [ source 3 target 2 ] ]",
		"bare edges":   "\"Z 1\" -> X\nX -> Y\nY <-> X\n",
		"older lists":  "Z%201 1 @-2.2,1.5\nX E @0,0\nY O @1,0\nL U @0.5,-1\n\nZ%201 X @-1,0.2\nX Y\nL X Y\n",
		"older matrix": "Z%201 1\nX E\nY O\n4 U\n\n0 1 0 0\n0 0 1 0\n0 0 0 0\n0 1 1 0\n",
		"plain lists":  "Z 1 1\nX E\nY O\nL U\n\nZ 1 X\nX Y\nL X Y\n",
	} {
		if got, err := diagramOf(text); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
		for _, format := range []graphfile.Format{graphfile.DOT, graphfile.GML} {
			if got, err := diagramOf(must(write(must(read(text, "")), format))); err != nil || got != want {
				t.Errorf("%s by way of %s: got %s, %v", name, format, got, err)
			}
		}
	}
	if got, err := diagramOf("X E\nY O\n\nX Y\nY X\n"); got != "X <-> Y" {
		t.Errorf("an edge both ways gave %s, %v", got, err)
	}
}

func TestWhatIsNoDiagram(t *testing.T) {
	for text, want := range map[string]string{
		"mag { T -> Y }": "its edges may be confounded", "pag { T -> Y }": "its edges may be confounded",
		`{"graph": {"nodes": ["T", "Y"], "edges": [{"from": "T", "marks": "-->", "to": "Y"}]}}`: "its edges may be confounded",
		"graph { T -- Y }": "T --- Y", "digraph {\nT -> ;\n}": "g:2: this is not DOT", "digraph { T -> Y -> T }": "g: Y --> T contradicts",
		"graph [ node [ id 0 ] ]": "directed 1", "graph [ directed 1\nedge [ source 0 target 1 ] ]": "g:2: the edge", "X E\nY O\n\nX W\n": `g:4: "W" is not among`,
	} {
		_, err := diagramOf(text)
		wantError(t, err, want)
	}
}

func TestAdjustedNodesGetANotice(t *testing.T) {
	for _, text := range []string{"dag { Z [adjusted] Z -> X }", "Z A\nX E\n\nZ X\n"} {
		if f := must(read(text, "")); !strings.Contains(f.Notice(), "marks Z as adjusted") {
			t.Errorf("%q: got the notice %q", text, f.Notice())
		}
	}
}
