package pipelines_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

// extended returns the table with a further column, which is worked out from each unit's level of another.
func extended(table *dataset.Table, name, from string, code func(unit int, l dataset.Level) dataset.Level) *dataset.Table {
	var columns []dataset.Column
	for v := range dataset.Var(table.Width()) {
		column := dataset.Column{Name: table.Name(v), Labels: table.Labels(v)}
		for row, l := range table.Codes(v) {
			column.Codes = append(column.Codes, slices.Repeat([]dataset.Level{l}, int(table.Weights()[row]))...)
		}
		columns = append(columns, column)
	}
	further := dataset.Column{Name: name, Labels: []string{"a", "b"}}
	for unit, l := range columns[slices.Index(table.Names(), from)].Codes {
		further.Codes = append(further.Codes, code(unit, l))
	}
	return must(dataset.New(append(columns, further), nil))
}

func TestACopyOfTheCauseIsNotTakenForIt(t *testing.T) {
	table := extended(model(1, "A --> X; B --> X; X --> Y").Sample(seeded(1), 50_000), "Copy", "X", func(_ int, l dataset.Level) dataset.Level { return l })
	for _, q := range run(t, table, "queries: [{do: X, outcome: Y}, {do: Copy, outcome: Y}]").Queries {
		if c := q.Contrasts[0]; q.Status == result.Identified || !holds(c.Interval, 0) || !holds(c.Interval, *c.Naive) {
			t.Errorf("%s is %s, in %v", q.Name, q.Status, *c.Interval)
		}
	}
}

func TestAQuestionAboutAnEmptyColumnSpoilsNoOther(t *testing.T) {
	rng := seeded(2)
	table := extended(model(1, "A --> X; B --> X; X --> Y").Sample(rng, 20_000), "Survey", "X", func(int, dataset.Level) dataset.Level {
		if rng.IntN(100) > 0 {
			return dataset.Missing
		}
		return dataset.Level(rng.IntN(2))
	})
	const policy = "policies: [{name: p, action: X, outcome: Y, utility: {b: 1}, rules: [{choose: a}]}]\n"
	alone, both := run(t, table, policy+xOnY), run(t, table, policy+"queries: [{do: X, outcome: Survey}, {do: X, outcome: Y}]")
	expect(t, both.Queries[1].Verdict, result.Identified, robustness.OwnGraph, "Gaps in Survey")
	if !reflect.DeepEqual(alone.Queries[0].Effects, both.Queries[1].Effects) || !reflect.DeepEqual(alone.Policies[0].Lift, both.Policies[0].Lift) {
		t.Errorf("alone it is %+v, and beside the other %+v", alone.Queries[0], both.Queries[1])
	}
}

func TestNoEffectIsAsSharpAsTheGraphsRows(t *testing.T) {
	table := extended(counted("X Y Z", "a a a 5000", "a b a 5000", "b a b 5000", "b b b 5000", "a a b 5000", "a b b 5000", "b a a 5000", "b b a 5000"),
		"Rare", "X", func(unit int, _ dataset.Level) dataset.Level {
			return []dataset.Level{0, 1, dataset.Missing}[min(unit%50, 2)]
		})
	widthWith := func(known string) float64 { return width(run(t, table, xOnY+known).Queries[0].Contrasts[0].Interval) }
	// The assignment keeps Rare, and so leaves the graph one row in 25.
	if ratio := widthWith("knowledge: {assignments: [{variable: Z, depends_on: [Rare]}]}") / widthWith(""); ratio < 4.5 {
		t.Errorf("the interval is %.1f times as wide", ratio)
	}
}

func TestAGivenGraphMayHaveAWitnessOfHundredsOfLevels(t *testing.T) {
	rng, text := seeded(6), new(strings.Builder)
	text.WriteString("W,I,X,B1,B2,Y\n")
	coin := func(p float64) float64 { return float64(int(rng.Float64() + p)) }
	for range 20_000 {
		w, i := rng.IntN(399), coin(0.5)
		x, b1, b2 := coin(0.2+0.3*i+0.3*float64(w%2)), coin(0.2+0.6*float64(w%2)), coin(0.2+0.2*float64(w%3))
		fmt.Fprintf(text, "w%d,%g,%g,%g,%g,%g\n", w, i, x, b1, b2, coin(0.1+0.2*x+0.3*b1+0.2*b2))
	}
	table, _, err := dataset.Read(t.Context(), strings.NewReader(text.String()), "levels", dataset.Options{})
	p := bind(t, must(table, err), xOnY)
	p.Graph = given(p.Table, "W o-> X; I o-> X; X --> Y; W o-o B1; W o-o B2; B1 --> Y; B2 --> Y")
	q := analyse(t, p).Queries[0]
	if c := q.Contrasts[1]; q.Status != result.Identified || !slices.Contains(q.Witnesses[0].Variables, "W") || !holds(c.Interval, 0.2) || width(c.Interval) > 0.09 {
		t.Errorf("%s by %s, in %v: %v", q.Status, q.Formula.Text, *c.Interval, q.Reasons)
	}
}

func TestAPolicyNeedsOnlyTheContextsThatOccur(t *testing.T) {
	// Three columns have 80 × 80 × 40 combinations, of which 160 occur.
	rng, text := seeded(7), new(strings.Builder)
	text.WriteString("A,B,C,X,Y\n")
	for range 30_000 {
		z, x := rng.IntN(160), rng.IntN(2)
		fmt.Fprintf(text, "a%d,b%d,c%d,%d,%t\n", z%80, z/2, z/4, x, rng.Float64() < 0.3+0.2*float64(x))
	}
	table, _, err := dataset.Read(t.Context(), strings.NewReader(text.String()), "contexts", dataset.Options{})
	p := run(t, must(table, err), `
knowledge: {tiers: [[A, B, C], [X]], assignments: [{variable: X, depends_on: []}]}
policies: [{name: p, action: X, outcome: Y, utility: {true: 1}, rules: [{when: {A: a0, B: b0, C: c0}, choose: 0}, {choose: 1}]}]`).Policies[0]
	if p.Status != result.Identified || !holds(p.Value.Interval, 0.5-0.2/160) || width(p.Value.Interval) > 0.02 {
		t.Errorf("%s in %v: %v", p.Status, *p.Value.Interval, p.Reasons)
	}
}
