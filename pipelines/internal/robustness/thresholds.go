package robustness

import "github.com/dopag/dopag/estimate"

const (
	// UnsupportedShare is the most of the units that may lack overlap in an identified answer.
	UnsupportedShare = estimate.UnsupportedShare
	// FitLevel is the chance that a true graph fails some test of its fit.
	FitLevel = 0.01
	// suspicion is the level at which an independence is too doubtful to be evidence. It takes far more to add an edge.
	suspicion = 0.05
	// KnowledgeLevel is the same for true knowledge. It is low, since only strong evidence
	// outweighs a statement of how the data came about.
	KnowledgeLevel = 0.001
	// safeValues is the most distinct rows times covariates at which a learned graph adjusts for all that is safe.
	safeValues = 400_000
)
