package pipelines

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// policyKind is what policies must have in common to be one question.
type policyKind struct {
	identify.Query
	unlearned bool // the rules are yet to be learned
	ranged    bool // some rule cuts a column's numbers
}

// policyGroup is the policies of one kind.
type policyGroup struct {
	question
	assessed assessed
	fits     *estimate.Fits
	members  []*valuedPolicy
	// units is the job's rows over the context.
	units *dataset.Frame
	// onAll and onHeldOut are the answers from all rows, and from those that chose no learned policy.
	onAll, onHeldOut *answer
}

// valuedPolicy is a policy with the places of its targets in its group's question.
type valuedPolicy struct {
	plan.Policy
	group   *policyGroup
	term    estimate.Term // its Policy has the rules, once they are learned
	heldOut bool          // it was learned on half of the rows

	// These are indices of the group's targets.
	valueAt, liftAt, loggedAt int
	rulesAt                   int // of the first rule's value and lift, which the others' follow; 0 if they are not given
	contextsAt                int // of the first listed context's value

	listed dataset.Counts // the contexts that are given
}

// answerPolicies takes the policies through the same steps as answerQuery. Those of one kind are one question,
// so that they share a fit and cancel where they agree. Its targets are added after it is assessed, since a
// learned policy needs the estimator before it has rules.
func (a *analysis) answerPolicies() ([]result.Policy, []result.Difference, error) {
	policies := a.valuedPolicies()
	groups, err := a.groupPolicies(policies, nil)
	if err != nil {
		return nil, nil, err
	}
	groups, heldOut, err := a.learnPolicies(policies, groups)
	if err != nil {
		return nil, nil, err
	}
	pairs := comparedPairs(policies)
	for _, p := range policies {
		a.addTargets(p)
	}
	for _, pair := range pairs {
		pair.addTarget()
	}
	err = a.each(Answering, a.Workers, len(groups), func(i int) error {
		return groups[i].wrap(a.valueGroup(groups[i], heldOut))
	})
	if err != nil {
		return nil, nil, err
	}
	reported, statuses := []result.Policy{}, map[*valuedPolicy]result.Status{}
	for _, p := range policies {
		r, err := a.reportPolicy(p)
		if err != nil {
			return nil, nil, fmt.Errorf("policy %q: %w", p.Name, err)
		}
		reported, statuses[p] = append(reported, r), r.Status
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

func (p *valuedPolicy) kind() policyKind {
	rules := p.term.Policy
	return policyKind{rules.Query(), len(rules.Rules) == 0, rules.HasRanges()}
}

// groupPolicies sorts policies by kind, and assesses each group that is not among the earlier ones.
func (a *analysis) groupPolicies(policies []*valuedPolicy, earlier []*policyGroup) (groups []*policyGroup, err error) {
	byKind := map[policyKind]*policyGroup{}
	for _, g := range earlier {
		if !g.members[0].Best {
			byKind[g.members[0].kind()] = g
		}
		g.members = nil
	}
	for _, p := range policies {
		k := p.kind()
		if byKind[k] == nil {
			byKind[k] = &policyGroup{question: question{Query: k.Query, earlier: k.Given, learning: k.unlearned}}
		}
		if p.group = byKind[k]; p.group.members == nil {
			groups = append(groups, p.group)
		}
		p.group.members = append(p.group.members, p)
	}
	return groups, a.each(Answering, 1, len(groups), func(i int) (err error) {
		g := groups[i]
		if g.fits != nil {
			return nil
		}
		if err := a.checkContext(g.members[0].Policy); err != nil {
			return err
		}
		g.fits, g.units = a.fits(), a.Table.Frame(estimate.Columns(g.Given)...)
		g.assessed, err = a.assess(g.question, g.fits)
		return g.wrap(err)
	})
}

// wrap says which policy an error is about.
func (g *policyGroup) wrap(err error) error {
	if err != nil {
		return fmt.Errorf("policy %q: %w", g.members[0].Name, err)
	}
	return nil
}

// shareRows makes all policies with one outcome use the same rows, so that their errors pair.
func (a *analysis) shareRows(groups []*policyGroup) {
	shared := map[pag.Set]pag.Set{}
	for _, g := range groups {
		shared[g.Outcome] = shared[g.Outcome].Union(g.assessed.estimators[0].Variables())
	}
	for _, g := range groups {
		if estimators := g.assessed.estimators; len(estimators) > 1 || estimators[0].Variables() != shared[g.Outcome] {
			g.fits = a.fits()
		}
		g.fits.Shared = shared[g.Outcome]
	}
}

const (
	// maxValuedRules is the most rules that each get a value. A table of more has its contexts.
	maxValuedRules = 20
	// maxLearnedContexts is the most contexts that are listed beside learned rules.
	maxLearnedContexts = 200
)

// addTargets adds those of one policy to its group's question.
func (a *analysis) addTargets(p *valuedPolicy) {
	g, rules := p.group, p.term.Policy
	own, logged := []estimate.Term{p.term}, []estimate.Term{{Weight: 1, Utility: p.term.Utility}}
	lift := []estimate.Term{p.term, {Weight: -1, Utility: p.term.Utility}}
	p.valueAt = g.add(estimate.Target{Terms: own, Paired: true})
	p.liftAt = g.add(estimate.Target{Terms: lift})
	p.loggedAt = g.add(estimate.Target{Terms: logged})
	if n := len(rules.Rules); 1 < n && n <= maxValuedRules {
		p.rulesAt = len(g.targets)
		for i := range n {
			within := &estimate.Subgroup{Policy: rules, Rule: i}
			g.add(estimate.Target{Terms: own, Within: within})
			g.add(estimate.Target{Terms: lift, Within: within})
		}
	}
	given := estimate.Columns(g.Given)
	if rules.HasRanges() || slices.ContainsFunc(given, func(v dataset.Var) bool { return a.Table.Scale(v) == dataset.Numeric }) {
		return
	}
	if contexts := a.Table.Count(given...); !p.Best || len(contexts.N) <= maxLearnedContexts {
		p.contextsAt, p.listed = len(g.targets), contexts
		for z := range contexts.N {
			g.add(estimate.Target{Terms: own, Given: contexts.Cell(z)})
		}
	}
}

// valueGroup estimates a group's targets on all rows and, if any are held out, on those.
func (a *analysis) valueGroup(g *policyGroup, heldOut *dataset.Table) (err error) {
	if slices.ContainsFunc(g.members, func(p *valuedPolicy) bool { return !p.heldOut }) {
		g.onAll, err = a.estimate(g.assessed, g.fits, g.targets)
	}
	if heldOut != nil && err == nil {
		fits := a.fits()
		fits.Table, fits.Shared = heldOut, g.fits.Shared
		g.onHeldOut, err = a.estimate(g.assessed, fits, g.targets)
	}
	return err
}

func (g *policyGroup) answer(heldOut bool) *answer {
	if heldOut {
		return g.onHeldOut
	}
	return g.onAll
}
