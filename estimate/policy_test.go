package estimate_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/estimate/internal/estimand"
)

var byContext = estimate.PlugIn(yDoXZ, prob(Y, X, Z))

func when(z dataset.Level, choose ...float64) estimate.Rule {
	return estimate.Rule{When: []estimate.Condition{{Var: Z, Levels: []dataset.Level{z}}}, Choose: choose}
}

func always(choose ...float64) estimate.Rule { return estimate.Rule{Choose: choose} }

func policy(rules ...estimate.Rule) *estimate.Policy {
	return &estimate.Policy{Action: X, Outcome: Y, Rules: rules, Utility: estimate.Utility{Worth: []float64{0, 1}}}
}

// valued is what a policy is worth: in all, over the log, in each context that occurs, and over each policy.
type valued struct {
	Value, Lift    estimate.Value
	Contexts, Over []estimate.Value
}

// valueOn values policies that have the utilities of the first.
func valueOn(t *testing.T, data *dataset.Table, e estimate.Estimator, r estimate.Resampling, policies ...*estimate.Policy) (all []valued) {
	t.Helper()
	u, contexts := &policies[0].Utility, data.Count(estimate.Columns(e.Query().Given)...)
	var targets []estimate.Target
	for _, p := range policies {
		own := estimate.Term{Weight: 1, Intervention: estimate.Intervention{Policy: p}, Utility: u}
		targets = append(targets, estimate.Target{Terms: []estimate.Term{own}, Paired: true}, estimate.Target{Terms: []estimate.Term{own, {Weight: -1, Utility: u}}})
		for z := range contexts.N {
			targets = append(targets, estimate.Target{Terms: []estimate.Term{own}, Given: contexts.Cell(z)})
		}
		for _, other := range policies {
			targets = append(targets, estimate.Target{Terms: []estimate.Term{own, {Weight: -1, Intervention: estimate.Intervention{Policy: other}, Utility: u}}})
		}
	}
	values := must(estimate.NewFits(estimate.Sample{Table: data}).Estimate(t.Context(), e, targets, r))
	for v := range slices.Chunk(values, len(values)/len(policies)) {
		all = append(all, valued{v[0], v[1], v[2:][:len(contexts.N)], v[2+len(contexts.N):]})
	}
	return all
}

func value(t *testing.T, data *dataset.Table, e estimate.Estimator, policies ...*estimate.Policy) []valued {
	t.Helper()
	return valueOn(t, data, e, usual, policies...)
}

func TestPolicyThatLeavesTheLog(t *testing.T) {
	values := value(t, gappy, byContext, policy(when(1, 1, 0), always(0, 1)), policy(when(0, 0, 1), always(0, 1)), policy(when(0, 1, 0), always(0, 1)))
	inside, outside := values[0], values[1]
	expect(t, "inside", inside.Value, 0.7, 0.7, 0.7, 0)
	expect(t, "its lift", inside.Lift, 0.2, 0.2, 0.2, 0)
	expect(t, "outside", outside.Value, 0.75, 0.6, 0.8, 0.2)
	expect(t, "its lift", outside.Lift, math.NaN(), 0.1, 0.3, 0.2)
	expect(t, "its tried context", outside.Contexts[0], 0.75, 0.75, 0.75, 0)
	expect(t, "its untried context", outside.Contexts[1], math.NaN(), 0, 1, 1)
	expect(t, "outside minus inside", outside.Over[0], math.NaN(), -0.1, 0.1, 0.2)
	expect(t, "the same unknown cancels", values[2].Over[1], math.NaN(), -0.4, -0.4, 0.2)
}

func TestUntriedActionIsUnsupportedWhateverTheFormula(t *testing.T) {
	treat := policy(always(0, 1))
	expect(t, "in a stratum", value(t, gappy, estimate.PlugIn(yDoX, adjusted), treat)[0].Value, 0.75, 0.6, 0.8, 0.2)
	treat.Context = []dataset.Var{Z}
	expect(t, "in a context that the formula drops", value(t, gappy, estimate.PlugIn(yDoXZ, prob(Y, X)), treat)[0].Value, 0.75, 0.6, 0.8, 0.2)
	expect(t, "under bounds", value(t, gappy, estimate.Bounds(yDoXZ, set(Z)), treat)[0].Value, math.NaN(), 0.3, 0.9, 0.2)
}

