package identify

import (
	"fmt"

	"github.com/dopag/dopag/pag"
)

// Step is one step of a derivation. Its Kind says what the sets stand for.
// Q[C] is the distribution of C when every other variable is set.
type Step struct {
	Kind         StepKind
	Depth        int // how many steps this one is nested in
	Nodes, Other pag.Set
}

// StepKind names a step of CIDP or IDC, or one that knowledge allows.
type StepKind string

// The kinds of steps.
const (
	StepExpand    StepKind = "expand"     // the effect is a margin of Q[Nodes | Other]
	StepDecompose StepKind = "decompose"  // Q[Nodes | Other] is a factor that holds an outcome
	StepDiscard   StepKind = "discard"    // Q[Nodes | Other] is a factor that holds none
	StepDoSee     StepKind = "do_see"     // Nodes are conditioned on instead of set
	StepIdentify  StepKind = "identify"   // Q[Nodes] is wanted
	StepMarginal  StepKind = "marginal"   // Nodes are summed out
	StepRemove    StepKind = "remove"     // the bucket Nodes is divided out
	StepRegions   StepKind = "regions"    // Q splits into the regions Nodes and Other
	StepFound     StepKind = "found"      // Q[Nodes] is at hand
	StepFail      StepKind = "fail"       // no step separates Nodes from Other
	StepNotCause  StepKind = "not_cause"  // the treatments Nodes cause none of Other
	StepAssigned  StepKind = "assignment" // the treatments Nodes were set from Other
	StepEnvelope  StepKind = "envelope"   // the envelope of the marked graph takes over
	StepIdle      StepKind = "idle"       // rule 3 drops the treatments Nodes
	StepSet       StepKind = "set"        // rule 2 makes treatments of the conditions Nodes
	StepAdjust    StepKind = "adjust"     // Nodes close every back door
	StepDistrict  StepKind = "district"   // Q[Nodes] follows from Q[Other] or, if that is empty, from the data
)

// Describe says in a sentence what the step does. Node i is called names[i].
func (s Step) Describe(names []string) string {
	nodes, other := s.Nodes.InWords(names), s.Other.InWords(names)
	q := "Q[" + s.Nodes.InCommas(names) + "]"
	if !s.Other.Empty() {
		q = "Q[" + s.Nodes.InCommas(names) + " | " + s.Other.InCommas(names) + "]"
	}
	switch s.Kind {
	case StepExpand:
		return fmt.Sprintf("Only possible causes of the outcomes and conditions matter. The effect is a margin of %s, where Q is the distribution when all other variables are set.", q)
	case StepDecompose:
		return fmt.Sprintf("Take the factor %s, which holds an outcome.", q)
	case StepDiscard:
		return fmt.Sprintf("The factor %s holds no outcome, so it sums to 1.", q)
	case StepDoSee:
		return fmt.Sprintf("Observing %s has the same consequence here as setting it, so condition on it.", nodes)
	case StepIdentify:
		return fmt.Sprintf("Derive %s.", q)
	case StepMarginal:
		return fmt.Sprintf("Sum out %s, which cannot cause what is wanted.", nodes)
	case StepRemove:
		return fmt.Sprintf("Divide out %s: no hidden cause can link it to its possible effects.", nodes)
	case StepRegions:
		return fmt.Sprintf("Split into the regions {%s} and {%s}, and divide by their overlap, if any.", s.Nodes.InCommas(names), s.Other.InCommas(names))
	case StepFound:
		return fmt.Sprintf("What remains is %s.", q)
	case StepFail:
		return fmt.Sprintf("No step separates %s from %s.", nodes, other)
	case StepNotCause:
		return fmt.Sprintf("Setting %s changes nothing: by the declared knowledge, it is no cause of %s.", nodes, other)
	case StepAssigned:
		if s.Other.Empty() {
			return fmt.Sprintf("Observing %s is as good as setting it, because it was assigned at random.", nodes)
		}
		return fmt.Sprintf("Adjust for %s, from which alone %s was assigned.", other, nodes)
	case StepIdle:
		return fmt.Sprintf("Drop %s, from which no directed path leads to an outcome or condition, other than through another treatment.", nodes)
	case StepSet:
		return fmt.Sprintf("Setting %s has the same consequence here as observing it, so treat it as set.", nodes)
	case StepAdjust:
		if s.Nodes.Empty() {
			return "No back door from the treatments to the outcomes is open, so observing the treatments is as good as setting them."
		}
		return fmt.Sprintf("Adjust for %s, which closes every back door from the treatments to the outcomes.", nodes)
	case StepDistrict:
		return fmt.Sprintf("{%s} is a district, a set joined by hidden causes, among its ancestors in %s, so its Q follows.", s.Nodes.InCommas(names), s.source(names))
	case StepEnvelope:
		return "Add the marks that knowledge implies, and apply Tian's algorithm to a diagram with every cause and hidden cause that remains possible."
	}
	return string(s.Kind)
}

func (s Step) source(names []string) string {
	if s.Other.Empty() {
		return "the diagram"
	}
	return "{" + s.Other.InCommas(names) + "}"
}
