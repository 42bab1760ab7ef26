package words

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

func sample(t *testing.T) *result.Result {
	t.Helper()
	data, err := os.ReadFile("../testdata/result.json")
	if err != nil {
		t.Fatal(err)
	}
	r, err := result.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func value(x, low, high float64) result.Value {
	return result.Value{Estimate: &x, Interval: &result.Interval{low, high}}
}

func TestFiguresRoundNothingAway(t *testing.T) {
	for _, c := range []struct {
		unit Unit
		result.Value
		want string
	}{
		{Chance(), value(0.41, 0.39, 0.43), "41.0% 39.0% to 43.0%"},
		{Chance(), value(0.00012, 0.0001, 0.00015), "0.012% 0.010% to 0.015%"},
		{Chance(), value(0.99988, 0.99985, 0.9999), "99.988% 99.985% to 99.990%"},
		{Chance(), value(0.5, 0.4999, 0.5001), "50.00% 49.99% to 50.01%"},
		{Chance().Difference(), value(-0.12, -0.25, 0.01), "−12.0 −25.0 to +1.0"},
		{Chance().Difference(), value(-1e-17, 0, 0), "0.0 0.0 to 0.0"},
		{Amount(1), value(12345.6, 12000, 13000), "12,346 12,000 to 13,000"},
		{Amount(1).Difference(), result.Value{Bounds: &result.Interval{-1, 2}}, "– −1.00 to +2.00"},
		{Amount(1).Difference(), result.Value{}, "– –"},
		{Amount(1), value(1234567.8, 1.1e6, 1.4e6), "1,230,000 1,100,000 to 1,400,000"},
		{Amount(1).Difference(), value(7147.3, -891234, 1.17e6), "+7,150 −891,000 to +1,170,000"},
		{Amount(1), value(1e9+0.5, 1e9-2, 1e9+3), "1,000,000,000 999,999,998 to 1,000,000,003"},
		{Amount(1), value(2019.34, 2019.29, 2019.38), "2,019.34 2,019.29 to 2,019.38"},
		{Amount(1), value(4.56e15, 9e14, 8e15), "4.56e15 0.90e15 to 8.00e15"},
		{Amount(1e-19).Difference(), value(1.6e-19, -2e-20, 3e-19), "+1.60e-19 −0.20e-19 to +3.00e-19"},
		{Amount(5000).Difference(), value(1e-12, -1e-11, 1e-11), "0 0 to 0"},
	} {
		if f := c.unit.Figure(c.Value); f.Point()+" "+f.Range() != c.want {
			t.Errorf("got %s %s, want %s", f.Point(), f.Range(), c.want)
		}
	}
}

func TestSmallPhrases(t *testing.T) {
	for want, got := range map[string]string{
		"<1% >99% 0% 100%":                 strings.Join([]string{Share(0.001), Share(0.999), Share(0), Share(1)}, " "),
		"97.5%":                            Level(0.975),
		"1 row, 1,000,000 rows":            Count(1, "row") + ", " + Count(1000000, "row"),
		"a, b, c, d, e, f, g and 3 others": List(strings.Split("abcdefghij", "")),
		"a\ufffd[2J\ufffdé":                Printable("a\x1b[2J\u202eé"),
		"statistic 9.0, 1 df, p < 1e-300":  Statistic(result.Test{Statistic: 9, DF: 1}),
		"has B o-> A in place of A --> B":  Change(result.Change{A: "A", B: "B", Before: "-->", After: "<-o"}),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPairReadsTheSameFromEitherEnd(t *testing.T) {
	r := sample(t)
	forth, back := Pairs(r, [2]string{"Usage", "Renewed"})[0], Pairs(r, [2]string{"Renewed", "Usage"})[0]
	if forth.Marks != "-->" || back.Marks != "<--" || forth.Meaning() != back.Meaning() || !strings.HasPrefix(back.Meaning(), "Usage causes Renewed") {
		t.Errorf("got %+v and %+v", forth, back)
	}
	for _, p := range []Pair{forth, back} {
		if share, known := p.StableShare(); !known || share != 0.6 || p.Repair.After != p.Marks {
			t.Errorf("%s to %s: %+v", p.A, p.B, p)
		}
	}
}

func TestAPairInTheJobsDiagram(t *testing.T) {
	r := sample(t)
	r.Diagram = &result.Diagram{
		Graph:         result.Graph{Nodes: r.Graph.Nodes, Edges: []result.Edge{{From: "Renewed", Marks: "-->", To: "Usage"}, {From: "Usage", Marks: "<->", To: "Renewed"}}},
		Disagreements: []result.Change{{A: "Usage", B: "Renewed", Before: "<--", After: "-->"}},
	}
	got := strings.Join(Pairs(r, [2]string{"Usage", "Renewed"})[0].Drawn(), " ")
	if !strings.Contains(got, "has Renewed --> Usage and Usage <-> Renewed. The diagram implies Renewed --> Usage, but the learned graph has Usage --> Renewed.") {
		t.Error(got)
	}
}

func TestWhyAPairIsAsItIs(t *testing.T) {
	for want, p := range map[string]Pair{
		"The given graph has no such edge":          {},
		"ran out of its budget":                     {Learned: true, Marks: "o-o", Unfinished: true},
		"The tests removed this edge":               {Learned: true, Marks: "o-o", Repair: &result.Change{After: "o-o"}},
		"knowledge rules the edge out":              {Learned: true, Separation: &result.Test{Known: true}},
		"too few or too uniform":                    {Learned: true, Separation: &result.Test{Untested: true}},
		"although a test finds them dependent":      {Learned: true, Separation: &result.Test{P: 0.001}, alpha: 0.01},
		"No dependence shows with C and D held fix": {Learned: true, Separation: &result.Test{Given: []string{"C", "D"}, P: 0.4}, alpha: 0.01},
	} {
		if got := p.Presence(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOneStepIsToldOnce(t *testing.T) {
	p := Pair{Orientations: []result.Orientation{
		{Other: "B", At: "A", Mark: "tail", Rule: pag.Known}, {Other: "A", At: "B", Mark: "arrow", Rule: pag.Known},
	}}
	if got, want := p.Reasons(), "Arrowhead at B and tail at A, so A causes B: the job's knowledge says so."; !slices.Equal(got, []string{want}) {
		t.Errorf("got %q", got)
	}
	if p.Orientations[1].Rule = pag.R0; len(p.Reasons()) != 2 {
		t.Errorf("got %q", p.Reasons())
	}
}

func TestEveryRuleHasWords(t *testing.T) {
	selection := []pag.Rule{pag.R5, pag.R6, pag.R7}
	for _, rule := range append([]pag.Rule{pag.R0, pag.R1, pag.R2, pag.R3, pag.R4, pag.R8, pag.R9, pag.R10}, selection...) {
		got := orientation(result.Orientation{Other: "B", At: "A", Mark: "tail", Rule: rule, Because: []string{"Third"}})
		hedged := slices.Contains(selection, rule)
		if !strings.Contains(got, "A causes B") || !strings.Contains(got, string(rule)) || strings.Contains(got, "%!") ||
			strings.Contains(got, "selected") != hedged || strings.Contains(got, "Third") == hedged {
			t.Errorf("%s: %s", rule, got)
		}
	}
}
