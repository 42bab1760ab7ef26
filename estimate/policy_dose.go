package estimate

import (
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/rulelist"
)

// candidateDoses is the most doses among which a learned policy chooses.
const candidateDoses = 10

// learnDoses takes some round, usual doses as the actions. A dose that like units never get is not chosen for them.
// If no one dose is open to all, it may also leave a unit's own, or move it by a part of what chance does.
// Without an adjustment, the best worst case is to change nothing.
func learnDoses(ctx context.Context, fit Fit, p Policy) (*Policy, error) {
	if _, adjusts := fit.Adjusted(); !adjusts || fit.Dose.Fixed() {
		p.Rules = []Rule{{Dose: ShiftDose(1, 0)}}
		return &p, nil
	}
	spread := spreadOf(fit.Dose.Quantiles)
	var doses []*Dose
	if len(spread.OpenGrid(fit.Dose.Open, candidateDoses)) < 2 {
		step := estimand.RoundNumbers(fit.Dose.Leeway()/4, fit.Dose.Leeway()/2, 2, false)[0]
		doses = []*Dose{ShiftDose(1, 0), ShiftDose(1, -step), ShiftDose(1, step)}
	}
	for _, dose := range spread.Grid(spread.At(0.05), spread.At(0.95), candidateDoses) {
		doses = append(doses, SetDose(dose))
	}
	problem := rulelist.Problem{Rows: fit.Dose.Rows, Context: p.Query().Given, Cost: make([]float64, len(doses))}
	for _, dose := range doses {
		s, err := fit.Dose.Under(1).Scores(ctx, Target{Terms: []Term{{Weight: 1, Intervention: Intervention{Dose: dose}, Utility: &p.Utility}}})
		if err != nil {
			return nil, err
		}
		for row, unknown := range s.Unknown {
			if unknown {
				s.Low[row] = math.NaN()
			}
		}
		problem.Scores, problem.Penalty = append(problem.Scores, s.Low), s.Possible.Width()
	}
	var err error
	p.Rules, p.Optimism, err = rulelist.Learn(ctx, problem)
	for i, rule := range p.Rules {
		p.Rules[i].Choose, p.Rules[i].Dose = nil, doses[slices.Index(rule.Choose, slices.Max(rule.Choose))]
	}
	return &p, err
}
