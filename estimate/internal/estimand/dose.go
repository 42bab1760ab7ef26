package estimand

import (
	"math"

	"github.com/dopag/dopag/dataset"
)

// Dose gives a numeric treatment the value Times·x + Plus, where x is what the unit would have got anyway.
type Dose struct {
	Times, Plus float64
	// AtLeast and AtMost stop a change. A unit that is already beyond one is moved no further.
	AtLeast, AtMost float64
}

// SetDose gives every unit the same dose.
func SetDose(x float64) *Dose { return ShiftDose(0, x) }

// ShiftDose changes every unit's dose, without a limit.
func ShiftDose(times, plus float64) *Dose { return &Dose{times, plus, math.Inf(-1), math.Inf(1)} }

// Fixed reports whether every unit gets the dose Plus.
func (d Dose) Fixed() bool { return d.Times == 0 }

// Of returns the dose of a unit that would have got x.
func (d Dose) Of(x float64) float64 {
	if d.Fixed() {
		return d.Plus
	}
	return min(max(float64(d.Times*x)+d.Plus, min(d.AtLeast, x)), max(d.AtMost, x))
}

// Point is one number of a numeric condition.
type Point struct {
	Var    dataset.Var
	Number float64
}
