package result

// Instrument is a variable that reaches the outcome only through the treatment, and so tightens the bounds.
type Instrument struct {
	Variable string   `json:"variable"`
	Given    []string `json:"given"`
	// Compliers is the share of the units whose treatment follows it, where it is declared monotone.
	Compliers *Value `json:"compliers,omitempty"`
}
