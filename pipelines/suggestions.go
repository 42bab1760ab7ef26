package pipelines

import (
	"context"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

const maxSuggestions = 5

// suggestKnowledge says what would give a formula to a question that has none.
func suggestKnowledge(ctx context.Context, v *result.Verdict, s *robustness.Assessment) error {
	if s.Diagram != nil {
		return nil
	}
	if d, cut := s.CutShort(s.Scope); cut {
		v.Reasons, v.Suggestions = append(v.Reasons, d.Reason), []result.Reason{d.Remedy}
		return suggest(ctx, v, s, despiteTheGraph(s))
	}
	if s.Learned != nil && len(s.Fit.Violations) > 0 {
		others := slices.DeleteFunc(s.Main.Class().Suggest(s.Query), func(other identify.Suggestion) bool { return other.Kind == identify.SuggestAssignment })
		return suggest(ctx, v, s, append(despiteTheGraph(s), others...))
	}
	return suggest(ctx, v, s, s.Main.Class().Suggest(s.Query))
}

// suggestAssignments offers a way round a learned graph that is in doubt.
func suggestAssignments(ctx context.Context, v *result.Verdict, s *robustness.Assessment) error {
	if len(s.Doubts) == 0 || !s.Answer.Basis.RestsOnGraph() {
		return nil
	}
	return suggest(ctx, v, s, despiteTheGraph(s))
}

// despiteTheGraph lists the assignments for a question whose graph is in doubt, so that its marks count for little.
// A trial comes first if the data look like one. Otherwise an arrowhead into a treatment still speaks against it.
func despiteTheGraph(s *robustness.Assessment) (ranked []identify.Suggestion) {
	for _, suggestion := range s.Main.Class().SuggestAssignments(s.Query) {
		if trial := isTrial(suggestion); trial && looksRandomised(s) {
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
func lacksTiers(s *robustness.Assessment) bool {
	return s.Knowledge.Statements().Tiers == nil && len(s.Names()) > s.Variables().Len()+2 && !looksRandomised(s)
}

// looksRandomised reports whether the treatments are independent of most other columns.
func looksRandomised(s *robustness.Assessment) bool {
	others, dependent := s.PAG.All().Minus(s.Do).Minus(s.Outcome), 0
	for x := range s.Do.All() {
		for n := range others.All() {
			if s.Test.Test(x, n, nil).Verdict == citest.Dependent {
				dependent++
			}
		}
	}
	return 2*dependent < s.Do.Len()*others.Len()
}

// suggest puts the first few suggestions that the data do not refute before the verdict's others.
func suggest(ctx context.Context, v *result.Verdict, s *robustness.Assessment, suggestions []identify.Suggestion) error {
	var allowed []result.Reason
	for _, suggestion := range suggestions {
		if refuted, err := refutes(ctx, s, suggestion); err != nil {
			return err
		} else if refuted {
			continue
		}
		if isTrial(suggestion) && len(allowed) == 0 && lacksTiers(s) {
			allowed = append(allowed, s.Names().Reason(robustness.Tiers, s.Do,
				"%[1]s depends on most columns, as in a trial it seldom would. List under `tiers` those that were fixed before %[1]s: the adjusted value then allows for them.", s.Do.InWords(s.Names())))
		}
		if allowed = append(allowed, plan.Suggestion(suggestion)); len(allowed) >= maxSuggestions {
			break
		}
	}
	v.Suggestions = append(allowed, v.Suggestions...)
	return nil
}

// refutes reports whether the data reject an independence that a suggestion implies, or the instrument that it makes.
func refutes(ctx context.Context, s *robustness.Assessment, suggestion identify.Suggestion) (bool, error) {
	if refuted := s.Refutes(suggestion); refuted || suggestion.Instrument == nil {
		return refuted, nil
	}
	fault, err := instrumentFault(ctx, s, estimate.Instrumental{Of: s.Query, Instrument: *suggestion.Instrument})
	return fault != nil, err
}
