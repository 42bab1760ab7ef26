package diff

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/pipelines/result"
)

func around(x, halfWidth float64) result.Value {
	return result.Value{Estimate: &x, Interval: &result.Interval{x - halfWidth, x + halfWidth}}
}

func withEffects(values ...result.Value) *result.Result {
	q := result.Query{Name: "q", Verdict: result.Verdict{Status: result.Identified}}
	for i, v := range values {
		q.Effects = append(q.Effects, result.Effect{Do: result.Levels{"X": fmt.Sprint(i)}, Outcome: result.Levels{"Y": "y"}, Value: v})
	}
	return &result.Result{Level: 0.95, Queries: []result.Query{q}}
}

func TestEveryKindOfChange(t *testing.T) {
	before, after := withEffects(around(0.2, 0.01), around(0.5, 0.1)), withEffects(around(0.3, 0.01), around(0.55, 0.1))
	slices.Reverse(after.Queries[0].Effects)
	before.Queries[0].Formula = &result.Formula{Text: "P(Y | X)"}
	after.Queries[0].Verdict = result.Verdict{Status: result.Uncertain, Formula: &result.Formula{Text: "P(Y)"}}
	after.Policies = []result.Policy{{Name: "p", Verdict: result.Verdict{Status: result.Identified}}}
	before.Data.Variables = []result.Variable{{Name: "X", Levels: []string{"0", "1"}}}
	after.Data.Variables = []result.Variable{{Name: "X", Levels: []string{"0", "1", "2"}}}
	before.Graph.Edges = []result.Edge{{From: "A", Marks: "<->", To: "B"}, {From: "X", Marks: "-->", To: "Y"}, {From: "A", Marks: "o-o", To: "X"}}
	after.Graph.Edges = []result.Edge{{From: "B", Marks: "<->", To: "A"}, {From: "Y", Marks: "-->", To: "X"}}
	var got []string
	for _, change := range Compare(before, after) {
		got = append(got, change.String())
	}
	want := []string{
		"p is new: identified",
		"q: status was identified, and is now uncertain",
		"q: formula was P(Y | X), and is now P(Y)",
		"q: P(Y=y | do(X=0)) was 0.2 [0.19, 0.21] (identified), and is now 0.3 [0.29, 0.31] (uncertain)",
		"X was {0, 1}, and is now {0, 1, 2}",
		"edge is gone: it was A o-o X",
		"edge was X --> Y, and is now Y --> X",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if same := Compare(after, after); len(same) > 0 {
		t.Errorf("a result differs from itself: %v", same)
	}
}

func TestNoiseIsRarelyReportedAndAShiftNearlyAlways(t *testing.T) {
	const trials, sd = 1000, 0.01
	rng := rand.New(rand.NewPCG(1, 2))
	night := func(shift float64) *result.Result {
		values := []result.Value{around(0.5+shift+sd*rng.NormFloat64(), 1.96*sd)}
		for range 19 {
			values = append(values, around(0.5+sd*rng.NormFloat64(), 1.96*sd))
		}
		return withEffects(values...)
	}
	var alarms, found int
	for range trials {
		alarms += min(1, len(Compare(night(0), night(0))))
		found += min(1, len(Compare(night(0), night(8*sd))))
	}
	if alarms < 0.03*trials || alarms > 0.07*trials || found < 0.98*trials {
		t.Errorf("of %d nights, %d raised a false alarm and %d found a real shift", trials, alarms, found)
	}
}

func TestBoundsMoveOnlyWhenTheyPart(t *testing.T) {
	between := func(low, high float64) *result.Result {
		return withEffects(result.Value{Bounds: &result.Interval{low, high}, Interval: &result.Interval{low - 0.01, high + 0.01}})
	}
	if overlapping, apart := Compare(between(0.1, 0.5), between(0.4, 0.9)), Compare(between(0.1, 0.5), between(0.6, 0.9)); len(overlapping) != 0 || len(apart) != 1 {
		t.Errorf("got %v and %v", overlapping, apart)
	}
	if d := Drifts(between(0.1, 0.5), between(0.4, 0.9))["q"]; math.Abs(d.Distance-0.4) > Rounding {
		t.Errorf("the drift is %v", d.Distance)
	}
}

func lines(before, after *result.Result) string {
	var text strings.Builder
	for _, change := range Compare(before, after) {
		fmt.Fprintln(&text, change)
	}
	return text.String()
}

func TestMeansCompanionsAndSettings(t *testing.T) {
	night := func(mean, adjusted, cost float64, estimator result.Estimator, bins ...string) *result.Result {
		do, outcome := result.Levels{"X": "1"}, result.Levels{"Y": result.Mean}
		return &result.Result{
			Level: 0.95, Data: result.Data{Variables: []result.Variable{{Name: "Y", Numeric: true, Levels: bins}}},
			Queries: []result.Query{{
				Name: "q", Among: do, Verdict: result.Verdict{Status: result.NotIdentified, Estimator: estimator},
				Effects: []result.Effect{{Do: do, Outcome: outcome, Value: around(mean, 500)}},
				Contrasts: []result.Contrast{{
					Do: do, Versus: result.Levels{"X": "0"}, Outcome: outcome,
					Companions: result.Companions{Adjusted: new(around(adjusted, 10)), TippingOdds: new(adjusted / 50)},
				}},
			}},
			Policies: []result.Policy{{Name: "p", Decision: result.Decision{Cost: map[string]float64{"mail": cost}}}},
		}
	}
	before, after := night(20000, 100, 1, result.PlugIn, "<3"), night(31234, 200, 2, result.DoublyRobust, "<4")
	const want = `p: the cost of mail was 1, and is now 2
q: estimator was plug_in, and is now doubly_robust
q: E(Y | do(X=1), among X=1) was 20000 [19500, 20500] (not identified), and is now 31234 [30734, 31734] (not identified)
q: E(Y | do(X=1), among X=1) minus that at X=0, if the covariates hold all the confounding, was 100 [90, 110] (not identified, tipping odds 2), and is now 200 [190, 210] (not identified, tipping odds 4)
`
	if got := lines(before, after); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := lines(night(20000, 100, 1, ""), night(20100, 101, 1, result.PlugIn)); got != "" {
		t.Errorf("noise, or a result without an estimator, gives\n%s", got)
	}
	if d := Drifts(before, after)["q"]; d.Distance != 11234 || d.Compared != 1 {
		t.Errorf("got %+v", d)
	}
}

func TestTheShareOfUnitsThatAPolicyTreatsDifferently(t *testing.T) {
	night := func(forNew string) *result.Result {
		return &result.Result{Policies: []result.Policy{{Name: "p", Context: []string{"Z"}, Learned: true, Contexts: []result.ContextValue{
			{When: result.Levels{"Z": "new"}, Share: 0.57, Choose: map[string]float64{forNew: 1}},
			{When: result.Levels{"Z": "old"}, Share: 0.43, Choose: map[string]float64{"none": 1}},
		}}}}
	}
	if got := lines(night("none"), night("mail")) + lines(night("mail"), night("mail")); got != "p: it treats 57% of the units differently\n" {
		t.Errorf("got %q", got)
	}
}
