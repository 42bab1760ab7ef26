package pipelines

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// contender is a policy with the finding on its query.
type contender struct {
	plan.Policy
	*finding
	heldOut *dataset.Table // the rows that did not choose a learned policy, or nil
}

// standings are the values of all policies on one table, with the naive ones beside them.
type standings struct{ values, naive *estimate.PolicyValues }

func (c *court) valuePolicies() ([]result.Policy, []result.Difference, error) {
	contenders := make([]*contender, len(c.Policies))
	err := c.each(Answering, c.Workers, len(contenders), func(i int) (err error) {
		contenders[i], err = c.enter(c.Policies[i])
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	// Every learned policy holds out the same rows, on which it is also compared with the others.
	byTable := map[bool]standings{}
	for _, k := range contenders {
		if _, done := byTable[k.Best]; !done {
			if byTable[k.Best], err = c.rank(k.table(c.Fine), contenders); err != nil {
				return nil, nil, err
			}
		}
	}
	policies := []result.Policy{}
	for i, k := range contenders {
		s := byTable[k.Best]
		policies = append(policies, c.policyOf(k, s.values.Policies[i], s.naive.Policies[i]))
	}
	var differences []result.Difference
	if len(contenders) > 0 {
		for i, d := range byTable[contenders[0].Best].values.Differences {
			of, versus := contenders[d.Of], contenders[d.Versus]
			differences = append(differences, result.Difference{
				Policy: of.Name, Versus: versus.Name, Status: weaker(of.Status, versus.Status),
				Value: valueOf(byTable[of.Best || versus.Best].values.Differences[i].Value),
			})
		}
	}
	return policies, differences, nil
}

func (k *contender) table(whole *dataset.Table) *dataset.Table {
	if k.Best {
		return k.heldOut
	}
	return whole
}

// enter rules on a policy's query, and learns its rules if it has none.
func (c *court) enter(p plan.Policy) (*contender, error) {
	q := p.Query()
	if err := c.checkContext(p); err != nil {
		return nil, err
	}
	k := &contender{Policy: p, finding: c.find(q, q.Given)}
	if p.Best {
		best, err := estimate.BestPolicy(c.ctx, c.Fine, k.estimands[0], p.Policy.Utility, estimate.Resampling{Seed: c.Resampling.Seed})
		if err != nil {
			return nil, fmt.Errorf("policy %q: %w", p.Name, err)
		}
		k.Policy.Policy, k.heldOut = *best.Policy, best.HeldOut
	}
	return k, nil
}

// checkContext refuses a context that the action causes in the graph and in all its rivals.
func (c *court) checkContext(p plan.Policy) error {
	q, action := p.Query(), pag.Node(p.Policy.Action)
	if c.main.class == nil {
		return nil
	}
	for n := range q.Given.All() {
		path := c.main.class.Graph().DirectedPath(action, n)
		if path == nil || c.known.NotCause(action, n) {
			continue
		}
		denies := func(h *hypothesis) bool { return h.class == nil || h.class.Graph().DirectedPath(action, n) == nil }
		if !slices.ContainsFunc(c.plausible(c.scope(q)), denies) {
			return p.ContextError(n, "the graph has "+c.main.class.Graph().DescribePath(path))
		}
	}
	return nil
}

// rank values all policies on t. Each round takes the next estimand of every policy.
func (c *court) rank(t *dataset.Table, contenders []*contender) (s standings, err error) {
	rounds, resamplings := 0, []estimate.Resampling{c.Resampling}
	for _, k := range contenders {
		if rounds = max(rounds, len(k.estimands)); !slices.Contains(resamplings, k.resampling) {
			resamplings = append(resamplings, k.resampling)
		}
	}
	for _, r := range resamplings {
		due := func(i int) bool { return contenders[i].resampling.Level >= r.Level }
		for round := range rounds {
			next, err := c.round(t, contenders, r, func(k *contender) estimate.Estimand { return k.estimands[min(round, len(k.estimands)-1)] })
			if err != nil {
				return s, err
			}
			if s.values == nil {
				s.values = next
			}
			widen(s.values, next, estimate.Value.Hull, due)
		}
		if s.naive, err = c.round(t, contenders, r, func(k *contender) estimate.Estimand { return k.naive }); err != nil {
			return s, err
		}
		for j, k := range contenders {
			if due(j) && k.blur > 0 {
				widen(s.values, s.naive, estimate.Blur(k.blur), func(i int) bool { return i == j })
			}
		}
	}
	for i, d := range s.values.Differences {
		// Across two queries, a round need not pair the formulas of one graph.
		of, versus := contenders[d.Of], contenders[d.Versus]
		if of.Query() != versus.Query() && (of.Status == result.Uncertain || versus.Status == result.Uncertain) {
			s.values.Differences[i].Value = d.Hull(s.values.Policies[d.Of].Value.Minus(s.values.Policies[d.Versus].Value))
		}
	}
	return s, nil
}

func (c *court) round(t *dataset.Table, contenders []*contender, r estimate.Resampling, pick func(*contender) estimate.Estimand) (*estimate.PolicyValues, error) {
	var candidates []estimate.Candidate
	for _, k := range contenders {
		candidates = append(candidates, estimate.Candidate{Policy: &k.Policy.Policy, Estimand: pick(k)})
	}
	values, err := estimate.EvaluatePolicies(c.ctx, t, candidates, r)
	if fault, ok := errors.AsType[*estimate.CandidateError](err); ok {
		return nil, fmt.Errorf("policy %q: %w", contenders[fault.Candidate].Name, fault.Err)
	}
	return values, err
}

// widen widens the chosen policies, and their differences, by their likes in other.
func widen(v, other *estimate.PolicyValues, by func(v, like estimate.Value) estimate.Value, chosen func(int) bool) {
	for i, p := range v.Policies {
		if chosen(i) {
			v.Policies[i] = p.Widen(other.Policies[i], by)
		}
	}
	for i, d := range v.Differences {
		if chosen(d.Of) || chosen(d.Versus) {
			v.Differences[i].Value = by(d.Value, other.Differences[i].Value)
		}
	}
}

func (c *court) policyOf(k *contender, v, naive estimate.PolicyValue) result.Policy {
	q, rules := k.Query(), k.Policy.Policy
	for i, rival := range k.rivals {
		if rival == nil {
			continue
		}
		// A rival that is too wide to evaluate is listed without values.
		candidate := []estimate.Candidate{{Policy: &rules, Estimand: estimate.PlugIn(q, rival)}}
		if values, err := estimate.EvaluatePolicies(c.ctx, k.table(c.Fine), candidate, estimate.Resampling{}); err == nil {
			k.Rivals[i].Estimates = []*float64{roundedIfSet(values.Policies[0].Value.Estimate), roundedIfSet(values.Policies[0].Lift.Estimate)}
		}
	}
	k.RowsUsed, k.RowsLost = v.Used, v.Lost
	if share := v.Value.Unsupported; share > 0 {
		k.Reasons = append(k.Reasons, c.reason(Unsupported, q.Do,
			"For %.3g%% of the population the policy picks an action that the log never tried there. The intervals allow for any outcome among them.", 100*share))
	}
	p := result.Policy{
		Name: k.Name, Action: c.Table.Name(rules.Action), Outcome: c.Table.Name(rules.Outcome), Context: append([]string{}, q.Given.Names(c.names)...),
		Verdict: k.Verdict, Value: valueOf(v.Value), Lift: valueOf(v.Lift), Logged: rounded(v.Logged),
		NaiveLift: roundedIfSet(naive.Lift.Estimate), Learned: k.Best, Utility: map[string]float64{},
	}
	for level, label := range c.Table.Labels(rules.Outcome) {
		p.Utility[label] = rules.Utility[level]
	}
	for _, z := range v.Contexts {
		choose := map[string]float64{}
		for level, chance := range z.Choose {
			if chance > 0 {
				choose[c.Table.Labels(rules.Action)[level]] = rounded(chance)
			}
		}
		p.Contexts = append(p.Contexts, result.ContextValue{When: c.levels(q.Given, z.Context), Share: rounded(z.Share), Choose: choose, Value: valueOf(z.Value)})
	}
	return p
}

func weaker(a, b result.Status) result.Status {
	order := []result.Status{result.Identified, result.Uncertain, result.NotIdentified}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}
