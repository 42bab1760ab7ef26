package graphfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dopag/dopag/pag/graphfile"
)

// drawn lists a diagram's variables and edges, or gives the error.
func drawn(f graphfile.File, err error) string {
	if err != nil {
		return err.Error()
	}
	names, d, err := f.Diagram()
	if err != nil {
		return err.Error()
	}
	text := strings.Join(names, ",")
	for _, e := range d.Edges() {
		text += fmt.Sprintf("; %s %s %s", names[e.From], e.Marks, names[e.To])
	}
	return text
}

func TestADiagramReadsAlikeInEveryNotation(t *testing.T) {
	const want = "Z,X,Y; Z --> X; X --> Y; X <-> Y"
	for _, text := range []string{
		"Graph Nodes:\nZ;X;Y\n\nGraph Edges:\n1. Z --> X\n2. X --> Y\n3. X <-> Y\n",
		"Graph Nodes:\nZ;(M);X;Y;(U);(V)\n\nGraph Edges:\n1. Z --> M\n2. M --> X\n3. X --> Y\n4. U --> X\n5. U --> V\n6. V --> Y\n",
		"dag { Z -> X -> Y; X <-> Y }",
		`{"nodes": ["Z", "X", "Y"], "edges": [{"from": "Z", "marks": "-->", "to": "X"}, {"from": "X", "marks": "-->", "to": "Y"}, {"from": "X", "marks": "<->", "to": "Y"}]}`,
	} {
		if got := drawn(graphfile.ReadDiagram(strings.NewReader(text), "d", "")); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
	for _, items := range []string{"Z --> X;X --> Y;X <-> Y", "Z->X->Y;Y<-->X", "Z → X → Y ← U;(U) → X"} {
		if got := drawn(graphfile.ParseDiagram(strings.Split(items, ";"))); got != want {
			t.Errorf("%s: got %s", items, got)
		}
	}
}

func TestListsOfEdges(t *testing.T) {
	for items, want := range map[string]string{
		"Promo-> Weight (kg);follow-up": "Promo,Weight (kg),follow-up; Promo --> Weight (kg)",
		"A o-> B":                       "no edge of a diagram",
		"A -- B":                        "no edge of a diagram",
		"A -->":                         "lacks a name",
		"A --> A":                       "joins A to itself",
		"A --> B;B --> A":               "the cycle A --> B --> A",
		"A -> B -> C -> A":              "the cycle A --> B --> C --> A",
		"(A) --> (B)":                   "no observed variable",
	} {
		if got := drawn(graphfile.ParseDiagram(strings.Split(items, ";"))); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", items, got, want)
		}
	}
}
