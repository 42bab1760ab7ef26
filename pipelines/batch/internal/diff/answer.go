package diff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/pipelines/deploy"
	"github.com/dopag/dopag/pipelines/result"
)

// An answer is a query or a policy.
type answer struct {
	name string
	result.Verdict
	query  *result.Query
	policy *result.Policy
}

func answers(r *result.Result) map[string]answer {
	found := map[string]answer{}
	for i, q := range r.Queries {
		found[q.Name] = answer{name: q.Name, Verdict: q.Verdict, query: &r.Queries[i]}
	}
	for i, p := range r.Policies {
		found[p.Name] = answer{name: p.Name, Verdict: p.Verdict, policy: &r.Policies[i]}
	}
	return found
}

// A number is one quantity of an answer. Numbers are matched by their subject.
type number struct {
	kind    Kind
	subject string
	*result.Value
	ratio      *result.Value
	companions *result.Companions // may be nil
	events     []result.Event
}

// numbers yields the answer's own numbers, which are those that gates judge.
func (a answer) numbers(yield func(number) bool) {
	if p := a.policy; p != nil {
		_ = yield(number{Lift, "lift", &p.Lift, nil, &p.Companions, nil}) && yield(number{Value, "value", &p.Value, nil, nil, nil})
		return
	}
	q := a.query
	for _, s := range q.AllSlopes() {
		if !yield(number{kind: Slope, subject: "the slope of " + quantity(q, s.Outcome, result.Levels{q.Do[0]: "x"}, s.Given), Value: &s.Value, companions: &s.Companions}) {
			return
		}
	}
	for i, e := range q.Effects {
		if !yield(number{Effect, quantity(q, e.Outcome, e.Do, e.Given), &q.Effects[i].Value, nil, nil, nil}) {
			return
		}
	}
	for i := range q.Contrasts {
		c := &q.Contrasts[i]
		if !yield(number{Contrast, quantity(q, c.Outcome, c.Do, c.Given) + " minus that at " + c.Versus.Spell(), &c.Value, c.Ratio, &c.Companions, c.Events}) {
			return
		}
	}
}

// beside returns the ratio and the companions of n, always in the same order. Their Values may be nil.
func (n number) beside() []number {
	if n.companions == nil {
		return nil
	}
	return []number{
		{kind: Ratio, subject: ", as a ratio,", Value: n.ratio},
		{kind: Adjusted, subject: ", if the covariates hold all the confounding,", Value: n.companions.Adjusted},
		{kind: Overlapping, subject: ", among the units that could have had each action,", Value: n.companions.Overlapping},
		{kind: Compliers, subject: ", among those who follow the instrument,", Value: n.companions.Compliers},
	}
}

func quantity(q *result.Query, outcome, do, given result.Levels) string {
	condition := "do(" + do.Spell() + ")"
	if len(given) > 0 {
		condition += ", " + given.Spell()
	}
	if len(q.Among) > 0 {
		condition += ", among " + q.Among.Spell()
	}
	for name, level := range outcome {
		if level == result.Mean && q.Per != "" {
			return "E(" + name + " | " + condition + ") per " + q.Per
		} else if level == result.Mean && len(outcome) == 1 {
			return "E(" + name + " | " + condition + ")"
		}
	}
	return "P(" + outcome.Spell() + " | " + condition + ")"
}

func (a answer) formula() string {
	if a.Formula == nil {
		return ""
	}
	return a.Formula.Text
}

// settings are what the job states, and the answer's numbers depend on.
func (a answer) settings() map[string]string {
	stated := map[string]string{}
	if a.Adjustment != nil && a.Adjustment.HiddenOdds > 1 {
		stated["hidden_odds"] = fmt.Sprint(a.Adjustment.HiddenOdds)
	}
	if a.Rollout != nil {
		stated["the covariates of the trends"] = strings.Join(a.Rollout.Covariates, ", ")
	}
	if a.query != nil {
		stated["among"] = a.query.Among.Spell()
		return stated
	}
	stated["the column of costs"] = a.policy.CostColumn
	for action, cost := range a.policy.Cost {
		if cost != 0 {
			stated["the cost of "+action] = fmt.Sprint(cost)
		}
	}
	for _, later := range a.policy.Then {
		var rules []string
		for _, rule := range later.Rules {
			rules = append(rules, fmt.Sprint(rule.When, rule.Choose))
		}
		stated["the rules for "+later.Action] = strings.ReplaceAll(fmt.Sprint(rules, " at the costs ", later.Cost), "map", "")
	}
	if a.policy.Budget != nil {
		stated["budget"] = fmt.Sprint(*a.policy.Budget)
	}
	return stated
}

// grounds lists the differences between two answers that are not in their numbers.
func grounds(a, b answer) []Change {
	changes := differing(Setting, a.settings(), b.settings())
	add := func(kind Kind, before, after string) {
		if before != after {
			changes = append(changes, Change{Kind: kind, Before: before, After: after})
		}
	}
	add(Status, string(a.Status), string(b.Status))
	if a.Basis != "" && b.Basis != "" {
		add(Basis, a.Basis, b.Basis)
	}
	add(Formula, a.formula(), b.formula())
	// A result of the first release names no estimator.
	add(Estimator, string(cmp.Or(a.Estimator, b.Estimator)), string(b.Estimator))
	for i := range changes {
		changes[i].Answer = b.name
	}
	return changes
}

// actions says what share of units two nights' policies, which may be nil, treat differently.
func actions(before, after *result.Policy) []Change {
	if before == nil || after == nil {
		return nil
	}
	c := Change{Kind: Actions, Answer: after.Name}
	sameRules := func(a, b result.Rule) bool {
		return reflect.DeepEqual(a.When, b.When) && maps.Equal(a.Choose, b.Choose) && reflect.DeepEqual(a.Shift, b.Shift)
	}
	switch share, known := deploy.Changed(before, after); {
	case known && share > Rounding:
		c.Share, c.Subject = &share, fmt.Sprintf("it treats %s%% of the units differently", strconv.FormatFloat(100*share, 'g', 3, 64))
	case !known && !slices.EqualFunc(before.Rules, after.Rules, sameRules):
		c.Subject = "its rules have changed, and read other columns, so the share of the units affected is unknown"
	default:
		return nil
	}
	return []Change{c}
}

func plain(status result.Status) string { return strings.ReplaceAll(string(status), "_", " ") }
