package tidy

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

func policies(job string, rows []result.Policy) Table {
	b := begin(job, rows)
	b.policy(func(p result.Policy) *result.Policy { return &p })
	b.text("outcome", func(p result.Policy) string { return p.Outcome })
	b.text("context", func(p result.Policy) string { return join(p.Context) })
	b.value("value", "value_", func(p result.Policy) result.Value { return p.Value })
	b.value("lift", "lift_", func(p result.Policy) result.Value { return p.Lift })
	b.number("logged", func(p result.Policy) *float64 { return &p.Logged })
	b.number("naive_lift", func(p result.Policy) *float64 { return p.NaiveLift })
	b.integer("rows_used", func(p result.Policy) int64 { return p.RowsUsed })
	b.integer("rows_lost", func(p result.Policy) int64 { return p.RowsLost })
	b.method(func(p result.Policy) *result.Verdict { return &p.Verdict })
	b.number("mean_cost", func(p result.Policy) *float64 { return p.MeanCost })
	b.number("budget", func(p result.Policy) *float64 { return p.Budget })
	b.number("effective_rows", weight(func(w result.Weights) float64 { return w.EffectiveRows }))
	b.number("largest_weight", weight(func(w result.Weights) float64 { return w.Largest }))
	b.companions(func(p result.Policy) result.Companions { return p.Companions })
	b.interval("lift_anytime_", func(p result.Policy) *result.Interval { return p.Lift.Anytime })
	b.text("basis", func(p result.Policy) string { return p.Basis })
	return b.Table
}

// weight reads a figure of the policy's own inverse-propensity weights, if it has them.
func weight(figure func(result.Weights) float64) func(result.Policy) *float64 {
	return func(p result.Policy) *float64 {
		if p.Adjustment != nil {
			for _, w := range p.Adjustment.Weights {
				if len(w.Do) == 0 {
					return new(figure(w))
				}
			}
		}
		return nil
	}
}

func differences(job string, rows []result.Difference) Table {
	b := begin(job, rows)
	b.text("policy", func(d result.Difference) string { return d.Policy })
	b.text("versus", func(d result.Difference) string { return d.Versus })
	b.text("status", func(d result.Difference) string { return string(d.Status) })
	b.value("estimate", "", func(d result.Difference) result.Value { return d.Value })
	b.interval("anytime_", func(d result.Difference) *result.Interval { return d.Anytime })
	return b.Table
}

func contexts(job string, policies []result.Policy) Table {
	type row struct {
		policy *result.Policy
		result.ContextValue
	}
	var rows []row
	for i, p := range policies {
		for _, c := range p.Contexts {
			rows = append(rows, row{&policies[i], c})
		}
	}
	b := begin(job, rows)
	b.policy(func(r row) *result.Policy { return r.policy })
	b.text("context", func(r row) string { return join(r.policy.Context) })
	b.text("context_level", func(r row) string { return levels(r.policy.Context, r.When) })
	b.choice(func(r row) map[string]float64 { return r.Choose })
	b.number("share", func(r row) *float64 { return &r.Share })
	b.value("value", "value_", func(r row) result.Value { return r.Value })
	return b.Table
}

func rules(job string, policies []result.Policy) Table {
	type row struct {
		policy *result.Policy
		place  int64
		result.Rule
	}
	var rows []row
	for i := range policies {
		for _, stage := range policies[i].ByStage() {
			for j, rule := range stage.Rules {
				rows = append(rows, row{stage, int64(j + 1), rule})
			}
		}
	}
	b := begin(job, rows)
	b.policy(func(r row) *result.Policy { return r.policy })
	b.integer("rule", func(r row) int64 { return r.place })
	b.text("when", func(r row) string {
		return strings.Join(each(slices.Sorted(maps.Keys(r.When)), func(name string) string { return name + " is " + r.When[name].String() }), "; ")
	})
	b.choice(func(r row) map[string]float64 { return r.Choose })
	b.number("share", func(r row) *float64 { return &r.Share })
	b.optional("value", func(r row) *result.Value { return r.Value })
	b.optional("lift", func(r row) *result.Value { return r.Lift })
	b.optional("effect", func(r row) *result.Value { return r.Effect })
	b.text("versus", func(r row) string { return r.Versus })
	b.shift(func(r row) *result.Shift { return r.Shift })
	return b.Table
}

func (b *builder[R]) policy(cell func(R) *result.Policy) {
	b.text("policy", func(r R) string { return cell(r).Name })
	b.text("status", func(r R) string { return string(cell(r).Status) })
	b.text("action", func(r R) string { return cell(r).Action })
}

// choice adds the actions that may be chosen and their probabilities, in the same order.
func (b *builder[R]) choice(cell func(R) map[string]float64) {
	chosen := func(r R) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(cell(r))), func(action string) bool { return cell(r)[action] == 0 })
	}
	b.text("choose", func(r R) string { return join(chosen(r)) })
	b.text("choose_probability", func(r R) string {
		return join(each(chosen(r), func(action string) string { return strconv.FormatFloat(cell(r)[action], 'g', -1, 64) }))
	})
}
