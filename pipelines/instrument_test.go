package pipelines_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

// invitations is a trial with 20% who never take X and have Y in 1 of 4, 20% who always take
// it and have Y in 3 of 4, and 60% compliers, for whom X raises Y from 1 in 3 to 1 in 2.
func invitations() *dataset.Table {
	return counted("Z X Y", "a a a 5500", "a a b 2500", "a b a 500", "a b b 1500", "b a a 1500", "b a b 500", "b b a 3500", "b b b 4500")
}

const (
	trial    = "knowledge:\n  tiers: [[Z], [X], [Y]]\n  not_direct_causes: [[Z, Y]]\n  assignments:\n    - {variable: Z, depends_on: []}\n"
	monotone = "  monotone: [[Z, X]]\n"
)

func declarations(v result.Verdict) (lines []string) {
	for _, s := range v.Suggestions {
		lines = append(lines, s.Declare)
	}
	return lines
}

func TestATrialWithNonCompliance(t *testing.T) {
	const everyone = "policies: [{name: all, action: X, outcome: Y, utility: {b: 1}, rules: [{choose: {b: 1}}]}]\n"
	near := func(got *result.Interval, low, high float64) bool {
		return math.Abs(got[0]-low)+math.Abs(got[1]-high) < 1e-6
	}
	for _, known := range []string{trial, "knowledge:\n  diagram: [Z --> X --> Y, X <-> Y]\n"} {
		r := run(t, invitations(), xOnY+everyone+known)
		q, p := r.Queries[0], r.Policies[0]
		if c := q.Contrasts[1]; q.Status != result.NotIdentified || q.Estimator != result.InstrumentalBounds || !near(c.Bounds, 0, 0.4) || width(c.Interval) > 0.45 || c.Compliers != nil {
			t.Errorf("got %+v with %+v", q.Verdict, c)
		}
		if p.Instrument == nil || !near(p.Value.Bounds, 0.45, 0.65) || !near(p.Lift.Bounds, 0, 0.2) {
			t.Errorf("the policy has %v and %v", *p.Value.Bounds, *p.Lift.Bounds)
		}
		if got := declarations(q.Verdict); got[0] != "monotone:\n  - [Z, X]" || strings.Contains(strings.Join(got, ""), "assignments") {
			t.Errorf("the suggestions are %q", got)
		}
		q = run(t, invitations(), xOnY+known+monotone).Queries[0]
		if c := q.Contrasts[1].Compliers; math.Abs(*c.Estimate-1.0/6) > 1e-9 || width(c.Interval) > 0.06 || *q.Instrument.Compliers.Estimate != 0.6 || q.Instrument.To != "b" {
			t.Errorf("the compliers %+v have %v in %v", q.Instrument, *c.Estimate, *c.Interval)
		}
	}
	q := run(t, invitations(), xOnY+trial+"    - {variable: X, depends_on: [Z]}\n").Queries[0]
	expect(t, q.Verdict, result.Uncertain, robustness.AssignmentDisputed, "Z is not a direct cause of Y. Together these imply that Y and Z are independent given X")
}

func TestAnInstrumentThatCannotBeUsedSaysWhy(t *testing.T) {
	direct := counted("Z X Y", "a a a 700", "a a b 150", "a b b 150", "b a a 150", "b a b 700", "b b b 150")
	defiers := counted("Z X Y", "a a a 700", "a b b 300", "b b a 700", "b a b 200", "b a a 100")
	weak := counted("Z X Y", "a a a 70", "a a b 30", "a b a 30", "a b b 70", "b a a 67", "b a b 29", "b b a 31", "b b b 73")
	imbalanced := model(1, "W --> Z; W --> Y; Z --> X; X --> Y; L --> X; L --> Y").Population()
	for _, c := range []struct {
		table  *dataset.Table
		known  string
		code   result.Code
		words  string
		bounds bool
	}{
		{direct, trial, robustness.InstrumentRejected, "instrumental inequalities", false},
		{defiers, trial + monotone, robustness.InstrumentRejected, "the other way", true},
		{weak, trial + monotone, robustness.WeakInstrument, "too little", true},
		{invitations(), "knowledge:\n" + monotone, robustness.InstrumentUnused, "does not say that Z", false},
		{imbalanced, diagram("W --> Y; Z --> X --> Y; X <-> Y"), robustness.InstrumentRejected, "W and Z are independent", false},
		{imbalanced, strings.Replace(trial, "[[Z], ", "[[W], [Z], ", 1), robustness.InstrumentRejected, "Z and W are independent", false},
	} {
		q := run(t, c.table, xOnY+c.known).Queries[0]
		expect(t, q.Verdict, q.Status, c.code, c.words)
		if compliers := q.Contrasts[0].Compliers; q.Status == result.Identified || c.bounds != (q.Instrument != nil) || compliers != nil && compliers.Estimate != nil {
			t.Errorf("%s: got %+v and %+v", c.words, q.Instrument, compliers)
		}
	}
}

func TestSuggestionsCanBePastedAndAreNeverRefuted(t *testing.T) {
	const tiers = "knowledge:\n  tiers: [['no', Z], [X], [Y]]\n"
	for edges, first := range map[string]string{
		"no --> Y; Z --> Y; X --> Y":                              "{variable: X, depends_on: []}",
		"no --> Z; no --> X; Z --> X; no --> Y; Z --> Y; X --> Y": "{variable: X, depends_on: [no, Z]}",
	} {
		table := model(1, edges).Sample(seeded(1), 20_000)
		suggested := declarations(run(t, table, xOnY+tiers).Queries[0].Verdict)
		if !strings.Contains(suggested[0], first) {
			t.Errorf("%s: the suggestions are %q", edges, suggested)
		}
		for _, lines := range suggested {
			q := run(t, table, xOnY+tiers+"  "+strings.ReplaceAll(lines, "\n", "\n  ")).Queries[0]
			if q.Formula == nil || slices.ContainsFunc(q.Reasons, func(r result.Reason) bool { return r.Code == robustness.AssignmentDisputed }) {
				t.Errorf("%s: %q leads to %+v", edges, lines, q.Verdict)
			}
		}
	}
}

func TestOneForgottenInputIsDoubtedWithoutTiers(t *testing.T) {
	table := model(4, "A --> X; B --> X; B --> Y; X --> Y").Sample(seeded(4), 200_000)
	q := run(t, table, xOnY+"knowledge: {assignments: [{variable: X, depends_on: [A]}]}").Queries[0]
	expect(t, q.Verdict, result.Uncertain, robustness.AssignmentDisputed, "independent until X is held fixed")
}

func TestATrialIsSuggestedFirstOnlyWhereTheDataLookLikeOne(t *testing.T) {
	for edges, trial := range map[string]bool{"A --> B; B --> C; X --> Y": true, "A --> X; A --> B; B --> C; A --> Y; X --> Y": false} {
		suggested := declarations(run(t, model(1, edges).Population(), xOnY).Queries[0].Verdict)
		if strings.Contains(suggested[0], "depends_on: []") != trial {
			t.Errorf("%s: the suggestions are %q", edges, suggested)
		}
	}
}
