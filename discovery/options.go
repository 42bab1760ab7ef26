package discovery

import "github.com/dopag/dopag/pag/knowledge"

// ColliderRule decides whether an unshielded triple ⟨A, B, C⟩ is a collider.
type ColliderRule string

// A triple is a collider when B is missing from these sets that separate A and C:
const (
	Stored       ColliderRule = "stored"       // the one that removed their edge
	Conservative ColliderRule = "conservative" // all of them
	Majority     ColliderRule = "majority"     // most of them
	MaxP         ColliderRule = "max-p"        // the one with the largest p-value
)

// Unlimited lifts MaxDepth or MaxPathLength.
const Unlimited = -1

// Options steer a search. Start from [DefaultOptions].
type Options struct {
	Colliders ColliderRule
	// MaxDepth is the size of the largest conditioning set, in every phase.
	MaxDepth int
	// MaxPathLength is the most edges on a path to a member of Possible-D-SEP.
	MaxPathLength int
	// Budget is the most tests that FCI may run. Refinement stops after the round in which it has
	// compared as many diagrams. Being a count, it cuts a search short at the same point every time.
	Budget int64
	// SelectionBias allows for it, with rules R5 to R7. No effect is identified in a PAG that shows it.
	SelectionBias bool
	// Refine lets [Learn] improve FCI's graph by its likelihood. Without it, the graph is only made legal.
	Refine    bool
	Knowledge *knowledge.Knowledge
	// Workers changes the speed and nothing else. 0 uses every core.
	Workers int
	// Progress, if set, is called often, from one goroutine at a time.
	Progress func(Progress)
}

// DefaultOptions returns the options that a job has unless it sets others.
func DefaultOptions() Options {
	return Options{Colliders: MaxP, MaxDepth: Unlimited, MaxPathLength: Unlimited, Budget: 5_000_000, Refine: true}
}

// Phase names a stage of long work.
type Phase string

// The phases of a search, in order.
const (
	Skeleton     Phase = "skeleton"
	PossibleDSep Phase = "possible-d-sep"
	Colliders    Phase = "colliders"
	Refinement   Phase = "refinement"
)

// Progress says how far a phase has come.
type Progress struct {
	Phase       Phase
	Depth       int   // the size of the conditioning sets, where that applies
	Tests       int64 // so far, in all phases
	Done, Total int   // pieces of work in this phase and depth
}
