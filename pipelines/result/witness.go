package result

// Witness is some variables that move a treatment, and seem to reach an effect of it in no other way. They are the data's
// evidence that the two have no hidden common cause. The intervals also hold the estimate that takes them as instruments.
type Witness struct {
	Treatment string   `json:"treatment"`
	Effect    []string `json:"effect"` // the outcomes, or a step on the way to them
	Variables []string `json:"variables"`
	Given     []string `json:"given,omitempty"`
}
