package pipelines

import (
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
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
	if a.reportInstrument(v, s.instrument); a.Diagram != nil {
		return nil
	}
	cutShort, cut := s.CutShort(s.Scope)
	for _, suggestion := range a.evidence.Main.Class().Suggest(s.Query) {
		// Only an assignment settles a question whatever the rest of the graph is.
		if len(v.Suggestions) == maxSuggestions || cut && suggestion.Kind != identify.SuggestAssignment {
			break
		}
		if refuted, err := a.refutes(s, suggestion); err != nil {
			return err
		} else if !refuted {
			v.Suggestions = append(v.Suggestions, plan.Suggestion(suggestion))
		}
	}
	if cut {
		v.Reasons, v.Suggestions = append(v.Reasons, cutShort.Reason), append(v.Suggestions, cutShort.Remedy)
	}
	return nil
}

// refutes reports whether the data reject an independence that a suggestion implies, or the instrument that it makes.
func (a *analysis) refutes(s assessed, suggestion identify.Suggestion) (bool, error) {
	if refuted, err := a.evidence.Refutes(a.ctx, suggestion); refuted || err != nil || suggestion.Instrument == nil {
		return refuted, err
	}
	fault, err := a.faultOf(estimate.Instrumental{Of: s.Query, Instrument: *suggestion.Instrument}, s.Fits)
	return fault != nil, err
}
