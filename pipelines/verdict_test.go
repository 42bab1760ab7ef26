package pipelines_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

const xOnY = "queries: [{do: X, outcome: Y}]\n"

func TestASmallTrialIsNoProofOfNoEffect(t *testing.T) {
	// Risks of 17% and 10% in 600 patients: p is about 0.01.
	trial := counted("X Y", "a a 249", "a b 51", "b a 270", "b b 30")
	q := run(t, trial, xOnY).Queries[0]
	if q.Status == result.Identified || !holds(q.Contrasts[1].Interval, -0.07) {
		t.Errorf("without knowledge: %s, %v", q.Status, *q.Contrasts[1].Interval)
	}
	q = run(t, trial, xOnY+"knowledge: {assignments: [{variable: X, depends_on: []}]}").Queries[0]
	if c := q.Contrasts[1]; q.Status != result.Identified || math.Abs(*c.Estimate+0.07) > 1e-9 || width(c.Interval) > 0.13 {
		t.Errorf("as a trial: %s, %v in %v", q.Status, *c.Estimate, *c.Interval)
	}
}

func TestNoEffectIsExactOnlyByKnowledge(t *testing.T) {
	table := model(1, "Y --> X; A --> X; X --> B; Y --> C").Sample(seeded(1), 5_000_000)
	const job = "queries: [{do: X, outcome: Y}, {do: A, outcome: Y}]\npolicies: [{name: p, action: X, outcome: Y, utility: {b: 1}, rules: [{choose: a}]}]\n"
	for known, exact := range map[string]bool{"": false, "knowledge: {tiers: [[Y], [X, A]]}": true} {
		r := run(t, table, job+known)
		for _, v := range []result.Value{r.Queries[0].Contrasts[0].Value, r.Queries[1].Contrasts[0].Value, r.Policies[0].Lift} {
			if !holds(v.Interval, 0) || exact && *v.Estimate != 0 || width(v.Interval) > 0.004 || exact != (width(v.Interval) < 0.0001) || !exact && width(v.Interval) < 0.0005 {
				t.Errorf("with %q: %v in %v", known, *v.Estimate, *v.Interval)
			}
		}
	}
}

func TestWeakMarksExplainNoAssociationAway(t *testing.T) {
	// In truth X has no effect on Y, its cause. But one weak edge from A to Y could hide the opposite.
	m := model(1, "Y --> X; A --> X; X --> B; Y --> C")
	q := run(t, m.Sample(seeded(1), 5_000), xOnY).Queries[0]
	expect(t, q.Verdict, result.Uncertain, "unproven_zero", "X and Y are associated")
	if c := q.Contrasts[0]; !holds(c.Interval, 0) || !holds(c.Interval, *c.Naive) {
		t.Errorf("%v must hold both 0 and %v", *c.Interval, *c.Naive)
	}
}

func TestWeakArrowsMakeNoEffectOfACause(t *testing.T) {
	// Y has many weak causes, whose table is so large that the likelihood can prefer to make them its effects.
	for seed := range uint64(12) {
		dag := must(pag.Parse("A --> Y; B --> Y; C --> Y; D --> Y; E --> Y; F --> Y; X --> Y; A --> B; C --> B"))
		m := synth.OnGraph(seeded(seed), dag, pag.Set{}, synth.Spec{Levels: []int{3}, Family: synth.Weak})
		q := run(t, m.Sample(seeded(seed), 10_000), "queries: [{do: Y, outcome: X}]").Queries[0]
		if c := q.Contrasts[len(q.Contrasts)-1]; !holds(c.Interval, 0) {
			t.Errorf("seed %d: Y on its cause X is %s in %v", seed, q.Status, *c.Interval)
		}
	}
}

func TestAMissingEdgeIsEstimatedAndNotSelected(t *testing.T) {
	// X adds 1.5 points to Y, which is too little for the search to keep the edge.
	table := counted("Z X Y", "a a a 2400", "a a b 600", "a b a 785", "a b b 215", "b a a 500", "b a b 500", "b b a 1455", "b b b 1545")
	r := run(t, table, xOnY+"knowledge: {tiers: [[Z], [X], [Y]]}")
	if c := r.Queries[0].Contrasts[1]; edgeOf(r, "X", "Y") != "" || math.Abs(*c.Estimate-0.015) > 1e-9 || !holds(c.Interval, 0) {
		t.Errorf("with the edge %q, the effect is %v in %v", edgeOf(r, "X", "Y"), *c.Estimate, *c.Interval)
	}
}

