package estimate_test

import (
	"math"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify/formula"
)

func TestFormulasAndBoundsKeepRowsThatLackOnlyTheOutcome(t *testing.T) {
	// Z mediates. P(Z = 1 | X = 1) is 0.8, and P(Y = 1 | X, Z) is 0.2 + 0.6 Z, so the effect of X = 1 is 0.68.
	frontDoor := estimate.PlugIn(yDoX, formula.Sum{Over: set(Z), Body: formula.Product{
		prob(Z, X), formula.Sum{Over: set(X), Body: formula.Product{prob(Y, X, Z), prob(X)}},
	}})
	unmediated := []row{{0, 0, 0, 640}, {0, 1, 0, 160}, {1, 0, 0, 160}, {1, 1, 0, 40}}
	halfRecorded := table(append(unmediated, row{0, 0, 1, 20}, row{0, 1, 1, 80}, row{0, -1, 1, 100}, row{1, 0, 1, 80}, row{1, 1, 1, 320}, row{1, -1, 1, 400})...)
	neverRecorded := table(append(unmediated, row{0, -1, 1, 200}, row{1, -1, 1, 800})...)
	treated := estimate.Target{Terms: []estimate.Term{{Weight: 1, Intervention: estimate.Intervention{Do: []dataset.Level{1}}, Utility: &estimate.Utility{Event: []dataset.Level{1}}}}}
	effect := func(e estimate.Estimator, data *dataset.Table) estimate.Value {
		return estimated(must(e.Fit(t.Context(), estimate.Sample{Table: data})), treated)
	}

	v := effect(frontDoor, halfRecorded)
	expect(t, "the front door", v, 0.68, 0.68, 0.68, 0)
	if width := v.Interval.Width(); width < 0.04 || width > 0.1 {
		t.Errorf("the interval is %g wide, want about 0.07", width)
	}
	expect(t, "a mediator's level without outcomes", effect(frontDoor, neverRecorded), 0.2, 0.04, 0.84, 0.8)
	byTreatment := table(row{0, 0, 50}, row{0, 1, 50}, row{1, 0, 10}, row{1, 1, 40}, row{1, -1, 50})
	expect(t, "bounds", effect(estimate.Bounds(yDoX, none), byTreatment), math.NaN(), 0.4, 0.9, 0)
}
