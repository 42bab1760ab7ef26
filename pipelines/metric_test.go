package pipelines_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/result"
)

const randomX = "knowledge: {tiers: [[Z], [X]], assignments: [{variable: X, depends_on: []}]}\n"

func TestARatioOfMeansHasTheDeltaMethodsInterval(t *testing.T) {
	var arms [2][][2]float64
	table := drawn("X,Views,Clicks", 4000, func(rng *rand.Rand, _ int) string {
		x, views, rate, clicks := coin(rng, 0.5), 1+rng.IntN(8), 0.4*rng.Float64(), 0
		for range views {
			clicks += coin(rng, rate+0.05*float64(x))
		}
		arms[x] = append(arms[x], [2]float64{float64(clicks), float64(views)})
		return fmt.Sprintf("%d,%d,%d", x, views, clicks)
	})
	var ratios [2]float64
	var variance float64
	for x, rows := range arms {
		var clicks, views float64
		for _, row := range rows {
			clicks, views = clicks+row[0], views+row[1]
		}
		ratios[x] = clicks / views
		for _, row := range rows {
			influence := (row[0] - ratios[x]*row[1]) / views
			variance += influence * influence
		}
	}
	q := analyse(t, must(prepared(t, table, "", "knowledge: {assignments: [{variable: X, depends_on: []}]}\nqueries: [{do: X, outcome: Clicks, per: Views}]"))).Queries[0]
	c := q.Contrasts[0]
	if got := width(c.Interval) / (2 * 1.96 * math.Sqrt(variance)); q.Per != "Views" || math.Abs(*c.Estimate-(ratios[1]-ratios[0])) > 1e-9 || math.Abs(got-1) > 0.02 {
		t.Errorf("got %v with %.3f of the width, want %v", *c.Estimate, got, ratios[1]-ratios[0])
	}
}

func TestARatioOfMeansIsAdjustedWithinItsConditions(t *testing.T) {
	table := drawn("G,Z,X,Views,Clicks", 20000, func(rng *rand.Rand, _ int) string {
		g, z := coin(rng, 0.5), coin(rng, 0.5)
		x := coin(rng, 0.2+0.6*float64(z))
		views := float64(10 + 20*z)
		return fmt.Sprintf("%d,%d,%d,%g,%.2f", g, z, x, views, views*(0.1+0.4*float64(z)+0.1*float64(x*g))+rng.NormFloat64())
	})
	q := analyse(t, must(prepared(t, table, "", `knowledge: {tiers: [[G, Z], [X]], assignments: [{variable: X, depends_on: Z}]}
queries: [{do: X, outcome: Clicks, per: Views, given: G}]`))).Queries[0]
	for g, c := range q.Contrasts {
		if !holds(c.Interval, 0.1*float64(g)) || width(c.Interval) > 0.01 || *c.Naive < 0.15 {
			t.Errorf("at G = %d: got %v, and the naive %v", g, c.Interval, *c.Naive)
		}
	}
}

func TestAHeavyRowIsNamedAndCanBeCapped(t *testing.T) {
	table := drawn("Z,X,Y,Capped", 1000, func(rng *rand.Rand, i int) string {
		y := math.Round(1000*rng.Float64()) / 10
		if i == 7 {
			y = 48000
		}
		return fmt.Sprintf("%d,%d,%g,%g", coin(rng, 0.5), i%2, y, min(y, 90))
	})
	queries := analyse(t, must(prepared(t, table, "", `knowledge: {assignments: [{variable: X, depends_on: []}]}
queries: [{do: X, outcome: Y}, {do: X, outcome: Y, cap: 90}, {do: X, outcome: Capped}, {do: X, outcome: Y, cap: {quantile: 0.9}}]`))).Queries
	expect(t, queries[0].Verdict, result.Identified, pipelines.HeavyRow, "One row (Y = 48000, X = 1) carries 100%")
	if got, want := queries[1].Contrasts[0], queries[2].Contrasts[0]; len(queries[1].Reasons) > 0 || math.Abs(*got.Estimate-*want.Estimate) > 1e-9 || math.Abs(width(got.Interval)-width(want.Interval)) > 1e-9 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if limit := *queries[3].Cap; math.Abs(limit-90) > 2.5 {
		t.Errorf("the cap is %v", limit)
	}
}

