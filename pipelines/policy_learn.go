package pipelines

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
)

// learnPolicies gives rules to the policies that have none, and returns the groups in which all are then valued.
//
// An adjustment that stands alone lets the rules use all rows, and be valued by cross-fitting. If any
// learned policy has another kind of answer, all are learned on one half of the rows. Each is then
// valued on the other half, which is returned, as if it had been written.
func (a *analysis) learnPolicies(policies []*valuedPolicy, groups []*policyGroup) (_ []*policyGroup, heldOut *dataset.Table, err error) {
	learned := slices.DeleteFunc(slices.Clone(policies), func(p *valuedPolicy) bool { return !p.Best })
	onHalf := slices.ContainsFunc(learned, func(p *valuedPolicy) bool {
		_, adjusts := p.group.assessed.estimators[0].(estimate.Adjustment)
		return !adjusts || len(p.group.assessed.estimators) > 1
	})
	if !onHalf {
		a.shareRows(groups)
	}
	err = a.each(Answering, 1, len(learned), func(i int) (err error) {
		p := learned[i]
		e, goal := p.group.assessed.estimators[0], estimate.Goal{Utility: p.term.Utility, Budget: p.Budget}
		if p.heldOut = onHalf; onHalf {
			p.term.Policy, heldOut, err = estimate.LearnPolicyOnHalf(a.ctx, a.fits().Sample, e, goal)
		} else {
			p.term.Policy, err = estimate.LearnPolicy(a.ctx, p.group.fits, e.(estimate.Adjustment), goal)
		}
		if err != nil {
			return fmt.Errorf("policy %q: %w", p.Name, err)
		}
		return nil
	})
	if err != nil || !onHalf {
		return groups, nil, err
	}
	for _, p := range learned {
		p.term.Policy.Context = nil // leaves the columns that its rules read
	}
	if groups, err = a.groupPolicies(policies, groups); err == nil {
		a.shareRows(groups)
	}
	return groups, heldOut, err
}
