package pipelines

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// sequentialFor adjusts stage by stage.
func sequentialFor(p *plan.Plan, q identify.Query, stages []identify.Stage) estimate.Sequential {
	first := adjustmentFor(p, q, stages[0].Covariates, q.Given)
	stages = slices.Clone(stages)
	stages[0].Covariates = first.Covariates
	logged := !slices.ContainsFunc(estimate.Columns(q.Do), func(x dataset.Var) bool { return !p.Table.Logged(x) })
	return estimate.Sequential{Of: q, Stages: stages, Nuisance: first.Nuisance, Logged: logged}
}

// needsStages reports whether the plug-in would do badly: it would cut numbers into bins, leave cells thin, or ignore a log's probabilities.
func needsStages(p *plan.Plan, e estimate.Sequential) bool {
	const rowsPerCell = 20
	read := e.Variables().Minus(e.Of.Outcome)
	return p.Job.Estimator != config.PlugIn && (e.Logged || e.Nuisance == estimate.Learned ||
		rowsPerCell*estimate.Combinations(p.Table, read) > float64(p.Table.Total()) ||
		slices.ContainsFunc(estimate.Columns(read.Minus(e.Of.Do)), func(v dataset.Var) bool { return p.Table.Scale(v) != dataset.Nominal }))
}

// inStages returns how a policy over stages is answered, or nil if it has only one. Each of its actions
// has an assignment, so each stage adjusts for the inputs of that and for what its rules read.
func (a *analysis) inStages(p *estimate.Policy) *assumption {
	if len(p.Then) == 0 {
		return nil
	}
	q := p.Query()
	var stages, contexts []identify.Stage
	var costs [][]float64
	for k := range len(p.Then) + 1 {
		own := p.Stage(k).Query()
		inputs, _ := a.Discovery.Knowledge.Assigned(pag.Node(p.Stage(k).Action))
		stages = append(stages, identify.Stage{Treatments: own.Do, Covariates: inputs.Union(own.Given).Minus(q.Do).Minus(q.Given)})
		contexts, costs = append(contexts, identify.Stage{Treatments: own.Do, Covariates: own.Given.Minus(q.Do).Minus(q.Given)}), append(costs, p.Stage(k).Utility.Cost)
	}
	e, naive := sequentialFor(a.Plan, q, stages), estimate.Sequential{Of: q, Stages: contexts, Nuisance: estimate.Saturated, Costs: costs[1:]}
	bounds := naive
	e.Costs, bounds.Bounds = costs[1:], true
	answer := identify.Answer{Basis: identify.ByAssignment, Stages: stages, Formula: identify.StagedFormula(q, stages)}
	return &assumption{answer: answer, estimator: e, naive: naive, bounds: bounds}
}

// laterStages is the same for two policies just if one estimator values the later stages of both.
func laterStages(p *estimate.Policy) (key string) {
	for _, later := range p.Then {
		key += fmt.Sprint(later.Action, later.Query().Given.Nodes(), later.Utility.Cost)
	}
	return key
}

// reportStages says how an answer was computed, if that was in stages.
func (a *analysis) reportStages(v *result.Verdict, f *estimate.SequentialFit) {
	if f == nil {
		return
	}
	if f.Learned() {
		v.Estimator = result.DoublyRobust
	}
	for _, stage := range f.Stages {
		v.Stages = append(v.Stages, result.Stage{Treatments: stage.Treatments.Names(a.names), Covariates: append([]string{}, stage.Covariates.Names(a.names)...)})
	}
}

// reportLaterActions gives the rules of a policy's later stages. Their shares are those of the log.
func (a *analysis) reportLaterActions(p *valuedPolicy) (later []result.LaterAction) {
	for k, stage := range p.Then {
		rules := p.term.Policy.Stage(k + 1)
		context := rules.Query().Given
		own := &valuedPolicy{Policy: stage, term: estimate.Term{Intervention: estimate.Intervention{Policy: rules}}, group: &policyGroup{units: a.Table.Frame(estimate.Columns(context)...)}}
		decision := a.reportDecision(own, nil)
		decision.MeanCost = nil
		later = append(later, result.LaterAction{Action: a.Table.Name(rules.Action), Context: append([]string{}, context.Names(a.names)...), Decision: decision})
	}
	return later
}