func TestABorderlineEdgeIsNoProofOfNoEffect(t *testing.T) {
	q := run(t, counted("X Y", "a a 5080", "a b 4920", "b a 4920", "b b 5080"), xOnY).Queries[0]
	expect(t, q.Verdict, result.Uncertain, "unproven_zero", "no edge between X and Y, but the data hint at one")
	if len(q.Suggestions) == 0 || width(q.Effects[0].Interval) < 0.5 {
		t.Errorf("suggestions %v, interval %v", q.Suggestions, *q.Effects[0].Interval)
	}
}

func TestMostHalfSamplesMustAgree(t *testing.T) {
	table := model(1, "A --> X; B --> X; X --> Y").Sample(seeded(1), 100_000)
	p := bind(t, table, xOnY+"uncertainty: {half_samples: 3}")
	replicates := must(pipelines.Replicates(t.Context(), p, 0, 3, pipelines.Options{}))
	for dissent, status := range []result.Status{result.Identified, result.Identified, result.Uncertain} {
		q := must(pipelines.Analyse(t.Context(), p, pipelines.Options{Replicates: replicates})).Queries[0]
		if q.Status != status || math.Abs(*q.Stability-float64(3-dissent)/3) > 1e-9 {
			t.Errorf("with %d of 3 against: %s, stability %v", dissent, q.Status, *q.Stability)
		}
		if status == result.Uncertain {
			expect(t, q.Verdict, status, robustness.Unstable, "2 of 3 random halves")
			if !holds(q.Effects[0].Interval, *q.Rivals[0].Estimates[0]) {
				t.Errorf("the interval %v misses the rival's value", *q.Effects[0].Interval)
			}
		}
		replicates[dissent].Class = given(table, "A o-> X; B o-> X; Y o-> X").Edges()
	}
}

func TestAGivenGraphIsDoubtedOnlyWhereItIsWrong(t *testing.T) {
	m := model(2, "A --> X; B --> X; X --> Y; L --> X; L --> Y; A --> Y; B --> Y; C --> U; D --> U; U --> V")
	p := bind(t, m.Sample(seeded(2), 100_000), "queries: [{do: X, outcome: Y}, {do: U, outcome: V}]")
	p.Graph = given(p.Table, "A o-> X; B o-> X; X --> Y; C o-> U; D o-> U; U --> V")
	r := analyse(t, p)
	expect(t, r.Queries[0].Verdict, result.Uncertain, "misfit", "and Y are independent given X")
	expect(t, r.Queries[1].Verdict, result.Identified, "", "")
	for i, q := range r.Queries {
		if truth := truths(m, p, p.Queries[i], q)[0]; !holds(q.Effects[0].Interval, truth) {
			t.Errorf("%s: %v misses %v", q.Name, *q.Effects[0].Interval, truth)
		}
	}
	if r.Evidence.Learned || len(r.Evidence.Fit.Violations) != 2 {
		t.Errorf("the evidence is %+v", r.Evidence)
	}
}

func TestASearchCutShortIdentifiesNothingButByAssignment(t *testing.T) {
	edges := "A --> X; B --> X; X --> Y; L --> Y"
	for i := range 12 {
		edges += fmt.Sprintf("; L --> C%d", i)
	}
	table := model(3, edges).Sample(seeded(3), 20_000)
	const job = xOnY + "discovery: {budget: 400}\nuncertainty: {half_samples: 0}\n"
	r := run(t, table, job)
	cut := slices.ContainsFunc(r.Queries[0].Reasons, func(r result.Reason) bool { return r.Code == robustness.SearchCutShort })
	if len(r.Evidence.Unfinished) == 0 || r.Queries[0].Status == result.Identified || !cut {
		t.Errorf("%d unfinished pairs, and the verdict %+v", len(r.Evidence.Unfinished), r.Queries[0].Verdict)
	}
	q := run(t, table, job+"knowledge: {assignments: [{variable: X, depends_on: [A, B]}]}").Queries[0]
	if q.Status != result.Identified || q.Basis != string(identify.ByAssignment) || width(q.Effects[0].Interval) > 0.03 {
		t.Errorf("with an assignment: %+v in %v", q.Verdict, *q.Effects[0].Interval)
	}
}

func TestAnAssignmentThatTheDataRejectIsDoubted(t *testing.T) {
	m := model(4, "Z --> X; Z --> Y; X --> Y")
	p := bind(t, m.Sample(seeded(4), 20_000), xOnY+"knowledge: {tiers: [[Z], [X]], assignments: [{variable: X, depends_on: []}]}")
	r := analyse(t, p)
	expect(t, r.Queries[0].Verdict, result.Uncertain, robustness.AssignmentDisputed, "X and Z are independent")
	if truth := truths(m, p, p.Queries[0], r.Queries[0])[0]; !holds(r.Queries[0].Effects[0].Interval, truth) || len(r.Evidence.Conflicts) == 0 {
		t.Errorf("%v for %v, with the conflicts %v", *r.Queries[0].Effects[0].Interval, truth, r.Evidence.Conflicts)
	}
}

