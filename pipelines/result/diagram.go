package result

// Diagram is the analyst's own causal diagram, and how it stands to the data.
type Diagram struct {
	// Graph has the observed variables. Its edges are --> and, for a hidden cause, <->. A pair can have both.
	Graph
	// Fit tests one independence for each pair that the diagram separates.
	Fit Fit `json:"fit"`
	// Disagreements are the pairs on which the learned graph and the diagram cannot both be right: one joins
	// them and the other does not, or one has a tail where the other has an arrowhead.
	// Before is what the diagram implies for the pair, and After what was learned.
	Disagreements []Change `json:"disagreements,omitempty"`
}
