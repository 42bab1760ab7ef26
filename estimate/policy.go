package estimate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Policy chooses an action from a unit's context, and is paid by the outcome.
// The action must cause none of the context; that is for the caller to know.
type Policy struct {
	Action, Outcome dataset.Var
	// Context may list variables to report values by. Those of the rules are always included.
	Context []dataset.Var
	// Rules are tried in order, and the first that matches chooses.
	Rules []Rule
	// Folds, if set, has the policy for the rows of each fold, learned without them. Only an [Adjustment] reads it.
	Folds []*Policy
	// Utility is the worth of each level of Outcome.
	Utility []float64
}

// Rule matches the units that meet all its conditions.
type Rule struct {
	When []Condition
	// Choose is the probability of each level of the action.
	Choose []float64
}

// Condition holds where Var has one of Levels, or a number in Range. It has one of the two.
type Condition struct {
	Var    dataset.Var
	Levels []dataset.Level
	Range  *dataset.Range
}

// RuleError is a fault in one rule of a policy.
type RuleError struct {
	Rule  int // the index in Policy.Rules; messages count from 1
	Cause string
}

func (e *RuleError) Error() string { return fmt.Sprintf("rule %d: %s", e.Rule+1, e.Cause) }

// UnmatchedError is a context that occurs in the data and that no rule matches.
type UnmatchedError struct {
	Context []dataset.Var
	Levels  []dataset.Level
	Text    string // the context in names and labels
}

func (e *UnmatchedError) Error() string {
	return fmt.Sprintf("no rule matches the rows with %s; add a rule for them, or a last rule without conditions", e.Text)
}

// Query returns P(outcome | do(action), context), on which the value of p rests.
func (p *Policy) Query() identify.Query {
	context := nodes(p.Context...)
	for _, rule := range p.Rules {
		for _, c := range rule.When {
			context = context.With(pag.Node(c.Var))
		}
	}
	return identify.Query{Do: nodes(p.Action), Outcome: nodes(p.Outcome), Given: context}
}

// Check returns the first fault of p on t, which may be a [*RuleError] or an [*UnmatchedError].
func (p *Policy) Check(t *dataset.Table) error {
	if err := p.checkRoles(t); err != nil {
		return err
	}
	_, err := p.chancesAt(t, occurring(t, p.Query().Given))
	return err
}

// chancesAt returns the probability of each action in each context, block by block of a grid.
func (p *Policy) chancesAt(t *dataset.Table, contexts axis) ([]float64, error) {
	if err := p.checkRules(t); err != nil {
		return nil, err
	}
	if outside := p.Query().Given.Minus(contexts.set()); !outside.Empty() {
		return nil, fmt.Errorf("the policy reads %q, outside the query", outside.Names(t.Names()))
	}
	chances := make([]float64, len(t.Labels(p.Action))*contexts.size)
	for z, first := range firstMatches(p.Rules, contexts) {
		if first == len(p.Rules) {
			return nil, unmatched(t, contexts.vars, contexts.at(z))
		}
		whole := sum(p.Rules[first].Choose)
		for x, chance := range p.Rules[first].Choose {
			chances[x*contexts.size+z] = chance / whole
		}
	}
	return chances, nil
}

// ChancesIn returns the probability of each action in each of some contexts, all of which a rule must match.
func (p *Policy) ChancesIn(contexts dataset.Counts) [][]float64 {
	var chances [][]float64
	for _, first := range firstMatches(p.Rules, axis{contexts.Vars, len(contexts.N), contexts.Cells}) {
		choose, whole := slices.Clone(p.Rules[first].Choose), sum(p.Rules[first].Choose)
		for x := range choose {
			choose[x] /= whole
		}
		chances = append(chances, choose)
	}
	return chances
}

func unmatched(t *dataset.Table, context []dataset.Var, levels []dataset.Level) error {
	parts := make([]string, len(context))
	for i, v := range context {
		parts[i] = fmt.Sprintf("%s = %q", t.Name(v), t.Labels(v)[levels[i]])
	}
	return &UnmatchedError{context, levels, strings.Join(parts, ", ")}
}

func (p *Policy) checkRoles(t *dataset.Table) error {
	if p.Action == p.Outcome {
		return errors.New("the action and the outcome are the same column")
	}
	for _, v := range []dataset.Var{p.Action, p.Outcome} {
		if err := checkColumn(t, v); err != nil {
			return err
		}
	}
	for _, v := range p.Context {
		if err := p.checkContext(t, v); err != nil {
			return err
		}
	}
	if levels := len(t.Labels(p.Outcome)); len(p.Utility) != levels {
		return fmt.Errorf("there are %d utilities for the %d levels of %q", len(p.Utility), levels, t.Name(p.Outcome))
	}
	for y, u := range p.Utility {
		if !(math.Abs(u) <= maxUtility) {
			return fmt.Errorf("the utility of %q is %g, and must be a number within ±%g", t.Labels(p.Outcome)[y], u, maxUtility)
		}
	}
	return nil
}

func (p *Policy) checkRules(t *dataset.Table) error {
	if len(p.Rules) == 0 {
		return errors.New("the policy has no rules")
	}
	for i, rule := range p.Rules {
		if err := p.checkRule(t, rule); err != nil {
			return &RuleError{i, err.Error()}
		}
	}
	return nil
}

const (
	maxUtility = 1e100 // its square must be finite
	// chanceTolerance lets thirds be typed as 0.333.
	chanceTolerance = 1e-3 + rounding
)

func (p *Policy) checkRule(t *dataset.Table, rule Rule) error {
	for _, c := range rule.When {
		if err := p.checkContext(t, c.Var); err != nil {
			return err
		}
		for _, l := range c.Levels {
			if int(l) >= len(t.Labels(c.Var)) {
				return fmt.Errorf("%q has no level %d", t.Name(c.Var), l)
			}
		}
	}
	actions := t.Labels(p.Action)
	if len(rule.Choose) != len(actions) {
		return fmt.Errorf("there are %d probabilities for the %d levels of %q", len(rule.Choose), len(actions), t.Name(p.Action))
	}
	for x, chance := range rule.Choose {
		if !anyProbability.Contains(chance) {
			return fmt.Errorf("the probability of %q is %g, and must lie between 0 and 1", actions[x], chance)
		}
	}
	if whole := sum(rule.Choose); math.Abs(whole-1) > chanceTolerance {
		return fmt.Errorf("the probabilities sum to %.6g, and must sum to 1", whole)
	}
	return nil
}

func (p *Policy) checkContext(t *dataset.Table, v dataset.Var) error {
	if v == p.Action || v == p.Outcome {
		return fmt.Errorf("%q cannot be context: it is not known before the action is chosen", t.Name(v))
	}
	return checkColumn(t, v)
}

func checkColumn(t *dataset.Table, v dataset.Var) error {
	if v < 0 || int(v) >= t.Width() {
		return fmt.Errorf("there is no column %d in a table of %d columns", v, t.Width())
	}
	return nil
}

func sum(values []float64) (s float64) {
	for _, v := range values {
		s += v
	}
	return s
}
