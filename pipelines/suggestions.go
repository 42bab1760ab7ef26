package pipelines

import (
	"slices"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
	"github.com/dopag/dopag/pipelines/robustness"
)

// obstructed says why a question has no formula, and what knowledge would give it one.
func (a *analysis) obstructed(s *robustness.Assessment) (reasons, suggestions []result.Reason) {
	o := s.Answer.Obstruction
	if o == nil {
		return []result.Reason{a.names.Reason(robustness.SelectionBias, pag.Set{},
			"No effect is identified where selection bias is allowed for. The bounds are for units like those in the data.")}, nil
	}
	reasons = append(reasons, a.names.Reason(result.Code(o.Code), o.Nodes, "%s", o.Message))
	if a.Diagram != nil {
		return reasons, nil
	}
	if a.GraphIsDAG {
		reasons = slices.Insert(reasons, 0, a.names.Reason(plan.GraphIsAClass, pag.Set{},
			"To take the arrows of this DAG as given, name it under `knowledge.diagram`. Under `graph` it stands for every diagram with the same independencies."))
	}
	if d, cut := s.CutShort(s.Scope); cut {
		return append(reasons, d.Reason), []result.Reason{d.Remedy}
	}
	for _, s := range a.evidence.Main.Class().Suggest(s.Query) {
		suggestions = append(suggestions, plan.Suggestion(s))
	}
	return reasons, suggestions
}
