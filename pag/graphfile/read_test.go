package graphfile_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(text string, format graphfile.Format) (graphfile.File, error) {
	return graphfile.Read(strings.NewReader(text), "g", format)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func tetrad(nodes string, edges ...string) string {
	return "Graph Nodes:\n" + nodes + "\n\nGraph Edges:\n" + strings.Join(edges, "\n") + "\n"
}

func TestOtherProgramsFiles(t *testing.T) {
	const want = "A o-> C; B o-> C; C --> D; D <-> E; F o-> E"
	for pattern, format := range map[string]graphfile.Format{
		"causal-learn/str.txt": "", "causal-learn/[pr]*": graphfile.CausalLearn, "causal-learn/savetxt.txt": graphfile.CausalLearn,
		"dagitty/*": "", "r/*": graphfile.Pcalg,
	} {
		paths := must(filepath.Glob("testdata/" + pattern))
		if len(paths) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			f := must(must(graphfile.Load(path, format)).WithNames(strings.Fields("A B C D E F")))
			if got := must(f.PAG(graphfile.Auto)).String(); got != want {
				t.Errorf("%s gives %s", path, got)
			}
		}
	}
}

type sample struct {
	format     graphfile.Format
	text, want string
}

const collider = "A o-> C; B o-> C; C --> D"

var spellings = []sample{
	{"", tetrad("A;B;C;D", "1. A o-> C", "2. B o-> C", "3. C --> D dd nl"), collider},
	{"", "\ufeff" + strings.ReplaceAll(tetrad("A, B, C, D;", "A o-> C", "", "C\t<-o  B ", "# a note", "D <-- C", "C --> D"), "\n", "\r\n"), collider},
	{"", "Runtime: 3 s\n\ngraph nodes:\n\nA;B\nC;D\nGraph Edges:\n\n1. A o-> C\n2. B o-> C\n3. C --> D\n\nGraph Attributes:\nScore: -1.5\n\nRemoved:\n1. A --> B", collider},
	{"", tetrad("A;B;C;D", "1. A o-> C [A o-> C]:0.98;[no edge]:0.02;[edge]:0.98", "2. B o-> C [no edge]:0.1;[B o-> C]:0.9", "3. C --> D dd nl [C --> D dd nl]:1.0; pd"), collider},
	{"", tetrad("A;B;C;D", "A ... D [no edge]:0.9;[A --> D]:0.1", "1. A o-> C [o->]:0.9;[no edge]:0.1;", "2. A ... B [no edge]", "B o-> C", "C --> D"), collider},
	{graphfile.Pcalg, "sep=;\rMy graph\r\r; A ;B\u00a0;\r A;0;2;\r;;;\r\"B\"; 1 ;\"0\";\r", "A o-> B"},
	{graphfile.Pcalg, "A|B\nA|0|2\nB|1|0\n", "A o-> B"},
	{"", tetrad("blood pressure;weight [kg];f(x)", "1. blood pressure o-o weight [kg]", "2. f(x) --o weight [kg] pd"), "blood pressure o-o weight [kg]; f(x) --o weight [kg]"},
	{"", tetrad("A;B;(L)", "A --> B", "A <-> B", "(L) --> A"), "A --> B; L --> A; U1 --> A; U1 --> B"},
	{"", tetrad("A"), ""},
	{"", "pag { A B C D; A @-> C ; B @-> C ; C -> D ; C [exposure] D [outcome] }", collider},
	{"", "// mine\nPAG g{graph [bb=\"0,0,1,1\"] {A B}@->C->D[beta=-.3]}", collider},
	{"", "pag { a@--b c--@d e@-@f g<-@h i--j k<-l }", "b --o a; c --o d; e o-o f; h o-> g; i --- j; l --> k"},
	{"", "dag { {a -> b} -> c-d }", "a --> b; a --> c-d; b --> c-d"},
	{"", "dag { U1 -> Y; U1 <-> Y; Y <-> U1 }", "U1 --> Y; U2 --> U1; U2 --> Y"},
	{"", `{"nodes": ["A", "B"], "edges": [{"from": "B", "marks": "o->", "to": "A"}]}`, "B o-> A"},
	{"", `{"format": 1, "graph": {"nodes": ["A", "B"], "edges": [{"from": "A", "marks": "-->", "to": "B", "visible": true}]}, "queries": []}`, "A --> B"},
	{graphfile.Pcalg, "0 1\n1 0", "X1 o-o X2"},
	{graphfile.CausalLearn, "0 1\n1 0", "X1 <-> X2"},
	{graphfile.Pcalg, "[[0,2],[2,0]]", "X1 <-> X2"},
	{graphfile.CausalLearn, "[[0., 2.],\n [2., 0.]]", "X1 o-o X2"},
	{graphfile.Pcalg, "a b\tc,d\n0\t2\n3\t0\n\n", "a b --> c,d"},
	{graphfile.Pcalg, "A, B\n0, 2\n1, 0\n", "A o-> B"},
	{graphfile.Pcalg, `"","A","B"` + "\n\"1\",0,2\n\"2\",1,0\n", "A o-> B"},
	{graphfile.CausalLearn, "0,1\n0,-1\n1,0\n", "0 --> 1"},
	{graphfile.CausalLearn, "# A,B\n0,-1\n1,0\n", "A --> B"},
}

