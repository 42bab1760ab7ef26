package robustness

import (
	"context"

	"github.com/dopag/dopag/identify"
)

// checkSplit doubts an answer that uses an assignment whose rows were not split as it says.
func checkSplit(_ context.Context, a *Case) (findings []finding, _ error) {
	used := a.Do
	if a.Answer.Basis == identify.ByGraphAndKnowledge || a.Answer.Basis == identify.ByDiagram {
		used = a.Scope
	}
	for x := range used.All() {
		for _, doubt := range a.SplitDoubts[x] {
			if doubt.Reason.Code != ProbabilitiesDisputed || a.Adjustment == nil || a.Adjustment.Miscalibration == nil {
				findings = append(findings, certain(doubt)...)
			}
		}
	}
	return findings, nil
}
