package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
)

// Policy is a policy with its name.
type Policy struct {
	Name string
	// Policy lists its whole context, in node order. If Best, it has no rules: they are to be learned.
	Policy estimate.Policy
	Best   bool
	Budget *float64
	// When has the conditions of each rule in the job's own words.
	When []map[string]dataset.Condition
	// Then has its later stages, each as a policy of its own.
	Then []Policy

	names []string
	uses  map[pag.Node]place // the first use of each variable of the context
}

// Query returns P(outcome | do(action), context), on which the policy's value rests.
func (p Policy) Query() identify.Query { return p.Policy.Query() }

// ContextError returns the [*config.Error] for a variable of the context that the action
// causes, naming the first rule that uses it. Why is a clause such as "the graph has Offer --> Usage".
func (p Policy) ContextError(n pag.Node, why string) error {
	return p.uses[n]("%s, so %s is not known when %s is chosen; take it out of the context", why, p.names[n], p.names[p.Policy.Action])
}

func (p *Policy) renumber(to []pag.Node, names []string) {
	rules, uses := &p.Policy, map[pag.Node]place{}
	move := func(v *dataset.Var) { *v = dataset.Var(to[*v]) }
	move(&rules.Action)
	move(&rules.Outcome)
	if rules.Utility.Paid.Price != 0 {
		move(&rules.Utility.Paid.Var)
	}
	for i := range rules.Context {
		move(&rules.Context[i])
	}
	for _, rule := range rules.Rules {
		for i := range rule.When {
			move(&rule.When[i].Var)
		}
	}
	for n, at := range p.uses {
		uses[to[n]] = at
	}
	p.names, p.uses = names, uses
	for i := range p.Then {
		p.Then[i].renumber(to, names)
	}
	p.linkStages()
}

func (b *binder) policies(known *knowledge.Knowledge) ([]Policy, error) {
	var policies []Policy
	for i, written := range b.job.Policies {
		d, err := b.draftPolicy(written, config.At("policies").Item(i))
		if err != nil {
			return nil, err
		}
		p, err := b.policy(d)
		if err != nil {
			return nil, err
		}
		if err := b.checkPolicy(d, p, known); err != nil {
			return nil, err
		}
		if err := b.bindStages(&p, d, known); err != nil {
			return nil, err
		}
		if err := b.bindPaid(d, &p, known); err != nil {
			return nil, err
		}
		policies = append(policies, p)
	}
	return policies, nil
}

// draft is a policy by name, with the rules of its table file read.
type draft struct {
	config.Policy
	key   config.Key
	rules []rule
}

// rule is a rule that can word an error about itself, or about a part such as "when", "Age".
type rule struct {
	config.Rule
	at func(part ...string) place
}

func (b *binder) draftPolicy(p config.Policy, key config.Key) (draft, error) {
	d := draft{Policy: p, key: key}
	for n, r := range p.Rules {
		d.rules = append(d.rules, rule{r, func(part ...string) place {
			return b.at(d.key.At("rules").Item(n).At(part...)).about("rule %d of policy %q", n+1, p.Name)
		}})
	}
	if n := slices.IndexFunc(p.Rules, func(r config.Rule) bool { return len(r.When) == 0 }); n >= 0 && n < len(p.Rules)-1 {
		b.notice(UnreachableRule, pag.Set{}, "rule %d of policy %q matches everyone, so the rules after it never apply; put it last", n+1, p.Name)
	}
	if p.Table != "" {
		var err error
		if d.rules, err = b.readRules(d); err != nil {
			return d, err
		}
	}
	return d, nil
}

// about puts a subject before the messages of at.
func (at place) about(format string, args ...any) place {
	return func(fault string, details ...any) error {
		return at("%s: %s", fmt.Sprintf(format, args...), fmt.Sprintf(fault, details...))
	}
}

