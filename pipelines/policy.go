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
	"github.com/dopag/dopag/pipelines/robustness"
)

// policyGroup is the policies that have one action, outcome and context, and so one question.
type policyGroup struct {
	question
	assessed assessed
	members  []int // among the job's policies
	// onAll and onHeldOut are the answers from all rows, and from those that chose no learned policy.
	onAll, onHeldOut *answer
}

// valuedPolicy is a policy with the places of its targets in its group's question.
type valuedPolicy struct {
	plan.Policy
	group    *policyGroup
	term     estimate.Term
	first    int         // that of its value; its lift, the logged value and its contexts follow
	versus   map[int]int // that of its difference from each earlier policy of the group
	contexts dataset.Counts
}

func (a *analysis) answerPolicies() ([]result.Policy, []result.Difference, error) {
	policies, groups := a.groupPolicies()
	var heldOut *dataset.Table
	err := a.each(Answering, 1, len(groups), func(i int) (err error) {
		g := groups[i]
		if err := a.checkContext(policies[g.members[0]].Policy); err != nil {
			return err
		}
		fits := a.fits()
		if g.assessed, err = a.assess(g.question, fits); err != nil {
			return err
		}
		for _, member := range g.members {
			if p := policies[member]; p.Best {
				// Every learned policy holds out the same rows.
				if p.term.Policy, heldOut, err = estimate.BestPolicy(a.ctx, fits.Sample, g.assessed.estimators[0], p.Policy.Policy.Utility); err != nil {
					return fmt.Errorf("policy %q: %w", p.Name, err)
				}
			}
			a.addTargets(policies, member)
		}
		return nil
	})
	if err == nil {
		err = a.each(Answering, a.Workers, len(groups), func(i int) (err error) {
			if groups[i].onAll, err = a.valueGroup(groups[i], groups, a.Table); err == nil && heldOut != nil {
				groups[i].onHeldOut, err = a.valueGroup(groups[i], groups, heldOut)
			}
			if err != nil {
				return fmt.Errorf("policy %q: %w", policies[groups[i].members[0]].Name, err)
			}
			return nil
		})
	}
	if err != nil {
		return nil, nil, err
	}
	reported := []result.Policy{}
	for _, p := range policies {
		r, found := a.reportPolicy(p, heldOut), p.answer(p.Best)
		if err := a.examinePolicy(&r, found, found.targets[p.first], found.targets[p.first+1]); err != nil {
			return nil, nil, err
		}
		reported = append(reported, r)
	}
	return reported, differences(policies), nil
}

func (a *analysis) groupPolicies() (policies []*valuedPolicy, groups []*policyGroup) {
	byQuery := map[identify.Query]*policyGroup{}
	for i, p := range a.Policies {
		q := p.Query()
		if byQuery[q] == nil {
			byQuery[q] = &policyGroup{question: question{Query: q, earlier: q.Given}}
			groups = append(groups, byQuery[q])
		}
		g := byQuery[q]
		term := estimate.Term{Weight: 1, Policy: &a.Policies[i].Policy, Utility: &estimate.Utility{Worth: p.Policy.Utility}}
		for _, other := range g.members {
			if u := policies[other].term.Utility; slices.Equal(u.Worth, term.Utility.Worth) {
				term.Utility = u // so that the two cancel where they agree
			}
		}
		g.members, policies = append(g.members, i), append(policies, &valuedPolicy{Policy: p, group: g, term: term})
	}
	return policies, groups
}

// addTargets adds those of one policy to its group's question.
func (a *analysis) addTargets(policies []*valuedPolicy, i int) {
	p, g := policies[i], policies[i].group
	minus := func(t estimate.Term) estimate.Target {
		t.Weight = -1
		return estimate.Target{Terms: []estimate.Term{p.term, t}}
	}
	own, logged := []estimate.Term{p.term}, estimate.Term{Weight: 1, Utility: p.term.Utility}
	p.first, p.versus, p.contexts = len(g.targets), map[int]int{}, a.Table.Count(estimate.Columns(g.Given)...)
	g.targets = append(g.targets, estimate.Target{Terms: own, Paired: true}, minus(logged), estimate.Target{Terms: []estimate.Term{logged}})
	for z := range p.contexts.N {
		g.targets = append(g.targets, estimate.Target{Terms: own, Given: p.contexts.Cell(z)})
	}
	for _, earlier := range g.members[:slices.Index(g.members, i)] {
		p.versus[earlier], g.targets = len(g.targets), append(g.targets, minus(policies[earlier].term))
	}
}

// valueGroup estimates a group's targets on t. All policies with one outcome share their rows, so that their errors pair.
func (a *analysis) valueGroup(g *policyGroup, groups []*policyGroup, t *dataset.Table) (*answer, error) {
	fits := a.fits()
	fits.Table = t
	for _, other := range groups {
		if other.Outcome == g.Outcome {
			fits.Shared = fits.Shared.Union(other.assessed.estimators[0].Variables())
		}
	}
	return a.estimate(g.assessed, fits, g.targets)
}

