package result

// Drivers answers a query with no `do`: what drives this outcome?
type Drivers struct {
	Name    string `json:"name"`
	Outcome string `json:"outcome"`
	// Columns has the other variables: the causes, the possible causes and then the rest, each with the surest effect first.
	Columns []Driver `json:"columns"`
	// LeftOut has the dates, and the columns of so many labels that they name groups rather than treatments.
	LeftOut []string `json:"left_out,omitempty"`
	// Comparisons is the number of effects that were tried. The intervals hold for all of them at once.
	Comparisons int `json:"comparisons"`
	// Next is the one fact or experiment that would settle most, if anything is open.
	Next *Reason `json:"next,omitempty"`
}

// Driver is what one variable does to the outcome.
type Driver struct {
	Variable string `json:"variable"`
	Role     Role   `json:"role"`
	// Query names its whole answer among the result's queries.
	Query   string  `json:"query"`
	Measure Measure `json:"measure"`
	// Do and Versus are the levels of its clearest contrast. A number has none, and is raised by Step, its standard deviation.
	Do     string  `json:"do,omitempty"`
	Versus string  `json:"versus,omitempty"`
	Step   float64 `json:"step,omitempty"`
	// Level is that of the outcome whose chance changes, or [Mean].
	Level string `json:"level"`
	Value
}

// Role says whether a variable is a cause of an outcome.
type Role string

// The roles, in the order in which drivers are listed.
const (
	Cause         Role = "cause"          // its effect is identified, and surely not zero
	PossibleCause Role = "possible_cause" // the data and the knowledge leave that open
	NotACause     Role = "not_a_cause"    // it is identified as having no effect
)

// Measure says what kind of number stands for a driver's effect.
type Measure string

// The measures.
const (
	IdentifiedEffect Measure = "identified"
	AdjustedEffect   Measure = "adjusted"   // it is the effect if the covariates hold all the confounding
	UnadjustedEffect Measure = "unadjusted" // the same, where no column is known to come first
)
