package pipelines_test

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

const whatDrivesY = "queries: [{outcome: Y}, {do: X, outcome: Y}]\n"

func rolesOf(d result.Drivers) map[string]result.Role {
	roles := map[string]result.Role{}
	for _, c := range d.Columns {
		roles[c.Variable] = c.Role
	}
	return roles
}

func TestAQueryWithoutATreatmentRanksTheOtherColumns(t *testing.T) {
	m := model(1, "A --> X; B --> X; X --> Y; L --> C; L --> Y; Y --> After; Noise")
	r := run(t, m.Sample(seeded(1), 50_000), whatDrivesY+"knowledge: {tiers: [[A, B, C, Noise], [X], [Y], [After]]}")
	d, want := r.Drivers[0], map[string]result.Role{
		"X": result.Cause, "A": result.PossibleCause, "B": result.PossibleCause, "C": result.PossibleCause, "After": result.NotACause, "Noise": result.NotACause,
	}
	if got := rolesOf(d); !maps.Equal(got, want) || d.Name != "drivers-of-Y" || d.Comparisons != 5 {
		t.Fatalf("%s has the roles %v, from %d comparisons", d.Name, got, d.Comparisons)
	}
	first, alone := d.Columns[0], r.Queries[0].Contrasts[1]
	if ratio := width(first.Interval) / width(alone.Interval); first.Query != "drivers-of-Y/X" || *first.Estimate != *alone.Estimate || ratio < 1.3 || ratio > 1.33 {
		t.Errorf("the first is %+v in %v, and alone it has %v", first, *first.Interval, *alone.Interval)
	}
	if second := d.Columns[1]; second.Measure == result.IdentifiedEffect || d.Next == nil || d.Next.Variables[0] != second.Variable || len(r.Queries) != 7 {
		t.Errorf("the second is %+v, and the advice %+v, with %d answers", second, d.Next, len(r.Queries))
	}
}

func TestFewRowsRuleNoCauseOut(t *testing.T) {
	d := run(t, counted("X Y", "a a 10", "a b 10", "b a 10", "b b 10"), whatDrivesY).Drivers[0]
	if d.Columns[0].Role != result.PossibleCause {
		t.Errorf("got %+v in %v", d.Columns[0], *d.Columns[0].Interval)
	}
}

func TestDriversTakeNoOtherKeyAndNoGate(t *testing.T) {
	for job, want := range map[string]string{
		"queries: [{outcome: Y, given: X}]":                          "takes no other key",
		"queries: [{outcome: [X, Y]}]":                               "one `outcome`",
		"queries: [{name: d, outcome: Y}]\ngates: {identified: [d]}": "ranks many columns",
	} {
		if _, err := config.Parse([]byte("data: {path: unused.csv}\n"+job), "job.yaml", config.Overrides{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", job, err)
		}
	}
}

func TestANumberIsRankedByItsSlopeOverOneStandardDeviation(t *testing.T) {
	rng, text := seeded(1), new(strings.Builder)
	text.WriteString("X,Noise,Y,After,Other\n")
	for range 20_000 {
		x, other := 3*rng.NormFloat64(), rng.NormFloat64()
		y := 0.2*x + rng.NormFloat64()
		fmt.Fprintf(text, "%.3f,%.3f,%.3f,%.3f,%.3f\n", x, rng.NormFloat64(), y, y+other+rng.NormFloat64(), other)
	}
	table, _, err := dataset.Read(t.Context(), strings.NewReader(text.String()), "numbers", dataset.Options{})
	d := run(t, must(table, err), "queries: [{outcome: Y}]\nknowledge: {assignments: [{variable: X, depends_on: []}]}").Drivers[0]
	first, roles := d.Columns[0], rolesOf(d)
	if first.Variable != "X" || first.Role != result.Cause || math.Abs(first.Step-3) > 0.1 || !holds(first.Interval, 0.6) || width(first.Interval) > 0.12 {
		t.Errorf("the first is %+v in %v", first, *first.Interval)
	}
	if roles["Noise"] != result.NotACause || roles["After"] == result.Cause {
		t.Errorf("the roles are %v", roles)
	}
}

func TestAnAssignedColumnIsACauseEvenIfTheGraphLacksItsEdge(t *testing.T) {
	d := run(t, counted("X Y", "a a 5100", "a b 4900", "b a 4920", "b b 5080"), whatDrivesY+"knowledge: {assignments: [{variable: X, depends_on: []}]}").Drivers[0]
	if d.Columns[0].Role != result.Cause {
		t.Errorf("got %+v in %v", d.Columns[0], *d.Columns[0].Interval)
	}
}

func TestAColumnOfManyLabelsIsNotRanked(t *testing.T) {
	rng, text := seeded(1), new(strings.Builder)
	text.WriteString("Shop,X,Y\n")
	for range 2000 {
		fmt.Fprintf(text, "s%d,%d,%d\n", rng.IntN(30), rng.IntN(2), rng.IntN(2))
	}
	table, _, err := dataset.Read(t.Context(), strings.NewReader(text.String()), "shops", dataset.Options{})
	if d := run(t, must(table, err), whatDrivesY).Drivers[0]; len(d.Columns) != 1 || d.Comparisons != 1 || d.LeftOut[0] != "Shop" {
		t.Errorf("got %+v", d)
	}
}