func (p *valuedPolicy) answer(heldOut bool) *answer {
	if heldOut {
		return p.group.onHeldOut
	}
	return p.group.onAll
}

// differences compares each policy with every earlier one that has its outcome.
func differences(policies []*valuedPolicy) (all []result.Difference) {
	for i, p := range policies {
		for j, versus := range policies[:i] {
			if p.group.Outcome != versus.group.Outcome {
				continue
			}
			of, other := p.answer(p.Best || versus.Best), versus.answer(p.Best || versus.Best)
			d := result.Difference{Policy: p.Name, Versus: versus.Name, Status: weaker(of.verdict.Status, other.verdict.Status)}
			if at, together := p.versus[j]; together {
				d.Value = valueOf(of.values[at])
			} else {
				d.Value = valueOf(of.minus(p.first, other, versus.first))
			}
			all = append(all, d)
		}
	}
	return all
}

// minus returns one of the answer's targets less one of another's, under every pair of their estimators.
func (found *answer) minus(i int, other *answer, j int) estimate.Value {
	level := max(found.level, other.level)
	difference := found.byEstimator[0][i].Minus(other.byEstimator[0][j], level)
	for _, values := range found.byEstimator {
		for _, others := range other.byEstimator {
			difference = difference.Hull(values[i].Minus(others[j], level))
		}
	}
	return difference.AtLeast(max(found.floor, other.floor), found.naive[i].Minus(other.naive[j], level))
}

func weaker(a, b result.Status) result.Status {
	order := []result.Status{result.Identified, result.Uncertain, result.NotIdentified}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// checkContext refuses a context that the action causes in the graph and in all its rivals.
func (a *analysis) checkContext(p plan.Policy) error {
	q, action, class := p.Query(), pag.Node(p.Policy.Action), a.evidence.Main.Class()
	if class == nil {
		return nil
	}
	for n := range q.Given.All() {
		path := class.Graph().DirectedPath(action, n)
		if path == nil || a.Discovery.Knowledge.NotCause(action, n) {
			continue
		}
		rivals, err := a.evidence.RivalsWithin(a.ctx, a.evidence.Scope(q))
		if err != nil {
			return err
		}
		denies := func(c *robustness.Candidate) bool {
			return c.Class() == nil || c.Class().Graph().DirectedPath(action, n) == nil
		}
		if !slices.ContainsFunc(rivals, denies) {
			return p.ContextError(n, "the graph has "+class.Graph().DescribePath(path))
		}
	}
	return nil
}

func (a *analysis) reportPolicy(p *valuedPolicy, heldOut *dataset.Table) result.Policy {
	found, rules, q := p.answer(p.Best), p.term.Policy, p.group.Query
	values := found.values[p.first:]
	r := result.Policy{
		Name: p.Name, Action: a.Table.Name(rules.Action), Outcome: a.Table.Name(rules.Outcome), Context: append([]string{}, q.Given.Names(a.names)...),
		Verdict: found.verdictOn(p.first, p.first+2), Value: valueOf(values[0]), Lift: valueOf(values[1]), Logged: rounded(found.byEstimator[0][p.first+2].Range.Low),
		NaiveLift: roundedIfSet(found.naive[p.first+1].Estimate), Learned: p.Best, Utility: map[string]float64{},
	}
	if share := r.Value.Unsupported; share > 0 {
		r.Reasons = append(r.Reasons, a.names.Reason(robustness.Unsupported, q.Do,
			"For %.3g%% of the population the policy picks an action that the log never tried there. The intervals allow for any outcome among them.", 100*share))
	}
	for level, label := range a.Table.Labels(rules.Outcome) {
		r.Utility[label] = rules.Utility[level]
	}
	counts := p.contexts
	if p.Best {
		counts = heldOut.Count(counts.Vars...)
	}
	var rows int64
	byContext := map[string]int64{}
	for z, n := range counts.N {
		byContext[fmt.Sprint(counts.Cell(z))] = n
		rows += n
	}
	for z, chances := range rules.ChancesIn(p.contexts) {
		choose := map[string]float64{}
		for level, chance := range chances {
			if chance > 0 {
				choose[a.Table.Labels(rules.Action)[level]] = rounded(chance)
			}
		}
		r.Contexts = append(r.Contexts, result.ContextValue{
			When: a.levels(q.Given, p.contexts.Cell(z)), Share: rounded(float64(byContext[fmt.Sprint(p.contexts.Cell(z))]) / float64(rows)), Choose: choose, Value: valueOf(values[3+z]),
		})
	}
	return r
}
