package calibrate

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

const assigned = `
data: {exclude: [SAT]}
knowledge:
  assignments: [{variable: Grade, depends_on: [Difficulty, Intelligence]}]
queries: [{name: grade, do: Grade, outcome: Letter, given: Difficulty}]
policies:
  - name: push
    action: Grade
    outcome: Letter
    utility: {l1: 1}
    rules: [{when: {Difficulty: d1}, choose: {g1: 0.5, g3: 0.5}}, {choose: g2}]
  - {name: learned, action: Grade, outcome: Letter, utility: {l1: 1}, best: {context: [Difficulty]}}
uncertainty: {resamples: 100, half_samples: 0}
`

func student(t *testing.T, text string) (*bayesnet.Network, config.Job) {
	t.Helper()
	net, netErr := bayesnet.Load("../../configs/student.bif")
	file, jobErr := config.Parse([]byte(text), "job.yaml", config.Overrides{OwnData: true})
	if err := errors.Join(netErr, jobErr); err != nil {
		t.Fatal(err)
	}
	return net, file.Jobs[0]
}

func run(t *testing.T, text string, o Options) []Line {
	t.Helper()
	net, job := student(t, text)
	lines, err := Run(t.Context(), net, job, o)
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestErrorFallsWithRowsAndIntervalsCover(t *testing.T) {
	lines := run(t, assigned, Options{Rows: []int64{50_000, 2000}, Repeats: 30})
	if len(lines) != 4 || lines[0].Name != "grade" || lines[2].Name != "push" {
		t.Fatalf("got %+v", lines)
	}
	for i := 0; i < len(lines); i += 2 {
		small, large := lines[i], lines[i+1]
		if !large.Identifiable || large.Identified != 1 || large.Rows != 50_000 {
			t.Fatalf("got %+v", large)
		}
		// Twenty-five times the rows should leave a fifth of the error.
		if *large.Error > *small.Error/2 || *large.Width > *small.Width/2 || *large.Worst > 0.05 || *large.Coverage < 0.85 {
			t.Errorf("%s: error %v then %v, at worst %v, width %v then %v, coverage %v",
				large.Name, *small.Error, *large.Error, *large.Worst, *small.Width, *large.Width, *large.Coverage)
		}
	}
}

func TestFalseKnowledgeShowsAsErrorAndLowCoverage(t *testing.T) {
	l := run(t, `
data: {columns: [Grade, SAT]}
knowledge: {assignments: [{variable: SAT, depends_on: []}]}
queries: [{do: SAT, outcome: Grade}]`, Options{Rows: []int64{20_000}, Repeats: 3})[0]
	if l.Identified != 1 || *l.Error < 0.2 || *l.Coverage != 0 {
		t.Errorf("identified %v, error %v, coverage %v", l.Identified, *l.Error, *l.Coverage)
	}
}

func TestHidingCanLeaveAnEffectUnidentifiable(t *testing.T) {
	const asked = "queries: [{do: Grade, outcome: Letter}]\nuncertainty: {resamples: 0}\n"
	o := Options{Rows: []int64{5000}, Repeats: 2}
	whole, part := run(t, asked, o)[0], run(t, asked+"data: {exclude: [Difficulty]}", o)[0]
	if !whole.Identifiable || part.Identifiable || part.Identified != 0 || part.Error != nil || part.Coverage != nil {
		t.Errorf("got %+v, and without Difficulty %+v", whole, part)
	}
}

func TestALineDependsOnlyOnTheSeed(t *testing.T) {
	alone := run(t, assigned, Options{Rows: []int64{3000}, Repeats: 3, Workers: 1})[0]
	among := run(t, assigned, Options{Rows: []int64{500, 3000}, Repeats: 3, Workers: 3})[1]
	reseeded := run(t, assigned+"seed: 2", Options{Rows: []int64{3000}, Repeats: 3})[0]
	if !reflect.DeepEqual(alone, among) || reflect.DeepEqual(alone, reseeded) {
		t.Errorf("the errors are %v, %v and, with another seed, %v", *alone.Error, *among.Error, *reseeded.Error)
	}
}

func TestExactLift(t *testing.T) {
	net, job := student(t, assigned)
	p, err := study{net: net, job: job}.draw(1000, 0)
	if err != nil {
		t.Fatal(err)
	}
	// From the network's tables. P(l1) = 0.502336 is Koller and Friedman's 50.2%.
	const want = 0.4*(0.5*0.9+0.5*0.01) + 0.6*0.6 - 0.502336
	if got, err := (truth{net: net, nodes: net.DAG().All().Nodes()}).lift(&p.Policies[0].Policy); err != nil || math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

// Half of the units are keen, are treated with chance 0.8 rather than 0.2, and gain 6 rather than 2.
func TestMeansAmongTheTreatedCostsAndDiagrams(t *testing.T) {
	net, netErr := bayesnet.New([]bayesnet.Variable{
		{Name: "Keen", Labels: []string{"0", "1"}, Table: []float64{0.5, 0.5}},
		{Name: "X", Labels: []string{"no", "yes"}, Parents: []pag.Node{0}, Table: []float64{0.8, 0.2, 0.2, 0.8}},
		{Name: "Y", Labels: []string{"0", "10"}, Parents: []pag.Node{0, 1}, Table: []float64{0.9, 0.1, 0.7, 0.3, 0.8, 0.2, 0.2, 0.8}},
	})
	file, jobErr := config.Parse([]byte(`
data: {numeric: [Y, Keen]}
knowledge: {diagram: [Keen --> X, Keen --> Y, X --> Y]}
queries: [{name: treated, do: X, outcome: Y, among: {X: yes}}]
policies: [{name: keen, action: X, outcome: Y, utility: numeric, cost: {yes: 3}, rules: [{when: {Keen: {above: 0.5}}, choose: yes}, {choose: no}]}]
`), "job.yaml", config.Overrides{OwnData: true})
	if err := errors.Join(netErr, jobErr); err != nil {
		t.Fatal(err)
	}
	numbers, err := measurementsOf(net, file.Jobs[0])
	if err != nil {
		t.Fatal(err)
	}
	p, err := study{net: net, job: file.Jobs[0], numbers: numbers}.draw(1000, 0)
	if err != nil {
		t.Fatal(err)
	}
	exact := truth{net, net.DAG().All().Nodes(), numbers}
	effects, effectsErr := exact.effects(p.Queries[0])
	lift, liftErr := exact.lift(&p.Policies[0].Policy)
	untreated := effects[cellOf(result.Levels{"X": "no"}, result.Levels{}, result.Levels{"Y": result.Mean})]
	// The policy treats a further tenth who gain 6, and spares a tenth who gain 2, at the same cost.
	if err := errors.Join(effectsErr, liftErr); err != nil || math.Abs(untreated-(0.2*1+0.8*2)) > 1e-12 || math.Abs(lift-0.4) > 1e-12 {
		t.Errorf("got %v, %v and %v", effects, lift, err)
	}
	lines, err := Run(t.Context(), net, file.Jobs[0], Options{Rows: []int64{20_000}, Repeats: 10})
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range lines {
		if !l.Identifiable || l.Identified != 1 || *l.Worst > 0.25 || *l.Coverage < 0.8 || *l.Width > 0.4 {
			t.Errorf("%+v: worst %v, coverage %v, width %v", l, *l.Worst, *l.Coverage, *l.Width)
		}
	}
}

func TestTally(t *testing.T) {
	at := func(estimate, low, high float64) reading {
		return reading{result.Value{Estimate: &estimate, Interval: &result.Interval{low, high}}, 0.5}
	}
	var counts tally
	counts.add(result.Identified, []reading{at(0.5, 0.5, 0.5), at(0.75, 0.625, 0.875)})
	counts.add(result.Identified, []reading{at(0.375, 0.25, 0.5)})
	counts.add(result.Uncertain, []reading{at(0, 0, 1)})
	counts.add(result.NotIdentified, []reading{{exact: 0.5}})
	want := Line{Samples: 4, Identified: 0.5, Uncertain: 0.25, Error: new(0.125), Worst: new(0.25), Coverage: new(0.75), Width: new(0.25)}
	if got := counts.line(target{}, 0); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestRefusals(t *testing.T) {
	const asked = "queries: [{do: Grade, outcome: Letter}]\n"
	o := Options{Rows: []int64{100}, Repeats: 1}
	for text, want := range map[string]string{
		asked + "data: {numeric: [SAT]}":                    "not all numbers",
		"queries: [{do: Grade, outcome: Letter, cap: 1}]":   "remove `per` and `cap`",
		"queries: [{do: Grade, outcome: Letter, per: SAT}]": "remove `per` and `cap`",
		asked + "by: [SAT]":                                 "no segments",
		asked + "data: {exclude: [Sat]}":                    `did you mean "SAT"`,
		"policies: [{action: Grade, outcome: SAT, utility: {s1: 1}, rules: [{when: {Letter: l0}, choose: g1}, {choose: g2}]}]": "Grade causes Letter",
	} {
		net, job := student(t, text)
		if _, err := Run(t.Context(), net, job, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	net, job := student(t, asked)
	if _, err := Run(ctx, net, job, o); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v after cancelling", err)
	}
}
