package robustness

// Thresholds are all the settings of the checks.
type Thresholds struct {
	// Tolerance is the largest difference by which two answers still agree, in standard deviations of the outcome.
	Tolerance float64
	// UnsupportedShare is the most of the units that may lack overlap in an identified answer.
	UnsupportedShare float64
	// RivalMargin is how much worse, in nats of penalised likelihood, a rival may explain the data.
	RivalMargin float64
	// FitLevel is the chance that a true graph fails some test of its fit.
	FitLevel float64
	// KnowledgeLevel is the same for true knowledge. It is low, since only strong evidence
	// outweighs a statement of how the data came about.
	KnowledgeLevel float64
	// Cancellation is the chance below which paths that cancel no longer explain why an assigned variable looks like a collider.
	Cancellation float64
	// NearMiss, times the square of the odds that a triple is closed, is the p-value below which a missing edge is put back.
	NearMiss float64
	// StrongMarks is the dependence, in standard errors, that must back the marks by which a graph explains an association away.
	StrongMarks float64
	// Visible is the least that must back the marks at a treatment, whatever the answer.
	Visible float64
	// Detectable is the dependence, in standard errors, at which the search begins to find an edge.
	Detectable float64
	// WeakCauses scales the share by which a variance grows in a graph that is dense, or whose marks are weak.
	WeakCauses float64
	// MissingEdges is the most that are put back for one answer. More than that is doubt enough.
	MissingEdges int
	// SafeValues is the most distinct rows times covariates at which a learned graph adjusts for all that is safe.
	SafeValues int
}

// DefaultThresholds returns those that jobs use.
func DefaultThresholds() Thresholds {
	return Thresholds{
		Tolerance: 0.04, RivalMargin: 4, FitLevel: 0.01, KnowledgeLevel: 0.001, NearMiss: 0.015, StrongMarks: 30, Visible: 2, Detectable: 4, WeakCauses: 2,
		UnsupportedShare: 0.02, Cancellation: 0.1, MissingEdges: 20, SafeValues: 400_000,
	}
}
