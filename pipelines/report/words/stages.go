package words

import (
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

func hasCosts(p *result.Policy) bool {
	return slices.ContainsFunc(p.ByStage(), func(stage *result.Policy) bool { return len(stage.Cost) > 0 || stage.CostColumn != "" })
}

func (p *policy) actions() (actions []string) {
	for _, stage := range p.ByStage() {
		actions = append(actions, stage.Action)
	}
	return actions
}

// addLaterActions adds the rules of a policy's later stages to its answer.
func (p *policy) addLaterActions(a *Answer) {
	a.Do = p.actions()
	for _, stored := range p.ByStage()[1:] {
		stage := *p
		stage.Policy = stored
		if a.Question += ", then" + strings.TrimPrefix(stage.question(), "A policy that sets"); len(stage.Rules) > 1 {
			t := stage.ruleTable()
			t.Title = "The rules for " + stage.Action + ", and their shares in the log"
			a.Tables = append(a.Tables, t)
		}
	}
}
