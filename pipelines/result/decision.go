package result

// Decision is what it takes to deploy a policy.
type Decision struct {
	Cost map[string]float64 `json:"cost,omitempty"` // by action; values and lifts are net of it
}
