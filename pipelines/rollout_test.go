package pipelines_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

const onTrends = "knowledge: {parallel_trends: [X]}\nqueries: [{do: X, outcome: Y, among: {X: live}}]"

var panelRoles = dataset.Options{Unit: "shop", Time: "week"}

// stores has 80 of them over 10 weeks, in 16 chains. The treatment, whose label sorts first, adds 2.
func stores(t *testing.T, o dataset.Options, drift float64, live func(store, week int) bool) *dataset.Table {
	rng, text := seeded(5), "shop,week,Size,Chain,Pilot,X,Y\n"
	for store := range 80 {
		level, size, pilot := 5*rng.NormFloat64(), rng.NormFloat64(), live(store, 9)
		for week := range 10 {
			x, y := "old", level+float64(week)+rng.NormFloat64()
			if live(store, week) {
				x, y = "live", y+2
			}
			if pilot {
				y += drift * float64(week)
			}
			text += fmt.Sprintf("s%d,%d,%.3f,c%d,%v,%s,%.2f\n", store, week, size, store%16, pilot, x, y)
		}
	}
	table, _, err := dataset.Read(t.Context(), strings.NewReader(text), "stores", o)
	return must(table, err)
}

func inWaves(store, week int) bool { return week >= []int{5, 7, 10, 10}[store%4] }

func TestARolloutFindsItsCovariatesAndGroups(t *testing.T) {
	q := run(t, stores(t, panelRoles, 0, inWaves), onTrends).Queries[0]
	expect(t, q.Verdict, result.Identified, "", "")
	if c := q.Contrasts[0]; !holds(c.Interval, -2) || width(c.Interval) > 1.5 || len(c.Events) != 11 {
		t.Errorf("old against live is %v, with %d events", c.Interval, len(c.Events))
	}
	if r := q.Rollout; !slices.Equal(r.Covariates, []string{"Size"}) || r.Groups != "Chain" || r.Started != 40 || r.Starts != 2 || r.Step != "week" {
		t.Errorf("the rollout is %+v", r)
	}
	none := strings.Replace(onTrends, "[X]", "[{variable: X, given: []}]", 1)
	if r := run(t, stores(t, panelRoles, 0, inWaves), none).Queries[0].Rollout; len(r.Covariates) > 0 {
		t.Errorf("it allows for %v, though the job names none", r.Covariates)
	}
}

func TestDoubtsAboutARollout(t *testing.T) {
	for _, c := range []struct {
		drift float64
		live  func(store, week int) bool
		code  result.Code
		words string
	}{
		{0.5, inWaves, robustness.DivergingTrends, "did not move as"},
		{0, func(store, week int) bool { return week >= 3+store%4 }, robustness.Unsupported, "is left to compare with"},
		{0, func(store, week int) bool { return store%4 == 0 || store == 1 && week > 4 }, robustness.PartOfRollout, "Only 5 of the 205"},
		{0, func(store, _ int) bool { return store%4 == 0 }, robustness.Unsupported, "both before and after"},
		{0, func(store, week int) bool { return store > 0 && week > 4 }, robustness.FewUnits, "one unit to compare with"},
	} {
		q := run(t, stores(t, panelRoles, c.drift, c.live), onTrends).Queries[0]
		if expect(t, q.Verdict, result.Uncertain, c.code, c.words); !holds(q.Contrasts[0].Interval, -2) {
			t.Errorf("%s: the interval %v misses", c.code, q.Contrasts[0].Interval)
		}
	}
}

func TestARolloutIsSuggestedWhereUnitsKeepTheTreatment(t *testing.T) {
	suggestion := func(o dataset.Options, live func(store, week int) bool) string {
		for _, s := range run(t, stores(t, o, 0, live), "queries: [{do: X, outcome: Y}]").Queries[0].Suggestions {
			if s.Code == "parallel_trends" {
				return s.Message
			}
		}
		return ""
	}
	if got := suggestion(dataset.Options{}, inWaves); !strings.Contains(got, "set `unit: shop` and `time: week` under data, ask with `among: {X: live}`") {
		t.Errorf("the suggestion is %q", got)
	}
	if got := suggestion(panelRoles, func(store, week int) bool { return (store+week)%3 == 0 }); got != "" {
		t.Errorf("a treatment that comes and goes gets %q", got)
	}
}
