package deploy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// A Ground is a kind of [Objection].
type Ground string

// The grounds on which a policy is not deployed.
const (
	FailedGate    Ground = "failed_gate" // its own, or that of a query of its job
	FailedRun     Ground = "failed_run"  // the latest, so that the result is an earlier night's
	Uncertain            = Ground(result.Uncertain)
	NotIdentified        = Ground(result.NotIdentified)
)

// Grounds lists them.
func Grounds() []Ground { return []Ground{FailedGate, FailedRun, Uncertain, NotIdentified} }

// An Objection is a reason not to deploy a policy.
type Objection struct {
	Ground  Ground
	Message string
}

func (o Objection) Error() string { return o.Message }

// Allow overrules the objections on some grounds, and returns them.
func (p *Policy) Allow(grounds ...Ground) (overruled []Objection) {
	p.Objections = slices.DeleteFunc(p.Objections, func(o Objection) bool {
		if slices.Contains(grounds, o.Ground) {
			overruled = append(overruled, o)
		}
		return slices.Contains(grounds, o.Ground)
	})
	return overruled
}

// objections passes over the gates of the run's other policies, since a job often compares a few to deploy one.
func (r Run) objections(answer, subject string, status result.Status) (found []Objection) {
	add := func(ground Ground, format string, args ...any) {
		message := fmt.Sprintf(format, args...)
		if r.Job.Name != "" {
			message = r.Job.Name + ": " + message
		}
		found = append(found, Objection{ground, message})
	}
	if r.Stale != "" {
		add(FailedRun, "%s", r.Stale)
	}
	for _, name := range slices.Sorted(maps.Keys(r.FailedGates)) {
		if name == answer || !slices.ContainsFunc(r.Result.Policies, func(other result.Policy) bool { return other.Name == name }) {
			add(FailedGate, "a gate failed: %s", r.FailedGates[name])
		}
	}
	switch status {
	case result.Uncertain:
		add(Uncertain, "%s is uncertain", subject)
	case result.NotIdentified:
		add(NotIdentified, "%s is not identified", subject)
	}
	return found
}
