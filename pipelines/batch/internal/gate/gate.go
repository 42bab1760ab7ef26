// Package gate judges a result by the conditions in its job.
package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/batch/internal/diff"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

// Kind is a gate's key in the job.
type Kind string

// The kinds of gate; see [config.Gates].
const (
	Identified  Kind = "identified"
	LiftAbove   Kind = "lift_above"
	DriftWithin Kind = "drift_within"
)

// Verdict is how one query or policy fared at one gate.
type Verdict struct {
	Gate    Kind   `json:"gate"`
	Answer  string `json:"answer"`
	Passed  bool   `json:"passed"`
	Message string `json:"message"`
}

// String returns the verdict as a line for people.
func (v Verdict) String() string { return fmt.Sprintf("%s %s: %s", v.Gate, v.Answer, v.Message) }

// Judge returns a verdict for each gate. Drift is measured from baseline, and passes if that is nil.
// Only an answer's own numbers count: its companions rest on assumptions that the job has not made.
func Judge(gates config.Gates, r, baseline *result.Result) []Verdict {
	answers, lifts := map[string]result.Verdict{}, map[string]*result.Interval{}
	for _, q := range r.Queries {
		answers[q.Name] = q.Verdict
	}
	for _, p := range r.Policies {
		answers[p.Name], lifts[p.Name] = p.Verdict, p.Lift.Interval
	}
	var verdicts []Verdict
	add := func(kind Kind, name string, passed bool, format string, args ...any) {
		verdicts = append(verdicts, Verdict{kind, name, passed, fmt.Sprintf(format, args...)})
	}
	status := func(name string) string {
		text := strings.ReplaceAll(string(answers[name].Status), "_", " ")
		if a := answers[name].Adjustment; a != nil && a.HiddenOdds > 1 {
			text += fmt.Sprintf(", under hidden_odds of %v", a.HiddenOdds)
		}
		return text
	}
	for _, name := range gates.Identified {
		add(Identified, name, answers[name].Status == result.Identified, "it is %s", status(name))
	}
	for _, name := range slices.Sorted(maps.Keys(gates.LiftAbove)) {
		if lift, least := lifts[name], gates.LiftAbove[name]; lift == nil {
			add(LiftAbove, name, false, "its lift has no interval")
		} else {
			add(LiftAbove, name, lift[0] > least, "its lift lies between %s and %s (%s), and must exceed %v",
				diff.Figure(lift[0]), diff.Figure(lift[1]), status(name), least)
		}
	}
	var drifts map[string]diff.Drift
	if baseline != nil && len(gates.DriftWithin) > 0 {
		drifts = diff.Drifts(baseline, r)
	}
	for _, name := range slices.Sorted(maps.Keys(gates.DriftWithin)) {
		limit := gates.DriftWithin[name]
		switch d, ok := drifts[name]; {
		case !ok:
			add(DriftWithin, name, true, "there is no earlier answer to compare it with")
		case d.Compared == 0:
			add(DriftWithin, name, false, "no number can be compared with the baseline: the question or its levels have changed, or one of them has no estimate or bounds")
		case len(d.Gone) > 0:
			add(DriftWithin, name, false, "%d of the baseline's %d numbers can no longer be compared, such as %s: a level is gone or renamed, or has lost its estimate",
				len(d.Gone), len(d.Gone)+d.Compared, d.Gone[0])
		default:
			add(DriftWithin, name, d.Distance <= limit+diff.Rounding, "it moved by %s, and the limit is %v: %s was %s, and is now %s",
				diff.Figure(d.Distance), limit, d.Largest.Subject, d.Largest.Before, d.Largest.After)
		}
	}
	return verdicts
}

// Failed returns the verdicts that did not pass.
func Failed(verdicts []Verdict) []Verdict {
	return slices.DeleteFunc(slices.Clone(verdicts), func(v Verdict) bool { return v.Passed })
}
