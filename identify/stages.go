package identify

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// Stage is some treatments that are set together, with the covariates that first matter then. Given those
// and all of the earlier stages, nothing confounds its treatments (sequential ignorability; Robins 1986).
type Stage struct{ Treatments, Covariates pag.Set }

// assignedStages reads the stages off the steps of the g-formula. It returns nil unless every treatment is in one, and no outcome is an input.
func assignedStages(q Query, steps []Step) (stages []Stage) {
	past := q.Given
	for _, step := range steps {
		if step.Kind != StepAssigned || step.Other.Meets(q.Outcome) {
			return nil
		}
		stages, past = append(stages, Stage{step.Nodes, step.Other.Minus(past)}), past.Union(step.Nodes).Union(step.Other)
	}
	return stages
}

// stages applies the sequential back-door criterion (Pearl and Robins 1995), one treatment at a time. It returns nil if that fails.
func (d *admg) stages(q Query) (stages []Stage) {
	if d.descendants(q.Do, d.all).Meets(q.Given) {
		return nil
	}
	order := q.Do.Nodes()
	slices.SortStableFunc(order, func(a, b pag.Node) int {
		return cmp.Compare(d.ancestors(pag.SetOf(a), d.all).Len(), d.ancestors(pag.SetOf(b), d.all).Len())
	})
	past, left := q.Given, q.Do
	for _, x := range order {
		within := d.all.Minus(left).With(x) // the later treatments are held fixed
		covariates := d.ancestors(q.Outcome.With(x), within).Minus(d.descendants(left, d.all)).Minus(q.Outcome).Minus(past)
		if past = past.Union(covariates); d.backDoors(pag.SetOf(x), past, within).Meets(q.Outcome) {
			return nil
		}
		stages, past, left = append(stages, Stage{pag.SetOf(x), covariates}), past.With(x), left.Without(x)
	}
	return stages
}

// StagedFormula returns the g-formula for some stages: each one's covariates given the past, and the outcome given all.
func StagedFormula(q Query, stages []Stage) formula.Formula {
	past, factors := q.Given, formula.Product{}
	for _, stage := range stages {
		if fresh := stage.Covariates.Minus(past); !fresh.Empty() {
			factors = append(factors, formula.Prob{Of: fresh, Given: past})
		}
		past = past.Union(stage.Covariates).Union(stage.Treatments)
	}
	outcome := formula.Prob{Of: q.Outcome, Given: past}
	if len(factors) == 0 {
		return outcome
	}
	return formula.Sum{Over: past.Minus(q.Variables()), Body: append(formula.Product{outcome}, factors...)}
}
