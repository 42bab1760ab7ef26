package result

import "github.com/dopag/dopag/pag"

// Evidence says why the graph is as it is.
type Evidence struct {
	Learned     bool          `json:"learned"` // false: the job gave the graph
	Test        string        `json:"test"`
	Alpha       float64       `json:"alpha"`
	Tests       int64         `json:"tests"`                // run by the search
	Unfinished  [][2]string   `json:"unfinished,omitempty"` // pairs whose search the budget cut short; at most 10,000
	Repairs     []Change      `json:"repairs,omitempty"`    // from FCI's graph to the final one
	Conflicts   []Reason      `json:"conflicts,omitempty"`  // between the knowledge and the data
	Fit         Fit           `json:"fit"`
	HalfSamples int           `json:"half_samples"`
	Stability   []Stability   `json:"stability,omitempty"`
	Marks       []Orientation `json:"marks"`
	Separations []Test        `json:"separations"` // one for each missing edge of a learned graph
}

// Change is one pair's edge in two graphs. Marks read from A to B, and are empty where there is no edge.
type Change struct {
	A      string    `json:"a"`
	B      string    `json:"b"`
	Before pag.Marks `json:"before"`
	After  pag.Marks `json:"after"`
}

// Test is a test of "A is independent of B, given these".
type Test struct {
	A         string   `json:"a"`
	B         string   `json:"b"`
	Given     []string `json:"given"`
	Statistic float64  `json:"statistic"`
	DF        int      `json:"df"`
	P         float64  `json:"p"`
	Untested  bool     `json:"untested,omitempty"` // too few rows, or no variation
	Known     bool     `json:"known,omitempty"`    // knowledge, not this test, removed the edge
}

// Fit is the outcome of testing the independencies that the graph implies.
type Fit struct {
	Tests      int     `json:"tests"`
	Threshold  float64 `json:"threshold"`            // the p-value below which a test counts as a violation
	Violations []Test  `json:"violations,omitempty"` // worst first
	Untested   []Test  `json:"untested,omitempty"`
	Unfinished bool    `json:"unfinished,omitempty"` // the budget did not reach every pair
}

// Orientation says why the edge between Other and At has a tail or an arrowhead at At.
type Orientation struct {
	Other   string   `json:"other"`
	At      string   `json:"at"`
	Mark    string   `json:"mark"`
	Rule    pag.Rule `json:"rule"`
	Because []string `json:"because,omitempty"` // the further nodes of the rule's pattern
}

// Stability is how often a pair had each kind of edge in the half-samples' graphs.
// It is listed for every pair that was ever adjacent.
type Stability struct {
	A      string  `json:"a"`
	B      string  `json:"b"`
	Shares []Share `json:"shares"` // largest first; they sum to 1
}

// Share is the frequency of one kind of edge. Marks read from A to B, and are empty for no edge.
type Share struct {
	Marks pag.Marks `json:"marks"`
	Share float64   `json:"share"`
}

// MostUnfinished is the most unfinished pairs that a result lists.
const MostUnfinished = 10_000
