package words

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// Companion is a narrower claim than the answer: it needs a further assumption, or is about some of the units.
type Companion struct {
	Kind     CompanionKind
	Title    string
	Sentence string
	Caveat   string // how it falls short of the answer
	Table    Table
}

// CompanionKind is the key of a companion's value in result.json.
type CompanionKind string

// The kinds of companion.
const (
	Compliers   CompanionKind = "compliers"
	Overlapping CompanionKind = "overlapping"
	Adjusted    CompanionKind = "adjusted"
)

var companionKinds = []CompanionKind{Compliers, Adjusted, Overlapping}

func (k CompanionKind) of(c result.Companions) *result.Value {
	switch k {
	case Compliers:
		return c.Compliers
	case Overlapping:
		return c.Overlapping
	}
	return c.Adjusted
}

// adds reports whether a companion's value says more than the answer's own. Without overlap, an adjusted one does not.
func (k CompanionKind) adds(v, own result.Value) bool {
	return k != Adjusted || v.Estimate != nil || Span(v) != nil && (Span(own) == nil || *Span(v) != *Span(own))
}

func (a Answer) companion(kind CompanionKind, c change, t Table) Companion {
	n := Companion{Kind: kind, Table: t}
	switch kind {
	case Compliers:
		n.Title, n.Caveat = "Among compliers only", "The effect is theirs, and not everyone's."
		n.Sentence = sentences(c.after("among the units whose "+a.compliance()+", "), a.complierShare(c.level), strength(a.Instrument))
	case Overlapping:
		premise := "among the units that could have had each compared level of " + List(a.Do) + ", "
		if a.Formula == nil {
			premise = a.unconfounded() + "then " + premise
		}
		n.Title, n.Sentence, n.Caveat = "Among the units with overlap only", c.after(premise), "The effect is theirs, and says nothing of the others."
	case Adjusted:
		n.Title, n.Sentence, n.Caveat = "If nothing else confounds it", c.after(a.unconfounded()), "The data cannot confirm that there is no other confounder."
		if len(a.covariates()) == 0 {
			n.Title, n.Caveat = "If nothing confounds it", "No column is known to come first, so this is the plain association."
		}
	}
	return n
}

// HasAdjusted reports whether the answer has an adjusted value, which its sensitivity and checks are then about.
func (a Answer) HasAdjusted() bool {
	return slices.ContainsFunc(a.Companions, func(c Companion) bool { return c.Kind == Adjusted })
}

func (a Answer) covariates() []string {
	if a.Adjustment == nil {
		return nil
	}
	return a.Adjustment.Covariates
}

// unconfounded is the premise of an adjusted value.
func (a Answer) unconfounded() string {
	switch covariates := a.covariates(); len(covariates) {
	case 0:
		return fmt.Sprintf("if nothing confounds %s and %s, ", List(a.Do), List(a.Outcome))
	case 1:
		return "if " + covariates[0] + " holds all the confounding, "
	default:
		return "if " + few(covariates) + " hold all the confounding, "
	}
}

// compliance says which units are the compliers.
func (a Answer) compliance() string {
	i := a.Instrument
	if i != nil && i.Strength != nil {
		return List(a.Do) + " follows " + List(append([]string{i.Variable}, i.Others...))
	} else if i == nil || i.From == i.To {
		return List(a.Do) + " follows the instrument"
	}
	return fmt.Sprintf("%s would change if %s went from %s to %s", List(a.Do), i.Variable, quoted(i.From), quoted(i.To))
}

func (a Answer) complierShare(level float64) string {
	if a.Instrument == nil || a.Instrument.Compliers == nil || a.Instrument.Compliers.Estimate == nil {
		return ""
	}
	share := Chance().Figure(*a.Instrument.Compliers)
	text := "These compliers are " + share.Point() + " of all units"
	if share.Interval != nil {
		text += fmt.Sprintf(" (%s interval %s)", Level(level), share.Range())
	}
	return text + "."
}
