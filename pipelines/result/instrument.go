package result

// Instrument is a variable that reaches the outcome only through the treatment, and so tightens the bounds.
type Instrument struct {
	Variable string   `json:"variable"`
	Given    []string `json:"given"`
	// Others are used with it for a slope, and Strength is the F statistic of how they all move the treatment.
	Others   []string `json:"others,omitempty"`
	Strength *float64 `json:"strength,omitempty"`
	// From and To are the two of its levels between which the compliers change their treatment.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Compliers is the share of the units whose treatment follows it, where it is declared monotone.
	Compliers *Value `json:"compliers,omitempty"`
}