func TestACapLeavesARareOutcomeItsValues(t *testing.T) {
	table := drawn("Z,X,Y", 20000, func(rng *rand.Rand, i int) string {
		return fmt.Sprintf("%d,%d,%g", coin(rng, 0.5), coin(rng, 0.5), float64(max(0, i-19899))/2)
	})
	if r := analyse(t, must(prepared(t, table, "", randomX+"queries: [{do: X, outcome: Y, cap: {quantile: 0.99}}]"))); *r.Queries[0].Cap != 49.5 {
		t.Errorf("the cap is %v", *r.Queries[0].Cap)
	}
	_, err := pipelines.Analyse(t.Context(), must(prepared(t, table, "", randomX+"queries: [{do: X, outcome: Y, cap: 0}]")), pipelines.Options{})
	if !strings.Contains(fmt.Sprint(err), "raise it") {
		t.Errorf("got %v", err)
	}
}

func TestAScorecardAllowsForItsMetrics(t *testing.T) {
	table := drawn("Z,X,A,B,C", 3000, func(rng *rand.Rand, i int) string {
		return fmt.Sprintf("%d,%d,%d,%.2f,%d", coin(rng, 0.5), i%3, coin(rng, 0.3), 5+rng.NormFloat64(), rng.IntN(3))
	})
	const ask = "queries: [{do: X, outcome: A}, {do: X, outcome: B}, {do: X, outcome: C}, {do: X, outcome: A, given: Z}]\n"
	r := analyse(t, must(prepared(t, table, "", randomX+ask)))
	wider := analyse(t, must(prepared(t, table, "", randomX+ask+"uncertainty: {level: 0.9875}")))
	for i, q := range r.Queries {
		got, want := q.Contrasts[0].Scorecard, wider.Queries[i].Contrasts[0]
		if (got != nil) != (i < 2) || got != nil && !reflect.DeepEqual(*got, result.Scorecard{Interval: want.Interval, Ratio: want.Ratio.Interval}) {
			t.Errorf("%s: got %+v", q.Name, got)
		}
		if q.Contrasts[0].TippingOdds != nil || len(q.Moved) > 0 || len(q.Split.Arms) != 3 {
			t.Errorf("%s: got %+v", q.Name, q)
		}
	}
}

func TestAConditionThatTheTreatmentMovesIsMarked(t *testing.T) {
	table := drawn("X,M,Y", 2000, func(rng *rand.Rand, _ int) string {
		x, u := coin(rng, 0.5), coin(rng, 0.5)
		return fmt.Sprintf("%d,%d,%d", x, coin(rng, 0.1+0.4*float64(x+u)), coin(rng, 0.1+0.8*float64(u)))
	})
	q := analyse(t, must(prepared(t, table, "", "knowledge: {diagram: {edges: [X --> M, M <-> Y]}}\nqueries: [{do: X, outcome: Y, given: M}]"))).Queries[0]
	if expect(t, q.Verdict, result.Identified, pipelines.MovedCondition, "no effects"); !reflect.DeepEqual(q.Moved, []string{"M"}) {
		t.Errorf("got %v", q.Moved)
	}
}

func TestFaultsOfAMetric(t *testing.T) {
	const table = "Z,X,Y,V,Word\n0,0,1,2,a\n1,1,2,3,b\n0,1,0,1,a\n1,0,3,4,b\n"
	for job, want := range map[string]string{
		"queries: [{do: X, outcome: Y, per: V}]":                       "an assignment",
		randomX + "queries: [{do: X, outcome: Y, per: Word}]":          "needs numbers",
		randomX + "queries: [{do: X, outcome: Y, per: Y}]":             "already in the query",
		randomX + "queries: [{do: X, outcome: Y, per: W}]":             `no column "W"`,
		randomX + "queries: [{do: X, outcome: [Y, V], cap: 2}]":        "a single outcome",
		randomX + "queries: [{do: X, outcome: Y, cap: {quantile: 9}}]": "between 0 and 1",
	} {
		if _, err := prepared(t, table, "", job); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", job, err)
		}
	}
}

func TestARuleShowsTheEffectOfItsAction(t *testing.T) {
	// The log already does what the rules do nine times in ten, so their lifts are a tenth of their effects.
	table := drawn("Z,X,Y", 8000, func(rng *rand.Rand, i int) string {
		x := coin(rng, 0.1+0.8*float64(i%2))
		return fmt.Sprintf("%d,%d,%.2f", i%2, x, float64(x*(5*(i%2)-2))+rng.NormFloat64())
	})
	r := analyse(t, must(prepared(t, table, "", `knowledge: {assignments: [{variable: X, depends_on: Z}]}
policies: [{action: X, outcome: Y, utility: numeric, cost: {1: 0.5}, rules: [{when: {Z: 1}, choose: 1}, {choose: 0}]}]`)))
	for i, rule := range r.Policies[0].Rules {
		if rule.Versus != fmt.Sprint(i) || !holds(rule.Effect.Interval, 2.5) || width(rule.Effect.Interval) > 0.3 {
			t.Errorf("rule %d: got %v against %s", i+1, rule.Effect.Interval, rule.Versus)
		}
	}
}