func TestPolicyBoundsSumToOne(t *testing.T) {
	data := table(row{1, 0, 10}, row{1, 1, 20}, row{1, 2, 30}, row{0, 0, 40})
	p := policy(always(0, 1))
	p.Utility.Worth = []float64{10, 30, 20}
	expect(t, "value", value(t, data, estimate.Bounds(yDoX, none), p)[0].Value, math.NaN(), 13+0.4*10, 13+0.4*30, 0)
}

func TestDifferencesArePaired(t *testing.T) {
	a, b := policy(when(0, 0.5, 0.5), always(1, 0)), policy(when(0, 0.45, 0.55), always(1, 0))
	together := value(t, gappy, byContext, a, b)
	apart := value(t, gappy, byContext, b)[0].Value.Minus(together[0].Value, usual.Level)
	// Under one fit even the cells that both policies use cancel.
	for narrower, d := range map[float64]estimate.Value{5: together[1].Over[0], 2: apart} {
		if !near(*d.Estimate, 0.02) || d.Interval.Width() > together[0].Value.Interval.Width()/narrower {
			t.Errorf("the difference is %v in %v", *d.Estimate, *d.Interval)
		}
	}
}

func TestCostsAreTakenOff(t *testing.T) {
	u := &estimate.Utility{Worth: []float64{0, 1}, Cost: []float64{0, 0.1}}
	own := estimate.Term{Weight: 1, Intervention: estimate.Intervention{Policy: policy(when(0, 0, 1), always(1, 0))}, Utility: u}
	targets := []estimate.Target{{Terms: []estimate.Term{own}}, {Terms: []estimate.Term{own, {Weight: -1, Utility: u}}}}
	values := must(estimate.NewFits(estimate.Sample{Table: gappy}).Estimate(t.Context(), byContext, targets, usual))
	expect(t, "value", values[0], 0.62, 0.62, 0.62, 0)
	expect(t, "lift", values[1], 0.16, 0.16, 0.16, 0)
}

func TestFirstMatchWins(t *testing.T) {
	oneOrTwo := estimate.Rule{When: []estimate.Condition{{Var: Z, Levels: []dataset.Level{1, 2}}}, Choose: []float64{0.3, 0.7}}
	p := policy(when(1, 0.1, 0.9), when(1, 0.2, 0.8), oneOrTwo, when(2, 0.4, 0.6), when(0, 0.5, 0.5), always(0.6, 0.4), when(3, 0.7, 0.3))
	rules := p.Match(&dataset.Frame{Columns: []dataset.FrameColumn{{Var: Z, Column: dataset.Column{Codes: []dataset.Level{0, 1, 2, 3, dataset.Missing}}}}})
	for z, want := range []float64{0.5, 0.1, 0.3, 0.6, 0.6} {
		if got := p.Rules[rules[z]].Choose[0]; !near(got, want) {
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
		var fault *estimand.RuleError
		if err := policy(when(0, 1, 0), rule).Check(gappy); !errors.As(err, &fault) || fault.Rule != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in rule 2", err, want)
		}
	}
	var unmatched *estimand.UnmatchedError
	if err := policy(when(0, 1, 0)).Check(gappy); !errors.As(err, &unmatched) || unmatched.Text != `Z = "1"` {
		t.Errorf("unmatched context: %v", err)
	}
	if err := policy(when(0, 0.333, 0.666)).Check(gappy.Where(Z, 0)); err != nil {
		t.Errorf("rounded thirds and a context that does not occur: %v", err)
	}
}

func TestPolicyOnAWideContext(t *testing.T) {
	data, covariates := wide()
	p := policy(always(0.25, 0.75))
	for n := range covariates.All() {
		p.Context = append(p.Context, dataset.Var(n))
	}
	expect(t, "value", value(t, data, estimate.PlugIn(p.Query(), adjust(covariates, none)), p)[0].Value, 0.75, 0.75, 0.75, 0)
}
