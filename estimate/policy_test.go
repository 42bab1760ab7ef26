package estimate_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
)

var byContext = estimate.PlugIn(yDoXZ, prob(Y, X, Z))

func when(z dataset.Level, choose ...float64) estimate.Rule {
	return estimate.Rule{When: []estimate.Condition{{Var: Z, Levels: []dataset.Level{z}}}, Choose: choose}
}

func always(choose ...float64) estimate.Rule { return estimate.Rule{Choose: choose} }

func policy(rules ...estimate.Rule) *estimate.Policy {
	return &estimate.Policy{Action: X, Outcome: Y, Rules: rules, Utility: []float64{0, 1}}
}

func value(t *testing.T, data *dataset.Table, e estimate.Estimand, policies ...*estimate.Policy) *estimate.PolicyValues {
	t.Helper()
	var candidates []estimate.Candidate
	for _, p := range policies {
		candidates = append(candidates, estimate.Candidate{Policy: p, Estimand: e})
	}
	return must(estimate.EvaluatePolicies(t.Context(), data, candidates, usual))
}

func TestPolicyThatLeavesTheLog(t *testing.T) {
	values := value(t, gappy, byContext, policy(when(1, 1, 0), always(0, 1)), policy(when(0, 0, 1), always(0, 1)), policy(when(0, 1, 0), always(0, 1)))
	inside, outside := values.Policies[0], values.Policies[1]
	expect(t, "inside", inside.Value, 0.7, 0.7, 0.7, 0)
	expect(t, "its lift", inside.Lift, 0.2, 0.2, 0.2, 0)
	expect(t, "outside", outside.Value, 0.75, 0.6, 0.8, 0.2)
	expect(t, "its lift", outside.Lift, 0.25, 0.1, 0.3, 0.2)
	expect(t, "its tried context", outside.Contexts[0].Value, 0.75, 0.75, 0.75, 0)
	expect(t, "its untried context", outside.Contexts[1].Value, math.NaN(), 0, 1, 1)
	expect(t, "outside minus inside", values.Differences[0].Value, 0.05, -0.1, 0.1, 0.2)
	expect(t, "the same unknown cancels", values.Differences[2].Value, -0.4, -0.4, -0.4, 0.2)
	if c := outside.Contexts[1]; !near(c.Share, 0.2) || !slices.Equal(c.Choose, []float64{0, 1}) || outside.Used != 1000 {
		t.Errorf("context %+v of %d rows", c, outside.Used)
	}
}

func TestUntriedActionIsUnsupportedWhateverTheFormula(t *testing.T) {
	treat := policy(always(0, 1))
	expect(t, "in a stratum", value(t, gappy, estimate.PlugIn(yDoX, adjusted), treat).Policies[0].Value, 0.75, 0.6, 0.8, 0.2)
	treat.Context = []dataset.Var{Z}
	expect(t, "in a context that the formula drops", value(t, gappy, estimate.PlugIn(yDoXZ, prob(Y, X)), treat).Policies[0].Value, 0.75, 0.6, 0.8, 0.2)
	expect(t, "under bounds", value(t, gappy, estimate.Bounds(yDoXZ, set(Z)), treat).Policies[0].Value, math.NaN(), 0.3, 0.9, 0.2)
}

func TestPolicyBoundsSumToOne(t *testing.T) {
	data := table(row{1, 0, 10}, row{1, 1, 20}, row{1, 2, 30}, row{0, 0, 40})
	p := policy(always(0, 1))
	p.Utility = []float64{10, 30, 20}
	expect(t, "value", value(t, data, estimate.Bounds(yDoX, none), p).Policies[0].Value, math.NaN(), 13+0.4*10, 13+0.4*30, 0)
}

func TestDifferencesArePaired(t *testing.T) {
	a, b := policy(when(0, 0.5, 0.5), always(1, 0)), policy(when(0, 0.45, 0.55), always(1, 0))
	other := &estimate.Policy{Action: X, Outcome: Z, Rules: []estimate.Rule{always(1, 0)}, Utility: []float64{0, 1}}
	values := must(estimate.EvaluatePolicies(t.Context(), gappy, []estimate.Candidate{
		{Policy: a, Estimand: byContext},
		{Policy: other, Estimand: estimate.Bounds(other.Query(), none)},
		{Policy: b, Estimand: byContext},
	}, usual))
	if d := values.Differences; len(d) != 1 || d[0].Of != 2 || d[0].Versus != 0 || !near(*d[0].Estimate, 0.02) ||
		d[0].Interval.Width() > values.Policies[0].Value.Interval.Width()/5 {
		t.Errorf("differences %+v", d)
	}
}

func TestPolicyHull(t *testing.T) {
	p := policy(when(0, 0, 1), always(1, 0))
	other := value(t, gappy, estimate.PlugIn(yDoXZ, prob(Y, Z)), p).Policies[0]
	hull := value(t, gappy, byContext, p).Policies[0].Widen(other, estimate.Value.Hull)
	expect(t, "value", hull.Value, 0.7, 0.5, 0.7, 0)
	expect(t, "lift", hull.Lift, 0.2, 0, 0.2, 0)
	expect(t, "context", hull.Contexts[0].Value, 0.75, 0.5, 0.75, 0)
}

