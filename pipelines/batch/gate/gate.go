// Package gate judges a result by the conditions in its job.
package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/batch/diff"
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
func Judge(gates config.Gates, r, baseline *result.Result) []Verdict {
	statuses, lifts := map[string]result.Status{}, map[string]*result.Interval{}
	for _, q := range r.Queries {
		statuses[q.Name] = q.Status
	}
	for _, p := range r.Policies {
		statuses[p.Name], lifts[p.Name] = p.Status, p.Lift.Interval
	}
	var verdicts []Verdict
	add := func(kind Kind, name string, passed bool, format string, args ...any) {
		verdicts = append(verdicts, Verdict{kind, name, passed, fmt.Sprintf(format, args...)})
	}
	status := func(name string) string { return strings.ReplaceAll(string(statuses[name]), "_", " ") }
	for _, name := range gates.Identified {
		add(Identified, name, statuses[name] == result.Identified, "it is %s", status(name))
	}
	for _, name := range slices.Sorted(maps.Keys(gates.LiftAbove)) {
		if lift, least := lifts[name], gates.LiftAbove[name]; lift == nil {
			add(LiftAbove, name, false, "its lift has no interval")
		} else {
			add(LiftAbove, name, lift[0] > least, "its lift lies between %.4g and %.4g (%s), and must exceed %v", lift[0], lift[1], status(name), least)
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
			add(DriftWithin, name, false, "its columns or levels have changed, so no number can be compared with the baseline")
		default:
			add(DriftWithin, name, d.Distance <= limit+diff.Rounding, "it moved by %.4g, and the limit is %v: %s was %s, and is now %s",
				d.Distance, limit, d.Largest.Subject, d.Largest.Before, d.Largest.After)
		}
	}
	return verdicts
}

// Failed returns the verdicts that did not pass.
func Failed(verdicts []Verdict) []Verdict {
	return slices.DeleteFunc(slices.Clone(verdicts), func(v Verdict) bool { return v.Passed })
}
