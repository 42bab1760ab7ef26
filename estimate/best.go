package estimate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/dataset"
)

// Best is a policy chosen on half of the rows, and its value on the others.
type Best struct {
	// Policy has one rule for each context of the whole table.
	Policy *Policy
	// HeldOut is the other half, for [EvaluatePolicies] with other estimands or rivals.
	HeldOut *dataset.Table
	Value   PolicyValue
}

// BestPolicy finds the best deterministic policy for the one treatment of e's
// query, with its conditions as the context and a utility for each level of its one outcome.
//
// In each context it takes the supported action whose mean utility has the
// highest lower limit, so bounds and unsupported mass count at their worst.
// Ties, and contexts that the choosing half lacks, go to the action logged most often there.
func BestPolicy(ctx context.Context, t *dataset.Table, e Estimand, utility []float64, r Resampling) (*Best, error) {
	if err := e.check(t); err != nil {
		return nil, err
	}
	if e.query.Do.Len() != 1 || e.query.Outcome.Len() != 1 {
		return nil, errors.New("a policy has one action and one outcome")
	}
	p := &Policy{Action: columns(e.query.Do)[0], Outcome: columns(e.query.Outcome)[0], Context: columns(e.query.Given), Utility: utility}
	if err := p.checkRoles(t); err != nil {
		return nil, err
	}
	contexts := occurring(t, e.query.Given)
	if err := e.checkRows(t, float64(contexts.size)); err != nil {
		return nil, err
	}
	half, heldOut := t.Split(rand.New(r.stream(splitStream)))
	choosing := newSample(half, e.Variables())
	if choosing.used == 0 {
		return nil, noRows(t, e.Variables())
	}
	payoff, err := newPayoff(choosing, e, contexts, utility)
	if err != nil {
		return nil, err
	}
	payoff.update()
	blocks := payoff.surface.blocks()
	logged := newSample(t, blocks.set()).column(blocks, blocks.set())
	for z := range contexts.size {
		rule := Rule{Choose: make([]float64, payoff.surface.do.size)}
		rule.Choose[payoff.bestAction(z, logged)] = 1
		for i, l := range contexts.at(z) {
			rule.When = append(rule.When, Condition{Var: contexts.vars[i], Levels: []dataset.Level{l}})
		}
		p.Rules = append(p.Rules, rule)
	}
	values, err := EvaluatePolicies(ctx, heldOut, []Candidate{{p, e}}, r)
	if err != nil {
		return nil, err
	}
	return &Best{p, heldOut, values.Policies[0]}, nil
}

func (p *payoff) bestAction(z int, logged column) int {
	action, best := 0, []float64{math.Inf(-1), 0}
	for x := range p.surface.do.size {
		b := x*len(p.shares) + z
		merit := []float64{p.means[b].Low, logged.at(b)}
		if p.support(b).unknown == 1 {
			merit[0] = math.Inf(-1)
		}
		if slices.Compare(merit, best) > 0 {
			action, best = x, merit
		}
	}
	return action
}
