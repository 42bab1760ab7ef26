package estimate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/dataset"
)

// BestPolicy finds the best deterministic policy for the one treatment of e's query, with its conditions
// as the context. It chooses on half of the rows, and returns the other half, on which to value the policy.
//
// In each context it takes the supported action whose mean utility has the
// highest lower limit, so bounds and unsupported mass count at their worst.
// Ties, and contexts that the choosing half lacks, go to the action logged most often there.
func BestPolicy(ctx context.Context, s Sample, e Estimator, utility []float64) (p *Policy, heldOut *dataset.Table, err error) {
	q, t := e.Query(), s.Table
	if q.Do.Len() != 1 || q.Outcome.Len() != 1 {
		return nil, nil, errors.New("a policy has one action and one outcome")
	}
	p = &Policy{Action: Columns(q.Do)[0], Outcome: Columns(q.Outcome)[0], Context: Columns(q.Given), Utility: utility}
	if err := p.checkRoles(t); err != nil {
		return nil, nil, err
	}
	contexts, actions, u := occurring(t, q.Given), everyLevel(t, q.Do), &Utility{Worth: utility}
	var targets []Target
	var choices [][]float64
	for x := range actions.size {
		choices = append(choices, make([]float64, actions.size))
		choices[x][x] = 1
		always := &Policy{Action: p.Action, Outcome: p.Outcome, Rules: []Rule{{Choose: choices[x]}}}
		for z := range contexts.size {
			targets = append(targets, Target{Terms: []Term{{Weight: 1, Policy: always, Utility: u}}, Given: contexts.at(z)})
		}
	}
	s.Table, heldOut = t.Split(rand.New(Resampling{Seed: s.Seed}.stream(splitStream)))
	fit, err := e.Fit(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	means, err := fit.Estimate(ctx, targets, Resampling{})
	if err != nil {
		return nil, nil, err
	}
	blocks := actions.times(contexts)
	logged := newCounts(t, blocks.set(), nodes()).column(blocks, blocks.set())
	for z := range contexts.size {
		var rule Rule
		best := []float64{math.Inf(-1), -1}
		for x, choice := range choices {
			b := x*contexts.size + z
			merit := []float64{means[b].Range.Low, logged.at(b)}
			if means[b].Unsupported == 1 {
				merit[0] = math.Inf(-1)
			}
			if slices.Compare(merit, best) > 0 {
				rule.Choose, best = choice, merit
			}
		}
		for i, l := range contexts.at(z) {
			rule.When = append(rule.When, Condition{Var: contexts.vars[i], Levels: []dataset.Level{l}})
		}
		p.Rules = append(p.Rules, rule)
	}
	return p, heldOut, nil
}
