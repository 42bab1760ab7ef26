package report

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// sample has an answer of each status. The words in renames are replaced wherever they stand.
func sample(t testing.TB, renames ...string) *result.Result {
	return fixture(t, "testdata/result.json", renames...)
}

// adjusted has means, companions, the checks of an adjustment, and learned rules.
func adjusted(t testing.TB, renames ...string) *result.Result {
	return fixture(t, "testdata/adjusted.json", renames...)
}

func fixture(t testing.TB, path string, renames ...string) *result.Result {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	quoted := make([]string, len(renames))
	for i, text := range renames {
		b, _ := json.Marshal(text)
		quoted[i] = string(b[1 : len(b)-1])
	}
	r, err := result.Decode([]byte(strings.NewReplacer(quoted...).Replace(string(data))))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var oddLabels = []string{`<i>a</i>`, `a_b{`, `"x"`, `=1+1`, `</title></svg><script>document.title="ran"</script>`, `&amp;'><img src=y>`}

// odd is a page with markup, a long word and a reversing character for its names and labels.
func odd(t testing.TB) Page {
	l := oddLabels
	r := sample(t, "Offer", l[0], "Renewed", l[1], "Segment", l[2], "discount", l[3], "Usage", l[4], "never", l[5],
		"Region", strings.Repeat("Wide", 60), "high", "hi\u202egh\x1b")
	f := formula.Prob{Of: pag.SetOf(1), Given: pag.SetOf(0, 2, 4)}
	r.Queries[0].Formula = result.FormulaOf(f, l)
	return Page{Title: l[4], Result: r, Gates: []Gate{{false, l[4]}, {true, l[5]}}, Provenance: Provenance{l[0], 1, []Input{{Name: l[4], Bytes: 9, SHA256: strings.Repeat("ab", 32)}}}}
}

// wide is the sample with further variables, each with up to two causes, and a test for every other pair.
func wide(t testing.TB, n int) *result.Result {
	r, random := sample(t), rand.New(rand.NewPCG(1, 2))
	g := &r.Graph
	for len(g.Nodes) < n {
		name := fmt.Sprint("V", len(g.Nodes))
		causes := [2]int{len(g.Nodes) - 1 - random.IntN(min(len(g.Nodes), 30)), random.IntN(3 * len(g.Nodes))}
		for i, other := range g.Nodes {
			if i == causes[0] || i == causes[1] {
				g.Edges = append(g.Edges, result.Edge{From: other, Marks: "o->", To: name})
			} else {
				r.Evidence.Separations = append(r.Evidence.Separations, result.Test{A: other, B: name, Statistic: 1, DF: 1, P: 0.32})
			}
		}
		g.Nodes, r.Data.Variables = append(g.Nodes, name), append(r.Data.Variables, result.Variable{Name: name, Levels: []string{"0", "1"}})
	}
	return r
}

// withDiagram is the sample with a diagram that has two edges between one pair, and lacks another.
func withDiagram(t testing.TB) *result.Result {
	r := sample(t)
	r.Diagram = &result.Diagram{
		Graph:         result.Graph{Nodes: r.Graph.Nodes, Edges: []result.Edge{{From: "Usage", Marks: "<->", To: "Renewed"}}},
		Fit:           result.Fit{Tests: 4, Threshold: 0.002, Violations: []result.Test{{A: "Region", B: "Usage", Given: []string{"Offer"}, Statistic: 40, DF: 2, P: 2e-9}}},
		Disagreements: []result.Change{{A: "Region", B: "Usage", After: "o->"}},
	}
	for _, e := range r.Graph.Edges {
		r.Diagram.Edges = append(r.Diagram.Edges, result.Edge{From: e.From, Marks: "-->", To: e.To})
	}
	return r
}

// manyLevels has a treatment and an outcome of n levels each, and one clear contrast far down.
func manyLevels(n int) *result.Result {
	q := result.Query{Do: []string{"X"}, Outcome: []string{"Y"}, Verdict: result.Verdict{Status: result.Identified}}
	xs, ys := make([]result.Levels, n), make([]result.Levels, n)
	for i := range n {
		xs[i], ys[i] = result.Levels{"X": fmt.Sprint("x", i)}, result.Levels{"Y": fmt.Sprint("y", i)}
	}
	about := func(x float64) result.Value {
		return result.Value{Estimate: &x, Interval: &result.Interval{x - 0.01, x + 0.01}}
	}
	for i, x := range xs {
		for j, y := range ys {
			q.Effects = append(q.Effects, result.Effect{Do: x, Outcome: y, Value: about(0.01)})
			c := result.Contrast{Do: x, Versus: xs[0], Outcome: y, Value: about(0)}
			if i == 200 && j == 250 {
				c.Value, c.Ratio = about(0.05), new(about(6))
			}
			if i > 0 {
				q.Contrasts = append(q.Contrasts, c)
			}
		}
	}
	return &result.Result{Level: 0.95, Queries: []result.Query{q}}
}

func batch() Index {
	answers := []Answer{{Name: "offer", Status: result.Identified}, {Name: "usage", Status: result.Uncertain}}
	return Index{Title: "nightly", Version: "v1.0.0", When: "2026-03-01 02:00 UTC", Gone: []string{"R&D"}, Jobs: []Job{
		{Name: "north", Link: "north/report.html", Answers: answers, Compared: true, ChangeCount: 3, Changes: []string{"usage: status was identified, and is now uncertain"}},
		{Name: "south", Link: "a:b #1?/100%/report.html", Answers: answers, Compared: true, Gates: []Gate{{false, "usage is uncertain"}, {true, "offer is identified"}}},
		{Name: "east", Link: "east/report.html", Answers: answers, Skipped: true, Compared: true, ChangeCount: 1, Changes: []string{"stale news"}, Warnings: []string{"Age is often missing"}},
		{Name: oddLabels[4], Failure: "west.csv:7: " + oddLabels[0] + " has 3 fields\nand the header 5"},
	}}
}

func written(t testing.TB, page Page) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, page); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func writtenIndex(t testing.TB, index Index) string {
	t.Helper()
	var out strings.Builder
	if err := WriteIndex(&out, index); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
