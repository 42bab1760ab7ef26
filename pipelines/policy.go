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

// policyKind is what policies must have in common to be one question.
type policyKind struct {
	identify.Query
	earlier pag.Set // the whole context, of which learned rules may read only a part
	later   string  // tells apart the policies whose later stages read or cost different things
	ranged  bool    // some rule cuts a column's numbers
}

// policyGroup is the policies of one kind. They share a fit, and cancel where they agree.
type policyGroup struct {
	question
	members  []*valuedPolicy
	assessed assessed
	answer   *answer
	// units is the job's rows over the columns that the rules read, and contexts the combinations of those that are listed.
	units    *dataset.Frame
	contexts dataset.Counts
}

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
		rules.Context = nil // leaves the columns that the rules read
	}
	return rules, err
}

func (p *valuedPolicy) kind() policyKind {
	return policyKind{p.term.Policy.Query(), p.Query().Given, laterStages(p.term.Policy), p.term.Policy.HasRanges()}
}

// wrap says which policy an error is about.
func (p *valuedPolicy) wrap(err error) error { return fmt.Errorf("policy %q: %w", p.Name, err) }

// grouped sorts items by a key, in the order in which the keys first occur.
func grouped[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, p := range items {
		k := key(p)
		if _, seen := places[k]; !seen {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], p)
	}
	return groups
}

func (a *analysis) newPolicyGroup(members []*valuedPolicy) *policyGroup {
	k := members[0].kind()
	g := &policyGroup{question: question{Query: k.Query, earlier: k.earlier, assumed: a.inStages(members[0].term.Policy)}, members: members, units: a.Table.Frame(estimate.Columns(k.Given)...)}
	if !k.ranged {
		g.contexts = a.listedContexts(k.Given)
	}
	for _, p := range members {
		p.group = g
	}
	return g
}

// listedContexts returns the combinations of levels that occur, or none if some column is a measurement.
func (a *analysis) listedContexts(columns pag.Set) dataset.Counts {
	given := estimate.Columns(columns)
	if slices.ContainsFunc(given, func(v dataset.Var) bool { return a.Table.Scale(v) == dataset.Numeric }) {
		return dataset.Counts{}
	}
	return a.Table.Count(given...)
}

const (
	// maxValuedRules is the most rules that each get a value. A table of more has its contexts.
	maxValuedRules = 20
	// maxLearnedContexts is the most contexts that are listed beside learned rules.
	maxLearnedContexts = 200
)

// addTargets adds those of one policy to its group's question.
func (p *valuedPolicy) addTargets() {
	g, rules := p.group, p.term.Policy
	own, lift := []estimate.Term{p.term}, []estimate.Term{p.term, {Weight: -1, Utility: p.term.Utility}}
	p.whole = valueAndLift{g.add(estimate.Target{Terms: own, Paired: true}), g.add(estimate.Target{Terms: lift})}
	if first := g.members[0]; first != p && first.term.Utility == p.term.Utility {
		p.logged = first.logged
	} else {
		p.logged = g.add(estimate.Target{Terms: []estimate.Term{{Weight: 1, Utility: p.term.Utility}}})
	}
	if n := len(rules.Rules); n == 1 {
		p.rules = []valueAndLift{p.whole}
	} else if n <= maxValuedRules {
		for i := range n {
			within := &estimate.Subgroup{Policy: rules, Rule: i}
			p.rules = append(p.rules, valueAndLift{g.add(estimate.Target{Terms: own, Within: within}), g.add(estimate.Target{Terms: lift, Within: within})})
		}
	}
	p.addRuleEffects()
	if !p.Best || len(g.contexts.N) <= maxLearnedContexts {
		for z := range g.contexts.N {
			p.contexts = append(p.contexts, g.add(estimate.Target{Terms: own, Given: g.contexts.Cell(z)}))
		}
	}
}
