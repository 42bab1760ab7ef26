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
	EffectAbove Kind = "effect_above"
	EffectBelow Kind = "effect_below"
	LiftAbove   Kind = "lift_above"
	Beats       Kind = "beats"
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
func Judge(gates config.Gates, r, baseline *result.Result) (verdicts []Verdict) {
	answers, queries, lifts := map[string]result.Verdict{}, map[string]result.Query{}, map[string]result.Value{}
	for _, q := range r.Queries {
		answers[q.Name], queries[q.Name] = q.Verdict, q
	}
	for _, p := range r.Policies {
		answers[p.Name], lifts[p.Name] = p.Verdict, p.Lift
	}
	for _, name := range gates.Identified {
		verdicts = append(verdicts, Verdict{Identified, name, answers[name].Status == result.Identified, "it is " + status(answers[name])})
	}
	each := func(kind Kind, limits map[string]float64, judge func(name string, limit float64) (bool, string)) {
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			passed, message := judge(name, limits[name])
			verdicts = append(verdicts, Verdict{kind, name, passed, message})
		}
	}
	each(EffectAbove, gates.EffectAbove, func(name string, least float64) (bool, string) {
		return threshold{least, above, gates.ReadOnce}.judgeQuery(queries[name])
	})
	each(EffectBelow, gates.EffectBelow, func(name string, most float64) (bool, string) {
		return threshold{most, below, gates.ReadOnce}.judgeQuery(queries[name])
	})
	each(LiftAbove, gates.LiftAbove, func(name string, least float64) (bool, string) {
		return threshold{least, above, gates.ReadOnce}.judge(answers[name], comparison{"its lift", lifts[name]})
	})
	for _, name := range slices.Sorted(maps.Keys(gates.Beats)) {
		for _, rival := range slices.Sorted(maps.Keys(gates.Beats[name])) {
			passed, message := threshold{gates.Beats[name][rival], above, gates.ReadOnce}.judgeLead(r.Differences, name, rival)
			verdicts = append(verdicts, Verdict{Beats, name, passed, message})
		}
	}
	var drifts map[string]diff.Drift
	if baseline != nil && len(gates.DriftWithin) > 0 {
		drifts = diff.Drifts(baseline, r)
	}
	each(DriftWithin, gates.DriftWithin, func(name string, limit float64) (bool, string) {
		if d, ok := drifts[name]; ok {
			return judgeDrift(d, limit)
		}
		return true, "there is no earlier answer to compare it with"
	})
	return verdicts
}

func status(v result.Verdict) string {
	text := strings.ReplaceAll(string(v.Status), "_", " ")
	if a := v.Adjustment; a != nil && a.HiddenOdds > 1 {
		text += fmt.Sprintf(", under hidden_odds of %v", a.HiddenOdds)
	}
	return text
}

func judgeDrift(d diff.Drift, limit float64) (passed bool, message string) {
	switch {
	case d.Compared == 0:
		return false, "no number can be compared with the baseline: the question or its levels have changed, or one of them has no estimate or bounds"
	case len(d.Gone) > 0:
		return false, fmt.Sprintf("%d of the baseline's %d numbers can no longer be compared, such as %s: a level is gone or renamed, or has lost its estimate",
			len(d.Gone), len(d.Gone)+d.Compared, d.Gone[0])
	}
	return d.Distance <= limit+diff.Rounding, fmt.Sprintf("it moved by %s, and the limit is %v: %s was %s, and is now %s",
		diff.Figure(d.Distance), limit, d.Largest.Subject, d.Largest.Before, d.Largest.After)
}

// Failed returns the verdicts that did not pass.
func Failed(verdicts []Verdict) []Verdict {
	return slices.DeleteFunc(slices.Clone(verdicts), func(v Verdict) bool { return v.Passed })
}
