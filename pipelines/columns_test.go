package pipelines_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/result"
	"github.com/dopag/dopag/pipelines/robustness"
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
