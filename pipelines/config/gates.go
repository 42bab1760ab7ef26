package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dopag/dopag/internal/suggest"
)

// Gates are conditions on the result. Their names are those of the job's queries and policies.
type Gates struct {
	// Identified lists the answers whose status must be "identified".
	Identified []string `json:"identified,omitzero"`
	// EffectAbove gives, by query, what each of its contrasts must surely exceed.
	EffectAbove map[string]float64 `json:"effect_above,omitzero"`
	// EffectBelow gives, by query, what each of its contrasts must surely stay under.
	EffectBelow map[string]float64 `json:"effect_below,omitzero"`
	// LiftAbove gives, by policy, what its lift must surely exceed.
	LiftAbove map[string]float64 `json:"lift_above,omitzero"`
	// Beats gives, by policy, other policies and the margins by which it must surely be worth more.
	Beats map[string]map[string]float64 `json:"beats,omitzero"`
	// DriftWithin gives, by query or policy, how far an estimate may lie from the previous result's.
	DriftWithin map[string]float64 `json:"drift_within,omitzero"`
	// ReadOnce says that the job is not run again as its rows pile up, so that gates may use the ordinary intervals.
	ReadOnce bool `json:"read_once,omitzero"`
}

func (j Job) checkGates() (err error) {
	g, answers := j.Gates, j.answerNames()
	queries, policies := answers[:len(j.Queries)], answers[len(j.Queries):]
	known := func(key Key, name, kind string, names []string) {
		err = cmp.Or(err, j.require(slices.Contains(names, name), key, "the job has no %s named %q%s", kind, name, suggest.Hint(name, names)))
		err = cmp.Or(err, j.require(!j.asksForDrivers(name), key, "%q ranks many columns, and a gate judges one effect; add a query with `do` for it", name))
	}
	onIntervals := func(gate Key, limits map[string]float64, kind string, names []string) {
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			known(gate.At(name), name, kind, names)
			err = cmp.Or(err, j.require(j.Uncertainty.Resamples > 0, gate.At(name), "this gate is judged on an interval; set uncertainty.resamples above 0"))
		}
	}
	for i, name := range g.Identified {
		known(At("gates", "identified").Item(i), name, "query or policy", answers)
	}
	onIntervals(At("gates", "effect_above"), g.EffectAbove, "query", queries)
	onIntervals(At("gates", "effect_below"), g.EffectBelow, "query", queries)
	onIntervals(At("gates", "lift_above"), g.LiftAbove, "policy", policies)
	for _, name := range slices.Sorted(maps.Keys(g.Beats)) {
		key := At("gates", "beats", name)
		known(key, name, "policy", policies)
		onIntervals(key, g.Beats[name], "policy", policies)
		if err != nil {
			return err
		}
		outcome := func(policy string) string { return j.Policies[slices.Index(policies, policy)].Outcome }
		err = j.require(len(g.Beats[name]) > 0, key, "name the policy to beat and a margin, as in {live: 0}")
		for _, rival := range slices.Sorted(maps.Keys(g.Beats[name])) {
			err = cmp.Or(err, j.require(rival != name && outcome(rival) == outcome(name), key.At(rival), "name another policy whose outcome is %s", outcome(name)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.DriftWithin)) {
		key, limit := At("gates", "drift_within", name), g.DriftWithin[name]
		known(key, name, "query or policy", answers)
		err = cmp.Or(err, j.require(limit >= 0, key, "want a limit of 0 or more, but this is %v", limit))
	}
	return err
}
