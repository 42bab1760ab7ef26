package pipelines

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// valuedPolicy is a policy on its way to a result.
type valuedPolicy struct {
	plan.Policy
	// term has the rules, once they are learned, and a utility that is shared with every policy that has the same.
	term  estimate.Term
	group *policyGroup
	// These are the places of its targets in its group's question.
	whole    valueAndLift
	logged   int
	rules    []valueAndLift // nil if there are too many
	effects  []ruleEffect   // beside those, if there are several
	contexts []int          // beside the group's
}

type valueAndLift struct{ value, lift int }

// answerPolicies takes the policies through the same steps as answerQuery. One that is to be learned
// first gets its rules, and from then on differs in nothing from one that was written.
func (a *analysis) answerPolicies() ([]result.Policy, []result.Difference, error) {
	policies := a.valuedPolicies()
	reported, statuses := make([]result.Policy, len(policies)), map[*valuedPolicy]result.Status{}
	pairs := comparedPairs(policies)
	byOutcome := grouped(policies, func(p *valuedPolicy) dataset.Var { return p.term.Policy.Outcome })
	err := a.each(Answering, a.Workers, len(byOutcome), func(i int) error {
		if err := a.valuePolicies(byOutcome[i], pairs); err != nil {
			return err
		}
		for _, p := range byOutcome[i] {
			var err error
			if reported[slices.Index(policies, p)], err = a.reportPolicy(p); err != nil {
				return p.wrap(err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	for i, p := range policies {
		statuses[p] = reported[i].Status
	}
	return reported, differences(pairs, statuses), nil
}

func (a *analysis) valuedPolicies() (policies []*valuedPolicy) {
	// Policies cancel where they agree only if they share a utility.
	utilities := map[string]*estimate.Utility{}
	for i, p := range a.Policies {
		rules := &a.Policies[i].Policy
		key := fmt.Sprint(rules.Action, rules.Outcome, rules.Utility)
		if utilities[key] == nil {
			utilities[key] = &rules.Utility
		}
		policies = append(policies, &valuedPolicy{Policy: p, term: estimate.Term{Weight: 1, Intervention: estimate.Intervention{Policy: rules}, Utility: utilities[key]}})
	}
	return policies
}

// valuePolicies learns, assesses and estimates the policies of one outcome, and their differences among the pairs.
// They all use the same rows, so that their errors pair.
func (a *analysis) valuePolicies(policies []*valuedPolicy, pairs []*policyPair) (err error) {
	fits := a.fits()
	for _, p := range policies {
		fits.Shared = fits.Shared.Union(p.Paid())
		if declared, ok := declaredAdjustment(a.Plan, p.Query(), p.Query().Given); ok {
			fits.Shared = fits.Shared.Union(declared.Variables())
		}
	}
	for _, p := range policies {
		if err := a.checkContext(p.Policy); err != nil {
			return err
		}
		if p.Best {
			if p.term.Policy, err = a.learnRules(p, fits); err != nil {
				return p.wrap(err)
			}
		}
	}
	var groups []*policyGroup
	read := fits.Shared
	for _, members := range grouped(policies, (*valuedPolicy).kind) {
		g := a.newPolicyGroup(members)
		if g.assessed, err = a.assess(g.question, fits); err != nil {
			return members[0].wrap(err)
		}
		groups, read = append(groups, g), read.Union(g.assessed.estimators[0].Variables())
	}
	fits.Share(read)
	for _, p := range policies {
		p.addTargets()
	}
	for _, pair := range pairs {
		if pair.outcome == policies[0].term.Policy.Outcome {
			pair.addTarget()
		}
	}
	for _, g := range groups {
		if g.answer, err = a.estimate(g.assessed, fits, g.targets); err != nil {
			return g.members[0].wrap(err)
		}
	}
	return nil
}

// learnRules learns a policy under the answer that the job's model gives for its whole context, or else under bounds.
func (a *analysis) learnRules(p *valuedPolicy, fits *estimate.Fits) (*estimate.Policy, error) {
	q := p.Query()
	e, err := a.evidence.Estimator(a.ctx, a.asked(question{Query: q, earlier: q.Given}, fits))
	if err != nil {
		return nil, err
	}
	if n := a.numbersOf(q, q.Given); e == nil && n.any() {
		e = n.bounds(q)
	} else if e == nil {
		e = estimate.Bounds(q, q.Given)
	}
	rules, err := estimate.LearnPolicy(a.ctx, fits, e, p.Policy.Policy, p.Budget)
	if n := len(a.listedContexts(q.Given).N); err == nil && (n == 0 || n > maxLearnedContexts) {
		rules.Context = nil // a context too large to list shrinks to the columns that the rules read
	}
	return rules, err
}

// wrap says which policy an error is about.
func (p *valuedPolicy) wrap(err error) error { return fmt.Errorf("policy %q: %w", p.Name, err) }