func (b *binder) policy(d draft) (Policy, error) {
	action, actionErr := b.node(b.at(d.key.At("action")), d.Action)
	outcome, outcomeErr := b.node(b.at(d.key.At("outcome")), d.Outcome)
	if err := cmp.Or(actionErr, outcomeErr); err != nil {
		return Policy{}, err
	}
	if len(d.Cost) > 0 && b.table.Scale(dataset.Var(action)) == dataset.Numeric {
		return Policy{}, b.job.Errorf(d.key.At("cost"), "%s is a number, so it has no levels to give costs to; name a column of what each row cost, as in `cost: Paid`, which data.derive can make", d.Action)
	}
	worth, worthErr := b.worth(d, outcome)
	cost, costErr := b.byLevel(d.key.At("cost"), action, d.Cost)
	if err := cmp.Or(worthErr, costErr); err != nil {
		return Policy{}, err
	}
	p := Policy{
		Name: d.Name, Best: d.Best != nil, names: b.table.Names(), uses: map[pag.Node]place{},
		Policy: estimate.Policy{Action: dataset.Var(action), Outcome: dataset.Var(outcome), Utility: estimate.Utility{Worth: worth, Cost: cost}},
	}
	if p.Best {
		if p.Budget = d.Best.Budget; p.Budget != nil && cost != nil && !(*p.Budget >= slices.Min(cost)) {
			return Policy{}, b.job.Errorf(d.key.At("best", "budget"), "policy %q: even the cheapest action costs %g; raise the budget to at least that", d.Name, slices.Min(cost))
		}
		for i, name := range d.Best.Context {
			if _, constant := b.job.Segment[name]; constant {
				continue
			}
			if _, err := b.use(&p, b.at(d.key.At("best", "context").Item(i)).about("policy %q", d.Name), name); err != nil {
				return Policy{}, err
			}
		}
	}
	for _, r := range d.rules {
		if err := b.addRule(&p, r); err != nil {
			return Policy{}, err
		}
	}
	p.Policy.Context = estimate.Columns(pag.SetOf(slices.Collect(maps.Keys(p.uses))...))
	return p, nil
}

// use adds a column to the context of p.
func (b *binder) use(p *Policy, at place, name string) (pag.Node, error) {
	n, err := b.node(at, name)
	switch {
	case err != nil:
		return 0, err
	case dataset.Var(n) == p.Policy.Action:
		return 0, at("%s is the action, so the choice cannot depend on it; take it out of the context", name)
	case dataset.Var(n) == p.Policy.Outcome:
		return 0, at("%s is the outcome, which is not known when the action is chosen; take it out of the context", name)
	case p.uses[n] == nil:
		p.uses[n] = at
	}
	return n, nil
}

// worth returns what each level of the outcome is worth, or nil if the outcome's own numbers are.
func (b *binder) worth(d draft, outcome pag.Node) ([]float64, error) {
	key, v := d.key.At("utility"), dataset.Var(outcome)
	if !d.Utility.Numeric {
		return b.byLevel(key, outcome, d.Utility.Values)
	}
	if numbers, ok := b.table.LevelNumbers(v); ok && !slices.ContainsFunc(numbers, math.IsNaN) {
		return numbers, nil
	}
	// Bins may have numbers for names.
	numbers := make([]float64, len(b.labels(outcome)))
	for i, label := range b.labels(outcome) {
		var err error
		if numbers[i], err = strconv.ParseFloat(label, 64); err == nil && math.Abs(numbers[i]) <= math.MaxFloat64 {
			continue
		}
		if b.table.Scale(v) != dataset.Nominal {
			return nil, nil
		}
		return nil, b.job.Errorf(key, "the level %q of %s is not a number; give the worth of each level, as in {%[1]q: 1}", label, d.Outcome)
	}
	return numbers, nil
}

// byLevel returns an amount for each level of a column, with 0 for those left out, or nil if all are.
func (b *binder) byLevel(key config.Key, n pag.Node, amounts map[string]float64) ([]float64, error) {
	if len(amounts) == 0 {
		return nil, nil
	}
	byLevel := make([]float64, len(b.labels(n)))
	for _, label := range slices.Sorted(maps.Keys(amounts)) {
		level, err := b.level(b.at(key.At(label)), n, label)
		if err != nil {
			return nil, err
		}
		byLevel[level] = amounts[label]
	}
	return byLevel, nil
}

// checkPolicy refuses a policy that could not be followed.
func (b *binder) checkPolicy(d draft, p Policy, known *knowledge.Knowledge) error {
	q := p.Query()
	for n := range q.Given.All() {
		if why := b.follows(known, pag.Node(p.Policy.Action), n); why != "" {
			return p.ContextError(n, why)
		}
	}
	if p.Best {
		return nil
	}
	// Only the contexts that occur are listed.
	if !q.Given.Empty() && !p.Policy.HasRanges() {
		contexts := len(b.table.Count(estimate.Columns(q.Given)...).N)
		if rows := float64(contexts) * estimate.AnswerRows(b.table, q.Do.Union(q.Outcome)); rows > estimate.MaxRows {
			return b.job.Errorf(d.key, "policy %q has %d contexts, which make %.0f rows with the levels of its action and outcome, and the limit is %d; use fewer columns or levels", d.Name, contexts, rows, estimate.MaxRows)
		}
	}
	at := b.at(d.key.At("rules"))
	if d.Table != "" {
		at = b.at(d.key.At("table"))
	}
	err := errors.New("no rule matches this segment; add a rule for it, or a last rule without conditions")
	if len(p.Policy.Rules) > 0 {
		err = p.Policy.Check(b.table)
	}
	if err != nil {
		return at("policy %q: %v", d.Name, err)
	}
	return nil
}
