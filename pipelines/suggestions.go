package pipelines

import (
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
	"github.com/dopag/dopag/pipelines/robustness"
)

const maxSuggestions = 5

// obstructed says why a question has no formula, and what knowledge would help.
func (a *analysis) obstructed(v *result.Verdict, s assessed) error {
	o := s.Answer.Obstruction
	if o == nil {
		v.Reasons = append(v.Reasons, a.names.Reason(robustness.SelectionBias, pag.Set{},
			"No effect is identified where selection bias is allowed for. The bounds are for units like those in the data."))
		return nil
	}
	if a.GraphIsDAG {
		v.Reasons = append(v.Reasons, a.names.Reason(plan.GraphIsAClass, pag.Set{},
			"To take the arrows of this DAG as given, name it under `knowledge.diagram`. Under `graph` it stands for every diagram with the same independencies."))
	}
	v.Reasons = append(v.Reasons, a.names.Reason(result.Code(o.Code), o.Nodes, "%s", o.Message))
	if a.Diagram != nil {
		return nil
	}
	if d, cut := s.CutShort(s.Scope); cut {
		v.Reasons, v.Suggestions = append(v.Reasons, d.Reason), []result.Reason{d.Remedy}
		return a.suggest(v, s, a.despiteTheGraph(s))
	}
	if a.learned != nil && len(a.evidence.Fit.Violations) > 0 {
		others := slices.DeleteFunc(a.evidence.Main.Class().Suggest(s.Query), func(s identify.Suggestion) bool { return s.Kind == identify.SuggestAssignment })
		return a.suggest(v, s, append(a.despiteTheGraph(s), others...))
	}
	return a.suggest(v, s, a.evidence.Main.Class().Suggest(s.Query))
}

// suggestAssignments offers a way round a learned graph that is in doubt.
func (a *analysis) suggestAssignments(v *result.Verdict, s assessed) error {
	if v.Status != result.Uncertain || !s.Answer.Basis.RestsOnGraph() || a.learned == nil {
		return nil
	}
	return a.suggest(v, s, a.despiteTheGraph(s))
}

// despiteTheGraph lists the assignments for a question whose graph is in doubt, so that its marks count for little.
// A trial comes first if the data look like one. Otherwise an arrowhead into a treatment still speaks against it.
func (a *analysis) despiteTheGraph(s assessed) (ranked []identify.Suggestion) {
	for _, suggestion := range a.evidence.Main.Class().SuggestAssignments(s.Query) {
		if trial := isTrial(suggestion); trial && a.looksRandomised(s.Query) {
			ranked = slices.Insert(ranked, 0, suggestion)
		} else if !trial || !suggestion.Clashes {
			ranked = append(ranked, suggestion)
		}
	}
	return ranked
}

func isTrial(s identify.Suggestion) bool {
	return s.Kind == identify.SuggestAssignment && !slices.ContainsFunc(s.Statement.Assignments, func(x knowledge.Assignment) bool { return !x.DependsOn.Empty() })
}

// lacksTiers reports whether a job without tiers has several columns that look like covariates.
func (a *analysis) lacksTiers(q identify.Query) bool {
	return a.Discovery.Knowledge.Statements().Tiers == nil && len(a.names) > q.Variables().Len()+2 && !a.looksRandomised(q)
}

// looksRandomised reports whether the treatments are independent of most other columns.
func (a *analysis) looksRandomised(q identify.Query) bool {
	others, dependent := a.evidence.PAG.All().Minus(q.Do).Minus(q.Outcome), 0
	for x := range q.Do.All() {
		for n := range others.All() {
			if a.test.Test(x, n, nil).Verdict == citest.Dependent {
				dependent++
			}
		}
	}
	return 2*dependent < q.Do.Len()*others.Len()
}

// suggest puts the first few suggestions that the data do not refute before the verdict's others.
func (a *analysis) suggest(v *result.Verdict, s assessed, suggestions []identify.Suggestion) error {
	var allowed []result.Reason
	for _, suggestion := range suggestions {
		if refuted, err := a.refutes(s, suggestion); err != nil {
			return err
		} else if refuted {
			continue
		}
		if isTrial(suggestion) && len(allowed) == 0 && a.lacksTiers(s.Query) {
			allowed = append(allowed, a.names.Reason(robustness.Tiers, s.Do,
				"%[1]s depends on most columns, as in a trial it seldom would. List under `tiers` those that were fixed before %[1]s: the adjusted value then allows for them.", s.Do.InWords(a.names)))
		}
		if allowed = append(allowed, plan.Suggestion(suggestion)); len(allowed) >= maxSuggestions {
			break
		}
	}
	v.Suggestions = append(allowed, v.Suggestions...)
	return nil
}

// refutes reports whether the data reject an independence that a suggestion implies, or the instrument that it makes.
func (a *analysis) refutes(s assessed, suggestion identify.Suggestion) (bool, error) {
	if refuted, err := s.Refutes(a.ctx, suggestion); refuted || err != nil || suggestion.Instrument == nil {
		return refuted, err
	}
	fault, err := a.faultOf(estimate.Instrumental{Of: s.Query, Instrument: *suggestion.Instrument}, s.Fits)
	return fault != nil, err
}
