package estimate

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/rulelist"
)

// Goal is what a learned policy is to achieve.
type Goal struct {
	Utility *Utility
	Budget  *float64 // the greatest mean cost allowed
}

// LearnPolicy learns a short list of rules for the one treatment of a's query, with its conditions as the
// context. It uses all rows, and sets the policy's Folds, by which the same fit values it on rows that did not choose it.
// The adjustment must be Folded.
func LearnPolicy(ctx context.Context, fits *Fits, a Adjustment, goal Goal) (*Policy, error) {
	if !a.Folded {
		return nil, errors.New("a policy is learned from an adjustment that is folded")
	}
	return learnPolicy(ctx, fits, a, goal, fits.Table, true)
}

// LearnPolicyOnHalf is like [LearnPolicy] for any estimator. It returns the other half of the rows, on which to value
// the policy. Where the estimator gives a range, the rules seek the highest lower end.
func LearnPolicyOnHalf(ctx context.Context, s Sample, e Estimator, goal Goal) (p *Policy, heldOut *dataset.Table, err error) {
	whole := s.Table
	s.Table, heldOut = whole.Split(splitter(s.Seed))
	p, err = learnPolicy(ctx, NewFits(s), ForLearning(e), goal, whole, false)
	return p, heldOut, err
}

// ForLearning returns e, made Folded and Strict if it is an [Adjustment].
func ForLearning(e Estimator) Estimator {
	if a, ok := e.(Adjustment); ok {
		a.Folded, a.Strict = true, true
		return a
	}
	return e
}

func learnPolicy(ctx context.Context, fits *Fits, e Estimator, goal Goal, population *dataset.Table, crossFit bool) (*Policy, error) {
	q := e.Query()
	if q.Do.Len() != 1 || q.Outcome.Len() != 1 {
		return nil, errors.New("a policy has one action and one outcome")
	}
	p := &Policy{Action: Columns(q.Do)[0], Outcome: Columns(q.Outcome)[0], Context: Columns(q.Given), Utility: *goal.Utility}
	if err := p.CheckRoles(fits.Table); err != nil {
		return nil, err
	}
	problem := rulelist.Problem{Cost: make([]float64, len(fits.Table.Labels(p.Action))), Budget: goal.Budget, CrossFit: crossFit, Workers: fits.Workers}
	copy(problem.Cost, goal.Utility.Cost)
	if err := score(ctx, &problem, fits, e, goal.Utility); err != nil {
		return nil, err
	}
	learned, err := rulelist.Learn(ctx, problem)
	if err != nil {
		return nil, err
	}
	best := following(*p, learned.Rules)
	if goal.Budget != nil {
		keepWithin(best, *goal.Budget, best.Shares(population.Frame(p.Context...)))
	}
	for _, rules := range learned.Without {
		best.Folds = append(best.Folds, following(*p, rules))
	}
	return best, nil
}

func following(p Policy, rules []rulelist.Rule) *Policy {
	for _, learned := range rules {
		rule := Rule{Choose: learned.Choose}
		for _, c := range learned.When {
			rule.When = append(rule.When, Condition(c))
		}
		p.Rules = append(p.Rules, rule)
	}
	return &p
}

// keepWithin makes a budget that held on the rows that chose p hold on all rows. The dearest
// rule takes the cheapest action in place of its dearest, a hundredth of the time at once.
func keepWithin(p *Policy, budget float64, shares []float64) {
	cost := p.Utility.Cost
	for p.MeanCost(shares) > budget+1e-12 {
		var choose []float64
		from, most := 0, 0.0
		for i, rule := range p.Rules {
			for x, chance := range rule.Choose {
				if saving := shares[i] * (cost[x] - slices.Min(cost)); chance > 0 && saving > most {
					choose, from, most = rule.Choose, x, saving
				}
			}
		}
		if choose == nil {
			return
		}
		to, moved := slices.Index(cost, slices.Min(cost)), min(choose[from], 0.01)
		choose[from], choose[to] = choose[from]-moved, choose[to]+moved
	}
}

func splitter(seed uint64) *rand.Rand {
	stream := -2
	return rand.New(rand.NewPCG(seed, uint64(stream)*0x9e3779b97f4a7c15))
}
