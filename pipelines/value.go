package pipelines

import (
	"math"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pipelines/result"
)

// rounded drops the digits that hold only rounding error, so that no effect reads 0 and not 5e-17.
func rounded(x float64) float64 {
	const scale = 1e12
	if math.Abs(x) > 1e3 {
		return x
	}
	return math.Round(x*scale)/scale + 0 // adding 0 turns -0 into 0
}

func roundedIfSet(x *float64) *float64 {
	if x == nil {
		return nil
	}
	return new(rounded(*x))
}

func valueOf(v estimate.Value) result.Value {
	out := result.Value{Estimate: roundedIfSet(v.Estimate), Unsupported: rounded(v.Unsupported)}
	if v.Interval != nil {
		out.Interval = &result.Interval{rounded(v.Interval.Low), rounded(v.Interval.High)}
	}
	if bounds := (result.Interval{rounded(v.Range.Low), rounded(v.Range.High)}); rounded(v.Range.Width()) > 0 || v.Estimate == nil {
		out.Bounds = &bounds
	}
	return out
}