func TestSpellings(t *testing.T) {
	for _, c := range spellings {
		if f, err := read(c.text, c.format); err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := f.Graph.String(); got != c.want {
			t.Errorf("%q gives %s, want %s", c.text, got, c.want)
		}
	}
}

func TestUnobservedNodes(t *testing.T) {
	for _, text := range []string{
		tetrad("A;(L);[S];( M )"),
		"dag { A [exposure, pos=\"1,0\"] L [u] S [selected] M [pos=\"0,1\"; latent] }",
		`{"nodes": ["A", "L", "S", "M"], "hidden": ["M", "L"], "selection": ["S"], "edges": []}`,
	} {
		f := must(read(text, ""))
		if !slices.Equal(f.Graph.Names(), []string{"A", "L", "S", "M"}) || f.Hidden != pag.SetOf(1, 3) || f.Selection != pag.SetOf(2) {
			t.Errorf("%q gives %q, hidden %v, selection %v", text, f.Graph.Names(), f.Hidden.Nodes(), f.Selection.Nodes())
		}
	}
}

var faults = []sample{
	{"", " \n", "g:1: the file is empty"},
	{"", "0 2\n1 0", "name its format: pcalg or causal-learn"},
	{"tetrd", "x", `did you mean "tetrad"`},
	{graphfile.Tetrad, "A --> B", `g:1: the line "Graph Nodes:" is missing`},
	{"", "Graph Nodes:\nA;B\n", `g:1: the line "Graph Edges:" is missing`},
	{"", "Graph Nodes:\nA;B\n\n1. A --> B", `g:4: the line "Graph Edges:" is missing`},
	{"", tetrad("A") + tetrad("B"), "g:6: a second graph"},
	{"", tetrad(""), "g:1: the graph has no nodes"},
	{"", tetrad("A;B;(A)"), `g:2: the node "A" is listed twice`},
	{"", tetrad("Age;B", "1. Agee --> B"), `g:5: "Agee" is not among the graph's nodes; did you mean "Age"?`},
	{"", tetrad("A;B", "1. A -> B"), `g:5: "->" is no edge`},
	{"", tetrad("A;B", "1. A-->B"), `g:5: "1. A-->B" is not an edge`},
	{"", tetrad("A;B", "", "A => B"), `g:6: "A => B" is not an edge`},
	{"", tetrad("A;B", "1. A --> A"), "g:5: an edge joins A to itself"},
	{"", tetrad("A;B", "1. A --> B", "2. B --> A"), "g:6: B --> A contradicts A --> B on line 5"},
	{"", tetrad("A;B", "1. A --> B", "2. A <-> B"), "draw the common cause as a hidden node"},
	{"", "pdag { a -- b }", "g:1: a pdag assumes"},
	{"", "dag {\na -> b\n", `g:2: expected "}"`},
	{"", "dag {\na -> }", "g:2: expected a node"},
	{"", "dag { a } b", "g:1: expected the end of the file"},
	{"", "dag {\na --> b }", "g:2: dagitty writes a directed edge as ->"},
	{"", "pag {\na o-> b }", "g:2: dagitty writes a circle as @"},
	{"", "dag {\na - > b }", `g:2: "-" is neither an edge nor a plain name`},
	{"", "dag { a [latent, selected] }", "a is both hidden and a selection node"},
	{"", "dag " + strings.Repeat("{", 200), "nested more than"},
	{"", "{\n\"nodes\": [\"A\",]}", "g:2: invalid character"},
	{"", "{\n\"nodes\": [1]}", "g:2: a JSON number does not belong"},
	{"", `{"nodes": ["A"], "edge": []}`, `expected the lists "nodes" and "edges"`},
	{"", "{\"nodes\": [\"A\"], \"edges\": [\n\n{\"from\": \"A\", \"marks\": \"-->\", \"to\": \"B\"}]}", `g:3: "B" is not among`},
	{graphfile.Pcalg, "0 -1\n1 0", "g:1: the entry for X2 is \"-1\", but the codes of pcalg"},
	{graphfile.CausalLearn, "0 2\n3 0", "g:2: the entry for X1 is \"3\""},
	{graphfile.CausalLearn, "0 1.5\n1 0", `"1.5"`},
	{graphfile.Pcalg, "0 1\n0 0", "g:2: the edge between X1 and X2 has a mark at one end only"},
	{graphfile.Pcalg, "0 0\n0 1", "g:2: an edge joins X2 to itself"},
	{graphfile.Pcalg, "0 0 0\n0 0\n0 0 0", "g:2: the row has 2 fields"},
	{graphfile.Pcalg, "0 0 0\n0 0 0", "g:2: expected a square matrix"},
	{graphfile.Pcalg, "A,B,C\n0,0,0\n0,0,0", "must be square"},
	{graphfile.Pcalg, ",A,B\nB,0,2\nA,1,0", `g:2: the row is named "B", but column 1 is "A"`},
	{graphfile.Pcalg, "A,B\n\n0,2\n\"1,0\n", "g: line 4: a quoted cell is never closed"},
	{graphfile.Pcalg, ",A,B\nA,0,2\nB,1,0\nTotal,1,2\n", "g:4: expected a square matrix"},
	{graphfile.CausalLearn, "# blood pressure age\n0 0\n0 0\n", "g:1: the header has 3 names for 2 rows"},
	{graphfile.CausalLearn, "[[0 0 ... 0 0]]", "numpy left out part"},
}

