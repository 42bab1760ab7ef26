package result

import "github.com/dopag/dopag/dataset"

// Decision is what it takes to deploy a policy.
type Decision struct {
	// Dose says that the action is a number, which each rule chooses or shifts.
	Dose       bool               `json:"dose,omitempty"`
	Cost       map[string]float64 `json:"cost,omitempty"`        // by action; values and lifts are net of it
	CostColumn string             `json:"cost_column,omitempty"` // has what each row cost, in place of Cost
	MeanCost   *float64           `json:"mean_cost,omitempty"`   // of the rules, for each unit
	Budget     *float64           `json:"budget,omitempty"`      // the greatest mean cost allowed
	// Rules are tried in order, and the first that a unit meets chooses.
	Rules []Rule `json:"rules,omitempty"`
	// Bins has the columns whose levels, in the rules, stand for ranges of numbers.
	Bins map[string]Bins `json:"bins,omitempty"`
	// Population lets another night's rules be compared with learned ones.
	Population *Population `json:"population,omitempty"`
}

// Rule is a rule as a job writes it, with what it is worth.
type Rule struct {
	When   map[string]dataset.Condition `json:"when,omitempty"` // empty: everyone who is left
	Choose map[string]float64           `json:"choose"`
	Shift  *Shift                       `json:"shift,omitempty"` // in place of a choice
	Share  float64                      `json:"share"`           // of the units, for which it is the first that they meet
	// Value and Lift are the policy's, among those units.
	Value *Value `json:"value,omitempty"`
	Lift  *Value `json:"lift,omitempty"`
	// Effect is what the rule's choice adds among them, net of cost, over the action Versus.
	Effect *Value `json:"effect,omitempty"`
	Versus string `json:"versus,omitempty"`
}

// Bins names the ranges between cut points, each of which includes its lower end.
type Bins struct {
	Cuts   []float64 `json:"cuts"`
	Levels []string  `json:"levels"` // one more than the cuts
}

// Population is a coarse, bounded picture of how the units spread over a policy's context.
type Population struct {
	Columns []PopulationColumn `json:"columns"`
	Cells   []PopulationCell   `json:"cells"`
}

// PopulationColumn has the levels of a column or, for a quantity, one number for each of its ranges.
type PopulationColumn struct {
	Name    string    `json:"name"`
	Levels  []string  `json:"levels,omitempty"`
	Numbers []float64 `json:"numbers,omitempty"`
}

// PopulationCell is a share of the units that are alike on every column.
type PopulationCell struct {
	At    []int   `json:"at"` // by column: a position in its levels or numbers, or -1 for a missing value
	Share float64 `json:"share"`
}
