package result

// Adjustment is what an analyst checks about an adjustment for covariates.
type Adjustment struct {
	Covariates []string `json:"covariates"`
	// Predictors come before the treatment, and serve only to narrow the intervals.
	Predictors []string  `json:"predictors,omitempty"`
	Estimator  Estimator `json:"estimator"`
	Logged     bool      `json:"logged,omitempty"`      // the propensities are the log's own
	HiddenOdds float64   `json:"hidden_odds,omitempty"` // as declared
	// Explained is the share of a numeric treatment's variance that the covariates account for.
	Explained *float64  `json:"explained,omitempty"`
	Weights   []Weights `json:"weights,omitempty"`
	Overlap   []Overlap `json:"overlap,omitempty"`
	Balance   []Balance `json:"balance,omitempty"` // the least balanced before weighting come first
	// Benchmarks put the strongest covariates on the scale of tipping_odds, strongest first.
	Benchmarks []Benchmark `json:"benchmarks,omitempty"`
	// Sensitivity is the interval of the clearest contrast, or of the slope or the lift, as hidden_odds grows from 1.
	Sensitivity []SensitivityPoint `json:"sensitivity,omitempty"`
	// SensitivityOf is the index of that contrast.
	SensitivityOf int `json:"sensitivity_of,omitempty"`
}

// Weights describes the inverse-propensity weights of one treatment or, where Do is empty, of a policy.
type Weights struct {
	Do            Levels  `json:"do,omitempty"`
	Rows          int64   `json:"rows"`           // that carry any weight
	EffectiveRows float64 `json:"effective_rows"` // Kish's (Σw)²/Σw²
	Largest       float64 `json:"largest"`
}

// Overlap is a histogram of the propensity for one treatment, in bins of equal width from 0 to 1.
type Overlap struct {
	Do      Levels    `json:"do"`
	Treated []float64 `json:"treated"` // the shares of the units that got it
	Others  []float64 `json:"others"`  // and of those that did not
}

// Balance is a covariate's largest standardised difference in means between treatments.
type Balance struct {
	Covariate string  `json:"covariate"`
	Before    float64 `json:"before"`
	After     float64 `json:"after"` // weighting
}

// Benchmark is the factor by which a recorded covariate moves the odds of the treatment.
type Benchmark struct {
	Covariate string  `json:"covariate"`
	Odds      float64 `json:"odds"`
}

// SensitivityPoint is an interval that allows for hidden causes of a given strength.
type SensitivityPoint struct {
	HiddenOdds float64  `json:"hidden_odds"`
	Interval   Interval `json:"interval"`
}
