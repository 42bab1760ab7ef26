package graphfile_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
)

func readable() []graphfile.Format {
	return slices.DeleteFunc(graphfile.Formats(), func(f graphfile.Format) bool { return f == graphfile.GML })
}

func write(f graphfile.File, format graphfile.Format) (string, error) {
	var text strings.Builder
	err := graphfile.Write(&text, f, format)
	return text.String(), err
}

// checkRoundTrips returns how many formats hold the file. The others must refuse it.
func checkRoundTrips(t *testing.T, f graphfile.File) (held int) {
	t.Helper()
	for _, format := range readable() {
		text, err := write(f, format)
		if err != nil {
			continue
		}
		held++
		again, err := read(text, format)
		if err != nil {
			t.Fatalf("%s: %v in\n%s", format, err, text)
		}
		if f.Kind != "" && !f.Hidden.Union(f.Selection).Empty() && again.Graph.Len() > f.Graph.Len() {
			continue // Without its kind the graph is a diagram, and <-> has become a node.
		}
		if !slices.Equal(again.Graph.Names(), f.Graph.Names()) || f.Graph.Differences(again.Graph) != nil || again.Hidden != f.Hidden || again.Selection != f.Selection {
			t.Fatalf("%s: %q %s is read back as %q %s from\n%s", format, f.Graph.Names(), f.Graph, again.Graph.Names(), again.Graph, text)
		}
	}
	return held
}

var oddNames = []string{
	"A", "o", "0", "1", "1.", "dd", "graph", "a b", "a;b", "a,b", "a\tb", "(L)", "[S]", "f(x)", `"x"`, `a\`, "-->", "a --> b",
	"//", "#", "# a", "x:", "Graph Edges:", "é", "=1+1", "<i>a</i>", "a_b{", "[[", "x [edge]:1",
}

func TestRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var names []string
		for _, i := range rng.Perm(len(oddNames))[:1+rng.IntN(4)] {
			names = append(names, oddNames[i])
		}
		f := graphfile.File{Graph: pag.New(names)}
		for a := range f.Graph.Nodes() {
			for b := range a {
				if left, right := pag.Mark(rng.IntN(4)), pag.Mark(1+rng.IntN(3)); left != pag.None {
					f.Graph.Add(a, pag.MarksOf(left, right), b)
				}
			}
		}
		if held := checkRoundTrips(t, f); held != len(readable()) {
			t.Fatalf("only %d formats hold %q", held, names)
		}
	}
}

func TestWhatFormatsCannotHold(t *testing.T) {
	hidden := must(read(tetrad(`A;("a b");[S]`, `"a b" --> A`, "A --> S"), ""))
	if held := checkRoundTrips(t, hidden); held != 4 {
		t.Errorf("%d formats hold unobserved nodes, want all but the matrices", held)
	}
	text, err := write(hidden, graphfile.Pcalg)
	wantError(t, err, "a matrix has only observed variables")
	if text != "" {
		t.Errorf("a refusal wrote %q", text)
	}
	broken := graphfile.File{Graph: pag.New([]string{"a\nb"})}
	if held := checkRoundTrips(t, broken); held != 3 {
		t.Errorf("%d formats hold a line break, want Tetrad, DOT and JSON", held)
	}
}

func TestWrittenText(t *testing.T) {
	f := graphfile.File{Graph: must(pag.Parse("A o-> B; B --> C"))}
	for format, want := range map[graphfile.Format]string{
		graphfile.Tetrad:      tetrad("A;B;C", "1. A o-> B", "2. B --> C"),
		graphfile.Pcalg:       "\"\",\"A\",\"B\",\"C\"\n\"A\",0,2,0\n\"B\",1,0,2\n\"C\",0,3,0\n",
		graphfile.CausalLearn: "# A B C\n0 2 0\n1 0 -1\n0 1 0\n",
		graphfile.Dagitty:     "pag {\nA\nB\nC\nA @-> B\nB -> C\n}\n",
	} {
		if got := must(write(f, format)); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", format, got, want)
		}
	}
}

// Tetrad's GraphSaveLoadUtils splits nodes at commas and semicolons, and an edge at white space.
func TestTetradCanSplitWhatIsWritten(t *testing.T) {
	f := graphfile.File{Graph: pag.New([]string{"blood pressure", "blood_pressure", "a;b, c", "f(x)"}), Hidden: pag.SetOf(3)}
	f.Graph.Add(3, "-->", 0)
	f.Graph.Add(1, "-->", 2)
	want := `// blood_pressure_ stands for "blood pressure"
// a_b_c stands for "a;b, c"
// f_x stands for "f(x)"
` + tetrad("blood_pressure_;blood_pressure;a_b_c;(f_x)", "1. f_x --> blood_pressure_", "2. blood_pressure --> a_b_c")
	if got := must(write(f, graphfile.Tetrad)); got != want {
		t.Errorf("got\n%s", got)
	}
	checkRoundTrips(t, f)
}

func TestDOT(t *testing.T) {
	g := pag.New([]string{`"x"`, `a\N`, "&lt;i>"})
	g.Add(0, "o->", 1)
	g.Add(2, "--o", 1)
	const want = `digraph {
  edge [dir=both];
  n0 [label="\"x\"", style=dashed];
  n1 [label="a\\N"];
  n2 [label="&amp;lt;i>", shape=box];
  n0 -> n1 [arrowtail=odot, arrowhead=normal];
  n2 -> n1 [arrowtail=none, arrowhead=odot];
}
`
	if got := must(write(graphfile.File{Graph: g, Hidden: pag.SetOf(0), Selection: pag.SetOf(2)}, graphfile.DOT)); got != want {
		t.Errorf("got\n%s", got)
	}
}
