package tidy

import "github.com/dopag/dopag/pipelines/result"

// events has each contrast of a rollout by the time since the start.
func events(job string, queries []result.Query) Table {
	type event struct {
		answer
		result.Event
	}
	var rows []event
	for i, q := range queries {
		for j, c := range q.Contrasts {
			for _, e := range c.Events {
				rows = append(rows, event{answer{&queries[i], &q.Contrasts[j]}, e})
			}
		}
	}
	b := begin(job, rows)
	b.text("query", func(e event) string { return e.query.Name })
	b.text("status", func(e event) string { return string(e.query.Status) })
	b.text("given", func(e event) string { return join(e.query.Given) })
	b.text("given_level", func(e event) string { return levels(e.query.Given, e.Given) })
	b.text("outcome", func(e event) string { return join(e.query.Outcome) })
	b.text("outcome_level", func(e event) string { return levels(e.query.Outcome, e.Outcome) })
	b.text("step", func(e event) string { return e.query.Rollout.Step })
	b.integer("from", func(e event) int64 { return e.From })
	b.integer("to", func(e event) int64 { return e.To })
	b.integer("units", func(e event) int64 { return int64(e.Units) })
	b.number("estimate", func(e event) *float64 { return e.Estimate })
	b.interval("", func(e event) *result.Interval { return e.Interval })
	b.number("earlier_trends_p", func(e event) *float64 { return e.query.Rollout.P })
	return b.Table
}
