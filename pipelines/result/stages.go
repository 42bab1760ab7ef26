package result

// Stage is some treatments that were set together, with the covariates that an answer first adjusts for there.
type Stage struct {
	Treatments []string `json:"treatments"`
	Covariates []string `json:"covariates"`
}

// LaterAction is what a policy does at a stage after its first. The shares of its rules are those of the log.
type LaterAction struct {
	Action  string   `json:"action"`
	Context []string `json:"context"`
	Decision
}

// ByStage returns the policy as it stands at each of its stages, with that stage's action and rules.
func (p *Policy) ByStage() []*Policy {
	stages := []*Policy{p}
	for _, later := range p.Then {
		stage := *p
		stage.Action, stage.Context, stage.Decision, stage.Contexts, stage.Then = later.Action, later.Context, later.Decision, nil, nil
		stages = append(stages, &stage)
	}
	return stages
}