func TestFirstMatchWins(t *testing.T) {
	data := table(row{0, 0, 0, 1}, row{0, 0, 1, 1}, row{0, 0, 2, 1}, row{0, 0, 3, 1})
	oneOrTwo := estimate.Rule{When: []estimate.Condition{{Var: Z, Levels: []dataset.Level{1, 2}}}, Choose: []float64{0.3, 0.7}}
	p := policy(when(1, 0.1, 0.9), when(1, 0.2, 0.8), oneOrTwo, when(2, 0.4, 0.6), when(0, 0.5, 0.5), always(0.6, 0.4), when(3, 0.7, 0.3))
	contexts := value(t, data, byContext, p).Policies[0].Contexts
	for z, want := range []float64{0.5, 0.1, 0.3, 0.6} {
		if got := contexts[z].Choose[0]; !near(got, want) {
			t.Errorf("context %d: chance %g, want %g", z, got, want)
		}
	}
}

func TestFaultyRulesAreNamed(t *testing.T) {
	for want, rule := range map[string]estimate.Rule{
		"sum to 0.9":            always(0.5, 0.4),
		`of "0" is -1`:          always(-1, 2),
		`of "0" is NaN`:         always(math.NaN(), 1),
		"3 probabilities":       always(1, 0, 0),
		`"Z" has no level 7`:    when(7, 1, 0),
		`"Y" cannot be context`: {When: []estimate.Condition{{Var: Y}}, Choose: []float64{1, 0}},
	} {
		var fault *estimate.RuleError
		if err := policy(when(0, 1, 0), rule).Check(gappy); !errors.As(err, &fault) || fault.Rule != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in rule 2", err, want)
		}
	}
	var unmatched *estimate.UnmatchedError
	if err := policy(when(0, 1, 0)).Check(gappy); !errors.As(err, &unmatched) || unmatched.Text != `Z = "1"` {
		t.Errorf("unmatched context: %v", err)
	}
	if err := policy(when(0, 0.333, 0.666)).Check(gappy.Where(Z, 0)); err != nil {
		t.Errorf("rounded thirds and a context that does not occur: %v", err)
	}
}

func TestFaultyCandidates(t *testing.T) {
	fine := estimate.Candidate{Policy: policy(when(0, 1, 0), always(1, 0)), Estimand: byContext}
	var fault *estimate.CandidateError
	_, err := estimate.EvaluatePolicies(t.Context(), gappy, []estimate.Candidate{fine, {Policy: policy(always(1, 0)), Estimand: byContext}}, usual)
	if !errors.As(err, &fault) || fault.Candidate != 1 {
		t.Errorf("another query's estimand: %v", err)
	}
	if _, err := estimate.EvaluatePolicies(t.Context(), table(row{0, -1, 0, 9}), []estimate.Candidate{fine}, usual); !errors.Is(err, estimate.ErrNoRows) {
		t.Errorf("no complete row: %v", err)
	}
}

func TestPolicyOnAWideContext(t *testing.T) {
	data, covariates := wide()
	p := policy(always(0.25, 0.75))
	for n := range covariates.All() {
		p.Context = append(p.Context, dataset.Var(n))
	}
	expect(t, "value", value(t, data, estimate.PlugIn(p.Query(), adjust(covariates, none)), p).Policies[0].Value, 0.75, 0.75, 0.75, 0)
}

func TestBestPolicyAvoidsUntriedActions(t *testing.T) {
	// Where Z = 1 the one action that was tried always fails, and the formula would lend the other a good value.
	data := table(row{0, 0, 0, 300}, row{0, 1, 0, 100}, row{1, 0, 0, 100}, row{1, 1, 0, 300}, row{0, 0, 1, 200}, row{1, 0, 2, 1})
	best := must(estimate.BestPolicy(t.Context(), data, estimate.PlugIn(yDoXZ, prob(Y, X)), []float64{0, 1}, usual))
	for z, want := range []int{1, 0, 1} {
		if got := slices.Index(best.Policy.Rules[z].Choose, 1); got != want {
			t.Errorf("context %d: action %d, want %d", z, got, want)
		}
	}
	if v := best.Value; v.Used != best.HeldOut.Total() || v.Used < 400 || v.Used > 600 || v.Value.Unsupported != 0 {
		t.Errorf("valued on %d rows with %g unsupported", v.Used, v.Value.Unsupported)
	}
}

// With 100 contexts and no effect, the best policy gains about 0.1 on the rows that chose it.
func TestBestPolicyIsValuedOnOtherRows(t *testing.T) {
	const trials = 20
	var lift float64
	for trial := range trials {
		rng := seeded(trial)
		var rows []row
		for range 3000 {
			rows = append(rows, row{rng.Int64N(2), rng.Int64N(2), rng.Int64N(100), 1})
		}
		best := must(estimate.BestPolicy(t.Context(), table(rows...), byContext, []float64{0, 1}, estimate.Resampling{Seed: uint64(trial)}))
		lift += *best.Value.Lift.Estimate / trials
	}
	if math.Abs(lift) > 0.015 {
		t.Errorf("mean lift %g, want 0", lift)
	}
	twoActions := estimate.Bounds(identify.Query{Do: set(X, Z), Outcome: set(Y)}, none)
	if _, err := estimate.BestPolicy(t.Context(), gappy, twoActions, []float64{0, 1}, exact); err == nil {
		t.Error("two actions were accepted")
	}
}