func TestAnAssignmentThatForgetsItsInputsIsDoubtedWithoutTiers(t *testing.T) {
	table := model(4, "A --> X; B --> X; C --> X; A --> Y; X --> Y").Sample(seeded(4), 200_000)
	q := run(t, table, xOnY+"knowledge: {assignments: [{variable: X, depends_on: []}]}").Queries[0]
	expect(t, q.Verdict, result.Uncertain, robustness.AssignmentDisputed, "independent until X is held fixed")
}

func TestSelectionBiasLeavesOnlyBounds(t *testing.T) {
	q := run(t, model(1, "A --> X; B --> X; X --> Y").Population(), xOnY+"discovery: {selection_bias: true}").Queries[0]
	expect(t, q.Verdict, result.NotIdentified, robustness.SelectionBias, "selection bias")
}

func TestTiersGiveAnArrowheadAndNoTail(t *testing.T) {
	r := run(t, model(5, "L --> X; L --> Y").Population(), xOnY+"knowledge: {tiers: [[X], [Y]]}")
	expect(t, r.Queries[0].Verdict, result.NotIdentified, result.Code(identify.HiddenCause), "X o-> Y")
	if edgeOf(r, "X", "Y") != "X o-> Y" || len(r.Queries[0].Suggestions) == 0 {
		t.Errorf("the graph has %q, and the suggestions are %v", edgeOf(r, "X", "Y"), r.Queries[0].Suggestions)
	}
}

func TestNotACauseMakesNoCollider(t *testing.T) {
	r := run(t, model(6, "C --> A; C --> B").Population(), "knowledge: {not_causes: [[A, B], [B, A]]}")
	if a, b := edgeOf(r, "A", "C"), edgeOf(r, "B", "C"); a != "C o-o A" || b != "C o-o B" {
		t.Errorf("got %s and %s", a, b)
	}
}

func TestARequiredEdgeSurvivesAndTheDataHaveTheirSay(t *testing.T) {
	r := run(t, model(7, "A --> B; B --> C").Population(), "knowledge: {direct_causes: [[A, C]]}")
	said := slices.ContainsFunc(r.Evidence.Conflicts, func(r result.Reason) bool {
		return strings.Contains(r.Message, "A and C are independent given B") && strings.Contains(r.Message, "The knowledge won")
	})
	if edgeOf(r, "A", "C") != "A --> C" || !said {
		t.Errorf("the graph has %q, with the conflicts %v", edgeOf(r, "A", "C"), r.Evidence.Conflicts)
	}
}

func TestAnUnseenTreatmentGetsNoNumber(t *testing.T) {
	table := counted("Z X Y", "a a a 300", "a a b 100", "a b a 100", "a b b 300", "b a a 200", "b a b 200")
	q := run(t, table, "queries: [{do: X, outcome: Y, given: Z}]\nknowledge: {assignments: [{variable: X, depends_on: [Z]}]}").Queries[0]
	expect(t, q.Verdict, result.Uncertain, robustness.Unsupported, "33.3% of the units could not have had X = b: those where Z is b")
	if e := q.Effects[7]; e.Estimate != nil || e.Unsupported != 1 || width(e.Interval) != 1 {
		t.Errorf("got %+v", e)
	}
}

func TestAHiddenCauseOfManyMisleadsNoAnswer(t *testing.T) {
	// The true graph's tables are so large here that the likelihood can prefer one with more edges and wrong directions.
	dag := must(pag.Parse("A --> X; B --> X; X --> L; L --> Y; L --> U; L --> V; L --> W; C --> Y; C --> U; D --> V; E --> W"))
	for seed := range uint64(30) {
		m := synth.OnGraph(seeded(seed), dag, must(dag.Lookup("L")), synth.Spec{Levels: []int{3}, Family: synth.Dirichlet, Concentration: 0.3})
		p := bind(t, m.Sample(seeded(seed), 20_000), xOnY)
		q := analyse(t, p).Queries[0]
		if truth := truths(m, p, p.Queries[0], q)[0]; !holds(q.Effects[0].Interval, truth) {
			t.Errorf("seed %d: %s in %v, and the truth is %v", seed, q.Status, *q.Effects[0].Interval, truth)
		}
	}
}
