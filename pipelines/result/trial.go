package result

import "slices"

// Metric returns the one level of the outcome that says it all: [Mean], or the second of two, which the first mirrors.
func (q *Query) Metric() (level string, ok bool) {
	if len(q.Outcome) != 1 {
		return "", false
	}
	var levels []string
	see := func(outcome Levels) {
		if level := outcome[q.Outcome[0]]; len(levels) <= 2 && !slices.Contains(levels, level) {
			levels = append(levels, level)
		}
	}
	for _, e := range q.Effects {
		see(e.Outcome)
	}
	for _, s := range q.Slopes {
		see(s.Outcome)
	}
	if q.Slope != nil {
		see(q.Slope.Outcome)
	}
	if len(levels) == 2 || slices.Equal(levels, []string{Mean}) {
		return levels[len(levels)-1], true
	}
	return "", false
}

// Split is how the rows of a trial fall among its treatments.
type Split struct {
	Arms []Arm `json:"arms"`
	// P tests the arms' shares against the planned or logged ones, if there are any. Mismatch says that it rejects them.
	P        *float64 `json:"p,omitempty"`
	Mismatch bool     `json:"mismatch,omitempty"`
	// EvenP tests them against equal shares, where no plan is known. It changes no status.
	EvenP *float64 `json:"even_p,omitempty"`
}

// Arm is one treatment of a trial.
type Arm struct {
	Level   string   `json:"level"`
	Rows    int64    `json:"rows"`
	Units   int64    `json:"units,omitempty"` // where units were assigned whole; the share is then theirs
	Share   float64  `json:"share"`
	Planned *float64 `json:"planned,omitempty"`
}

// Scorecard has the intervals of a contrast, and of its ratio, that hold for all the metrics of its treatment at once.
type Scorecard struct {
	Interval *Interval `json:"interval"`
	Ratio    *Interval `json:"ratio,omitempty"`
}
