package pipelines_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/deploy"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// twoStages has A lower V, which steers B. Both against neither are worth 2, and A alone −1.
func twoStages(t *testing.T) *dataset.Table {
	rng, text := seeded(12), new(strings.Builder)
	flip := func(odds float64) float64 { return math.Floor(rng.Float64() + 0.15 + 0.7/(1+math.Exp(-odds))) }
	text.WriteString("U,A,V,B,Y\n")
	for range 3000 {
		u := rng.NormFloat64()
		a := flip(u)
		v := u - a + rng.NormFloat64()
		b := flip(v)
		fmt.Fprintf(text, "%.3f,%v,%.3f,%v,%.3f\n", u, a, v, b, u+2*v+a+3*b+rng.NormFloat64())
	}
	table, _, err := dataset.Read(t.Context(), strings.NewReader(text.String()), "stages", dataset.Options{})
	return must(table, err)
}

const (
	bothAssigned = "knowledge: {assignments: [{variable: A, depends_on: [U]}, {variable: B, depends_on: [U, A, V]}]}\n"
	overStages   = `policies:
  - {name: low, action: A, outcome: Y, utility: numeric, rules: [{choose: 1}],
     then: [{action: B, cost: {1: 1}, rules: [{when: {V: {below: 0}}, choose: 1}, {choose: 0}]}]}
  - {name: alone, action: A, outcome: Y, utility: numeric, rules: [{choose: 1}], then: [{action: B, rules: [{choose: 0}]}]}
`
)

func TestTreatmentsInStages(t *testing.T) {
	for _, known := range []string{
		bothAssigned,
		"knowledge: {assignments: [{variable: A, depends_on: [U]}, {variable: B, depends_on: [A, V]}]}\n",
		"knowledge: {diagram: [U --> A, U --> V, A --> V, V --> B, B --> Y, A --> Y, U --> Y, V <-> Y]}\n",
	} {
		q := run(t, twoStages(t), known+"queries: [{do: [A, B], outcome: Y}]").Queries[0]
		expect(t, q.Verdict, result.Identified, "", "")
		if c := q.Contrasts[2]; !holds(c.Interval, 2) || width(c.Interval) > 0.7 || q.Estimator != result.DoublyRobust || fmt.Sprint(q.Stages) != "[{[A] [U]} {[B] [V]}]" {
			t.Errorf("got %v by %s in the stages %v", c.Interval, q.Estimator, q.Stages)
		}
	}
}

func TestStagesSayThatTheyHaveNoVariation(t *testing.T) {
	q := run(t, twoStages(t), bothAssigned+"queries: [{do: [A, B], outcome: Y, varies_by: U}]").Queries[0]
	expect(t, q.Verdict, result.Identified, robustness.NoVariation, "")
}

func TestPoliciesOverStages(t *testing.T) {
	p := bind(t, twoStages(t), bothAssigned+overStages)
	r, gain := analyse(t, p), math.Erfc(-0.5) // B adds 3 and costs 1, and V is below 0 for three in four
	expect(t, r.Policies[0].Verdict, result.Identified, "", "")
	if v, d := r.Policies[0].Value, r.Differences[0]; !holds(v.Interval, gain-1) || !holds(d.Interval, -gain) || width(d.Interval) > 0.6 {
		t.Errorf("the value is %v, and the difference %v", v.Interval, d.Interval)
	}
	if later := must(deploy.New("low/B", deploy.Run{Job: p.Job, Result: r})); later.Action != "B" {
		t.Errorf("the second stage sets %s", later.Action)
	}

	disputed := run(t, twoStages(t), "knowledge: {tiers: [[U], [A], [V], [B], [Y]], assignments: [{variable: A, depends_on: [U]}, {variable: B, depends_on: []}]}\n"+overStages).Policies[1]
	if expect(t, disputed.Verdict, result.Uncertain, robustness.AssignmentDisputed, ""); !holds(disputed.Value.Interval, -1) {
		t.Errorf("under a false assignment the value is %v", disputed.Value.Interval)
	}
}

func TestEachRuleOfAFirstStageHasItsValue(t *testing.T) {
	p := run(t, twoStages(t), bothAssigned+`policies:
  - {action: A, outcome: Y, utility: numeric, rules: [{when: {U: {below: 0}}, choose: 1}, {choose: 0}], then: [{action: B, rules: [{choose: 0}]}]}
`).Policies[0]
	half := 3 * math.Sqrt(2/math.Pi) // Y is 3U − A on average
	for i, want := range []float64{-half - 1, half} {
		if v := p.Rules[i].Value; !holds(v.Interval, want) || width(v.Interval) > 1 {
			t.Errorf("rule %d is worth %v, want %.2f", i+1, v.Interval, want)
		}
	}
}

func TestStagesMustBeAssignedAndInOrder(t *testing.T) {
	for job, want := range map[string]string{
		overStages: "add A under knowledge.assignments",
		"knowledge: {assignments: [{variable: A, depends_on: []}, {variable: B, depends_on: [A, V]}]}\nqueries: [{do: [A, B], outcome: Y, per: U}]": "are set in stages",
		bothAssigned + "policies: [{action: B, outcome: Y, utility: numeric, rules: [{choose: 1}], then: [{action: A, rules: [{choose: 0}]}]}]":     "A is not known when B is chosen",
	} {
		file := must(config.Parse([]byte("data: {path: unused.csv}\n"+job), "job.yaml", config.Overrides{}))
		if _, err := plan.Bind(file.Jobs[0], twoStages(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
