package result

// DifferenceInDifferences is the estimator of an answer that rests on parallel trends.
const DifferenceInDifferences Estimator = "difference_in_differences"

// Rollout describes the units behind an answer that rests on parallel trends.
type Rollout struct {
	Started int `json:"started"` // units that are seen before and after their start
	Starts  int `json:"starts"`  // the number of times at which they start
	Others  int `json:"others"`  // units that never start
	// Step names the time between two rows of a unit, such as week.
	Step       string   `json:"step"`
	Covariates []string `json:"covariates"`       // given which the trends are parallel
	Groups     string   `json:"groups,omitempty"` // the column whose units start together, and count as one
	// P tests that the trends were parallel before the start. It is nil if no earlier time can be compared.
	P *float64 `json:"p"`
}

// Event is a contrast from so many steps after the start up to so many. Before the start, it should be zero.
type Event struct {
	From  int64 `json:"from"`
	To    int64 `json:"to"`
	Units int   `json:"units"` // the treated ones that show it
	Value
}
