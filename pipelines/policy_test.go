package pipelines_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

const policies = `
policies:
  - {name: mixed, action: X, outcome: Y, utility: {b: 1}, rules: [{when: {Z: a}, choose: {a: 0.25, b: 0.75}}, {choose: a}]}
  - {name: always, action: X, outcome: Y, utility: {b: 1}, rules: [{choose: b}]}
  - {name: best, action: X, outcome: Y, utility: {b: 1}, best: {context: [Z]}}
`

// exactValues returns those of the three policies.
func exactValues(m synth.Model) (values [3]float64) {
	node := func(name string) pag.Set { return must(m.DAG().Lookup(name)) }
	effect, population := m.Effect(node("X"), node("Y"), node("Z")), m.Population()
	for z, n := range population.Count(dataset.Var(node("Z").Nodes()[0])).N {
		share := float64(n) / float64(population.Total())
		at := func(x dataset.Level) float64 {
			return share * effect.At([]dataset.Level{x}, []dataset.Level{dataset.Level(z)}, []dataset.Level{1})
		}
		values[0] += []float64{0.25*at(0) + 0.75*at(1), at(0)}[z]
		values[1] += at(1)
		values[2] += max(at(0), at(1))
	}
	return values
}

func TestPoliciesHaveTheirExactValues(t *testing.T) {
	for seed := range uint64(10) {
		m := model(seed, "Z --> X; R --> X; X --> Y; Z --> Y; L --> R; L --> Y")
		r, want := run(t, m.Population(), policies+"knowledge: {assignments: [{variable: X, depends_on: [Z, R]}]}"), exactValues(m)
		for i, p := range r.Policies {
			if p.Status != result.Identified || math.Abs(*p.Value.Estimate-want[i]) > 1e-5 || math.Abs(*p.Lift.Estimate+p.Logged-want[i]) > 1e-5 {
				t.Errorf("%s is %s at %v, want %v", p.Name, p.Status, *p.Value.Estimate, want[i])
			}
		}
		for i, difference := range []float64{want[1] - want[0], want[2] - want[0], want[2] - want[1]} {
			if d := r.Differences[i]; math.Abs(*d.Estimate-difference) > 1e-5 {
				t.Errorf("%s minus %s is %v, want %v", d.Policy, d.Versus, *d.Estimate, difference)
			}
		}
		if best := r.Policies[2]; !best.Learned || best.RowsUsed != r.Data.Rows || len(best.Contexts) != 2 {
			t.Errorf("the best policy is valued on %d of %d rows", best.RowsUsed, r.Data.Rows)
		}
	}
}

func TestAConfoundedPolicyGetsBounds(t *testing.T) {
	m := model(1, "Z --> X; X --> Y; Z --> Y; L --> X; L --> Y")
	r, want := run(t, m.Population(), policies), exactValues(m)
	for i, p := range r.Policies[:2] {
		expect(t, p.Verdict, result.NotIdentified, result.Code(identify.UnknownDirection), "")
		if p.Value.Estimate != nil || !holds(p.Value.Interval, want[i]) || width(p.Value.Interval) > 0.8 {
			t.Errorf("%s lies in %v, and is worth %v", p.Name, *p.Value.Interval, want[i])
		}
	}
	if d := r.Differences[0]; d.Status != result.NotIdentified || !holds(d.Interval, want[1]-want[0]) {
		t.Errorf("the difference is %s in %v, want %v", d.Status, *d.Interval, want[1]-want[0])
	}
}

func TestAPolicyInheritsDoubt(t *testing.T) {
	table := counted("X Y", "a a 5080", "a b 4920", "b a 4920", "b b 5080")
	p := run(t, table, "policies: [{name: p, action: X, outcome: Y, utility: {b: 1}, rules: [{choose: b}]}]").Policies[0]
	expect(t, p.Verdict, result.Uncertain, "unproven_zero", "hint at one")
	if math.Abs(*p.Lift.Estimate-0.008) > 1e-9 || width(p.Lift.Interval) < 0.5 {
		t.Errorf("the lift is %v in %v", *p.Lift.Estimate, *p.Lift.Interval)
	}
}

func TestAnUntriedActionIsReportedAndWidensTheInterval(t *testing.T) {
	table := counted("Z X Y", "a a a 3000", "a a b 1000", "a b a 1000", "a b b 3000", "b a a 1500", "b a b 500")
	r := run(t, table, policies+"knowledge: {assignments: [{variable: X, depends_on: [Z]}]}")
	tried, untried := r.Policies[0], r.Policies[1]
	expect(t, untried.Verdict, result.Uncertain, robustness.Unsupported, "20% of the units could not have had what the policy picks for them, such as X = b: those where Z is b")
	if untried.Value.Unsupported != 0.2 || width(untried.Value.Interval) < 0.2 || width(tried.Value.Interval) > 0.03 {
		t.Errorf("got %+v and %+v", untried.Value, tried.Value)
	}
}

func TestAContextThatTheActionCausesIsRefused(t *testing.T) {
	p := bind(t, model(2, "A --> X; B --> X; X --> Z; Z --> Y").Population(), policies)
	_, err := pipelines.Analyse(t.Context(), p, pipelines.Options{})
	if _, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(err.Error(), `rule 1 of policy "mixed"`) || !strings.Contains(err.Error(), "X --> Z") {
		t.Errorf("got %v", err)
	}
}
