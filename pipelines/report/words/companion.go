package words

import (
	"fmt"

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

func (a *Answer) companion(kind CompanionKind, c change, t Table) Companion {
	do := List(a.Do)
	switch kind {
	case Compliers:
		return Companion{
			kind, "Among compliers only",
			sentences(c.after(fmt.Sprintf("among the units whose %s follows %s, ", do, a.instrumentName())), a.complierShare(c.level)),
			"That is their effect, and not everyone's. The data cannot say which units they are.", t,
		}
	case Overlapping:
		premise := fmt.Sprintf("among the units that could have had each compared level of %s, ", do)
		if a.Formula == nil {
			premise = a.unconfounded() + "then " + premise
		}
		return Companion{kind, "Among the units with overlap only", c.after(premise), "That is their effect, and says nothing of the others.", t}
	}
	return Companion{kind, "If nothing else confounds it", c.after(a.unconfounded()), "That is an assumption, which the data cannot confirm.", t}
}

// unconfounded is the premise of an adjusted value.
func (a *Answer) unconfounded() string {
	var covariates []string
	if a.Adjustment != nil {
		covariates = a.Adjustment.Covariates
	}
	switch len(covariates) {
	case 0:
		return fmt.Sprintf("if nothing confounds %s and %s, ", List(a.Do), List(a.Outcome))
	case 1:
		return "if " + covariates[0] + " holds all the confounding, "
	}
	return "if " + few(covariates) + " hold all the confounding, "
}

func (a *Answer) instrumentName() string {
	if a.Instrument == nil {
		return "the instrument"
	}
	return a.Instrument.Variable
}

func (a *Answer) complierShare(level float64) string {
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
