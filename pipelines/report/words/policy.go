package words

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

// policy is a policy on its way into words.
type policy struct {
	*result.Policy
	measure
	level     float64
	most      int // rows in a table
	variables []result.Variable
}

// measure is what a policy's value is called, and how it is written.
type measure struct {
	name string
	unit Unit
}

func newPolicy(r *result.Result, p *result.Policy, most int) *policy {
	return &policy{p, measureOf(p), r.Level, most, r.Data.Variables}
}

// measureOf calls a utility a mean if it is the outcome's own number, and a chance if it is 1 for one level and 0 for the others.
func measureOf(p *result.Policy) measure {
	var paid []string
	numeric := true
	for level, worth := range p.Utility {
		if worth != 0 {
			paid = append(paid, level)
		}
		x, err := strconv.ParseFloat(level, 64)
		numeric = numeric && err == nil && x == worth
	}
	m := measure{"mean utility of " + p.Outcome, Amount(max(math.Abs(p.Logged), magnitude(p.Value)))}
	switch {
	case !hasCosts(p) && len(paid) == 1 && p.Utility[paid[0]] == 1:
		return measure{"chance that " + p.Outcome + " is " + quoted(paid[0]), Chance()}
	case numeric:
		m.name = "mean of " + p.Outcome
	}
	if hasCosts(p) {
		m.name += " net of cost"
	}
	return m
}

func (p *policy) answer() Answer {
	a := Answer{Name: p.Name, Question: p.question(), Verdict: p.Verdict, Do: []string{p.Action}, Outcome: []string{p.Outcome}, Given: p.Context}
	lift := p.change(p.Lift, p.Status)
	lift.from, lift.to = &p.Logged, p.Value.Estimate
	a.Sentence = sentences(lift.headline(p.Verdict, "what this policy is worth"), p.spending())
	if p.Learned {
		a.Sentence += " Its value allows for the luck that chose its rules."
	}
	value := Row{Labels: []string{"Under the policy"}, Value: p.Value, Unit: p.unit}
	if p.NaiveLift != nil {
		value.Naive = new(p.Logged + *p.NaiveLift)
	}
	a.Tables = []Table{
		Table{Title: capitalised(p.name), Columns: []string{""}, Rows: []Row{value}}.finish(p.Status, p.level, p.most),
		p.liftTable("Lift over the data's "+p.unit.Figure(p.Value).Beside(&p.Logged), p.Lift, p.NaiveLift, p.Status),
	}
	switch {
	case len(p.Context) == 0 || len(p.Rules) == 1:
	case len(p.Rules) > 0:
		a.Tables = append(a.Tables, p.ruleTable())
	case len(p.Contexts) > 0:
		a.Tables = append(a.Tables, p.contextTable())
	}
	p.addLaterActions(&a)
	for _, kind := range companionKinds {
		if v := kind.of(p.Companions); v != nil && kind.adds(*v, p.Lift) {
			a.Companions = append(a.Companions, a.companion(kind, p.change(*v, ""), p.liftTable("Lift", *v, nil, "")))
		}
	}
	a.Sensitivity = a.sensitivity(p.Companions, "lift", "", p.unit.Difference(), p.level)
	return a
}

func (p *policy) question() string {
	text := "A policy that sets " + p.Action
	if p.Learned {
		text = "A learned policy that sets " + p.Action
	}
	switch {
	case len(p.Rules) == 1:
		return text + " to " + action(p.Rules[0])
	case len(p.Context) > 0:
		return text + " by " + List(p.inputs())
	case len(p.Contexts) == 1:
		return text + " to " + choice(p.Contexts[0].Choose)
	}
	return text
}

// inputs returns the part of the context that the rules look at.
func (p *policy) inputs() []string {
	return slices.DeleteFunc(slices.Clone(p.Context), func(name string) bool {
		return len(p.Rules) > 0 && !slices.ContainsFunc(p.Rules, func(r result.Rule) bool { _, used := r.When[name]; return used })
	})
}

func (p *policy) change(lift result.Value, status result.Status) change {
	return change{
		Value: lift, cause: "choosing " + List(p.actions()) + " by this policy", object: "the " + p.name,
		unit: p.unit.Difference(), figure: p.unit.Difference().Figure(lift), status: status, level: p.level,
	}
}

// spending says what the policy costs, or nothing.
func (p *policy) spending() string {
	if p.MeanCost == nil || p.Then != nil {
		return ""
	}
	text := "It costs " + Amount(1).Number(p.MeanCost) + " for each unit on average"
	if p.Budget != nil {
		text += ", against a budget of " + strconv.FormatFloat(*p.Budget, 'f', -1, 64)
	}
	return text + "."
}

func (p *policy) liftTable(title string, lift result.Value, naive *float64, status result.Status) Table {
	row := Row{Labels: []string{"Lift"}, Value: lift, Naive: naive, Unit: p.unit.Difference()}
	return Table{Title: title + row.Unit.suffix(), Columns: []string{""}, Rows: []Row{row}}.finish(status, p.level, p.most)
}

func (p *policy) contextTable() Table {
	t := Table{Title: "What the policy does, and its value there", Columns: append(slices.Clone(p.Context), "Share", "Set "+p.Action)}
	for i, c := range p.Contexts[:min(len(p.Contexts), p.most)] {
		t.Rows = append(t.Rows, Row{Labels: append(pick(c.When, p.Context), Share(c.Share), choice(c.Choose)), Value: c.Value, Unit: p.unit, Index: i})
	}
	t.Omitted = len(p.Contexts) - len(t.Rows)
	return t.finish(p.Status, p.level, p.most)
}

// choice writes the chances of the actions, the likeliest first.
func choice(chances map[string]float64) string {
	levels := slices.DeleteFunc(slices.Sorted(maps.Keys(chances)), func(level string) bool { return chances[level] <= 0 })
	slices.SortStableFunc(levels, func(a, b string) int { return cmp.Compare(chances[b], chances[a]) })
	switch n := len(levels); {
	case n == 1:
		return levels[0]
	case n > 3 && chances[levels[0]]-chances[levels[n-1]] < 1e-9:
		return "one of " + Count(n, "level") + " at random"
	}
	for i, level := range levels {
		levels[i] = level + " " + Share(chances[level])
	}
	if len(levels) > 4 {
		return few(levels)
	}
	return strings.Join(levels, ", ")
}
