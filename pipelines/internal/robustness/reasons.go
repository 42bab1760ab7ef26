package robustness

import (
	"fmt"
	"strings"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// The codes of reasons. An effect that is not identified has that of its obstruction.
const (
	Unstable           result.Code = "unstable"
	misfit             result.Code = "misfit"
	Tiers              result.Code = "tiers"
	MissingEdge        result.Code = "missing_edge"
	SearchCutShort     result.Code = "search_cut_short"
	AssignmentDisputed result.Code = "assignment_disputed"
	ConfounderGaps     result.Code = "confounder_gaps"
	CoarseInput        result.Code = "coarse_input"
	copiedTreatment    result.Code = "copied_treatment"
	OwnGraph           result.Code = "own_graph"
	formulaTooWide     result.Code = "formula_too_wide"
	SelectionBias      result.Code = "selection_bias"
	Unsupported        result.Code = "unsupported"
	NotAmongTreated    result.Code = "not_among_treated"
	weakWitness        result.Code = "weak_witness"
	weakMarks          result.Code = "weak_marks"
	unprovenZero       result.Code = "unproven_zero"
	KnowledgeConflict  result.Code = "knowledge_conflict"
)

// Names are the variables' names, by node. They put findings into words.
type Names []string

// Names returns those of the job's variables.
func (e *Evidence) Names() Names { return e.Table.Names() }

// Reason words a finding about some variables.
func (n Names) Reason(code result.Code, about pag.Set, format string, args ...any) result.Reason {
	return result.Reason{Code: code, Message: fmt.Sprintf(format, args...), Variables: about.Names(n)}
}

// Independence words the claim of a test.
func (n Names) Independence(t discovery.Separation) string {
	text := n[t.A] + " and " + n[t.B] + " are independent"
	if !t.Given.Empty() {
		text += " given " + strings.Join(t.Given.Names(n), ", ")
	}
	return text
}

// Formula names the variables of f, and keeps nil.
func (n Names) Formula(f formula.Formula) *result.Formula { return result.FormulaOf(f, n) }

func tooWide(err error) Doubt {
	return Doubt{
		result.Reason{Code: formulaTooWide, Message: fmt.Sprintf("The formula cannot be evaluated (%v), so only bounds are given.", err)},
		result.Reason{Code: formulaTooWide, Message: "Merge levels of the formula's variables with data.bins or data.recode."},
	}
}
