package config

import (
	"cmp"
	"slices"
)

// Stage is what a policy does after its first action. Its rules may read what the earlier actions changed.
type Stage struct {
	Action string             `json:"action" job:"required"`
	Cost   map[string]float64 `json:"cost,omitzero"`
	Rules  []Rule             `json:"rules" job:"required"`
}

// Stages returns the policy, and then each of its later stages as a policy of its own.
func (p Policy) Stages() []Policy {
	stages := []Policy{p}
	for _, s := range p.Then {
		stages = append(stages, Policy{Name: p.Name, Action: s.Action, Outcome: p.Outcome, Utility: p.Utility, Cost: s.Cost, Rules: s.Rules})
	}
	return stages
}

// AllStages returns the [Policy.Stages] of all the job's policies.
func (j Job) AllStages() (stages []Policy) {
	for _, p := range j.Policies {
		stages = append(stages, p.Stages()...)
	}
	return stages
}

func (j Job) checkPolicies() error {
	for i, p := range j.Policies {
		key, stages := At("policies").Item(i), p.Stages()
		if err := cmp.Or(j.checkPolicy(key, p), j.require(p.Best == nil || p.Then == nil, key.At("then"), "the stages of a policy need written rules; replace `best` with `rules`")); err != nil {
			return err
		}
		for k, stage := range stages[1:] {
			key := key.At("then").Item(k)
			repeated := slices.ContainsFunc(stages[:k+1], func(earlier Policy) bool { return earlier.Action == stage.Action })
			if err := cmp.Or(j.checkPolicy(key, stage), j.require(!repeated, key.At("action"), "%q is the action of an earlier stage; each stage has a column of its own", stage.Action)); err != nil {
				return err
			}
		}
	}
	return nil
}
