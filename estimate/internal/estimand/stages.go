package estimand

import "github.com/dopag/dopag/estimate/internal/inference"

// Stage returns what a policy does at one of its stages, counted from 0, as a policy of its own.
func (p *Policy) Stage(k int) *Policy {
	if k > 0 {
		return &p.Then[k-1]
	}
	first := *p
	first.Then = nil
	return &first
}

// Measure is [Reader.Define] for a number in each row of the frame, whose mean can only be what is possible.
func (r *Reader) Measure(key string, numbers []float64, possible inference.Interval) *Utility {
	y := &Outcome{Key: key, Measured: true, Of: func(row int32) float64 { return numbers[row] }}
	r.describe(y)
	y.Gross = possible
	return r.Define(y)
}