func TestFaults(t *testing.T) {
	for _, c := range faults {
		_, err := read(c.text, c.format)
		wantError(t, err, c.want)
	}
}

func TestMeaning(t *testing.T) {
	const bow = "dag { Z -> X -> Y; X <-> Y }"
	for _, c := range []struct {
		kind           graphfile.Kind
		text, mag, pag string
	}{
		{"", tetrad("A;B", "A o-o B"), "A --> B", "A o-o B"},
		{"", tetrad("A;B", "A --> B"), "A --> B", "A o-o B"},
		{"", tetrad("A;B;C;D", "A --> C", "B <-> C", "C --> D"), "A --> C; B <-> C; C --> D", collider},
		{"", tetrad("(L);A;B;C", "A --> B", "L --> B", "L --> C"), "A --> B; B <-> C", "A o-> B; C o-> B"},
		{"", tetrad("A;B;[S]", "A --> S", "B --> S"), "A --- B", "A o-o B"},
		{"", bow, "Z --> X; Z --> Y; X --> Y", "Z o-o X; Z o-o Y; X o-o Y"},
		{graphfile.DAG, tetrad("A;B;C", "A --> B", "B --> C", "A <-> C"), "A --> B; A --> C; B --> C", "A o-o B; A o-o C; B o-o C"},
		{graphfile.MAG, "pag { A -> B }", "A --> B", "A o-o B"},
	} {
		f := must(read(c.text, ""))
		if mag, class := must(f.MAG(c.kind)).String(), must(f.PAG(c.kind)).String(); mag != c.mag || class != c.pag {
			t.Errorf("%q gives the MAG %s and the PAG %s, want %s and %s", c.text, mag, class, c.mag, c.pag)
		}
	}
}

func TestIllegalGraphs(t *testing.T) {
	for _, c := range []struct {
		kind       graphfile.Kind
		text, want string
	}{
		{"", tetrad("A;B;C", "A --> B", "C --> A", "B --> C"), "g:7: not a legal MAG: it has the cycle A --> B --> C --> A"},
		{"", tetrad("A;B", "A o-> B"), "g:5: not a legal PAG"},
		{"", tetrad("A;B;C", "A --> B", "B --> C", "A <-> C"), "almost directed cycle"},
		{"", tetrad("A;B;(L)", "A o-o B"), "g: a PAG has only observed variables, but L"},
		{"", tetrad("(L)"), "no observed variable"},
		{"", "pag { A -> B }", "g:1: not a legal PAG"},
		{"", "dag { A -- B }", "g:1: not a legal DAG"},
		{graphfile.PAG, tetrad("A;B", "A --> B"), "not a legal PAG"},
		{graphfile.MAG, tetrad("A;B", "A o-o B"), "has a circle"},
		{"cpdag", tetrad("A"), "no graph kind"},
	} {
		_, err := must(read(c.text, "")).PAG(c.kind)
		wantError(t, err, c.want)
	}
	_, err := must(read("0 0\n0 0", graphfile.Pcalg)).WithNames([]string{"A"})
	wantError(t, err, "2 nodes and no names, but there are 1 columns")
}

func FuzzRead(f *testing.F) {
	for _, c := range slices.Concat(spellings, faults) {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range append(readable(), "") {
			file, err := read(text, format)
			if err != nil {
				wantError(t, err, "g:")
				continue
			}
			if class, err := file.PAG(graphfile.Auto); err == nil && pag.CheckPAG(class) != nil {
				t.Errorf("%s gives the illegal PAG %s", file.Graph, class)
			}
			checkRoundTrips(t, file)
		}
	})
}
