package robustness

const (
	// UnsupportedShare is the most of the units that may lack overlap in an identified answer.
	UnsupportedShare = 0.02
	// FitLevel is the chance that a true graph fails some test of its fit.
	FitLevel = 0.01
	// KnowledgeLevel is the same for true knowledge. It is low, since only strong evidence
	// outweighs a statement of how the data came about.
	KnowledgeLevel = 0.001
	// SafeValues is the most distinct rows times covariates at which a learned graph adjusts for all that is safe.
	SafeValues = 400_000

	// cancellation is the chance below which paths that cancel no longer explain why an assigned variable looks like a collider.
	cancellation = 0.1
	// mostMissingEdges is the most that are put back for one answer. More than that is doubt enough.
	mostMissingEdges = 20
	// tolerance is the largest difference by which two answers still agree, in standard deviations of the outcome.
	tolerance = 0.04
	// rivalMargin is how much worse, in nats of penalised likelihood, a rival may explain the data.
	rivalMargin = 4
	// nearMiss, times the square of the odds that a triple is closed, is the p-value below which a missing edge is put back.
	nearMiss = 0.015
	// strongMarks is the dependence, in standard errors, that must back the marks by which a graph explains an association away.
	strongMarks = 30
	// visible is the least that must back the marks at a treatment, whatever the answer.
	visible = 2
	// detectable is the dependence, in standard errors, at which the search begins to find an edge.
	detectable = 4
	// weakCauses scales the share by which a variance grows in a graph that is dense, or whose marks are weak.
	weakCauses = 2
)
