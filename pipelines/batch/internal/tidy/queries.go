package tidy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// An answer is a contrast of a query, or an effect in the shape of one.
type answer struct {
	query *result.Query
	*result.Contrast
}

func effects(job string, queries []result.Query) Table {
	var rows []answer
	for i, q := range queries {
		for _, e := range q.Effects {
			rows = append(rows, answer{&queries[i], &result.Contrast{Do: e.Do, Given: e.Given, Outcome: e.Outcome, Value: e.Value, Naive: e.Naive}})
		}
	}
	b := answers(job, rows, false)
	b.text("basis", func(a answer) string { return a.query.Basis })
	return b.Table
}

func contrasts(job string, queries []result.Query) Table {
	var rows []answer
	for i, q := range queries {
		for j := range q.Contrasts {
			rows = append(rows, answer{&queries[i], &q.Contrasts[j]})
		}
	}
	b := answers(job, rows, true)
	b.interval("simultaneous_", func(a answer) *result.Interval { return a.Simultaneous })
	b.optional("ratio", func(a answer) *result.Value { return a.Ratio })
	b.companions(func(a answer) result.Companions { return a.Companions })
	b.interval("anytime_", func(a answer) *result.Interval { return a.Anytime })
	b.interval("scorecard_", func(a answer) *result.Interval { return cmp.Or(a.Scorecard, &result.Scorecard{}).Interval })
	b.text("moved", func(a answer) string { return join(a.query.Moved) })
	b.text("basis", func(a answer) string { return a.query.Basis })
	return b.Table
}

func answers(job string, rows []answer, versus bool) *builder[answer] {
	among := func(a answer) []string { return slices.Sorted(maps.Keys(a.query.Among)) }
	b := begin(job, rows)
	b.text("query", func(a answer) string { return a.query.Name })
	b.text("status", func(a answer) string { return string(a.query.Status) })
	b.text("do", func(a answer) string { return join(a.query.Do) })
	b.text("do_level", func(a answer) string { return levels(a.query.Do, a.Do) })
	if versus {
		b.text("versus_level", func(a answer) string { return levels(a.query.Do, a.Versus) })
	}
	b.text("given", func(a answer) string { return join(a.query.Given) })
	b.text("given_level", func(a answer) string { return levels(a.query.Given, a.Given) })
	b.text("outcome", func(a answer) string { return join(a.query.Outcome) })
	b.text("outcome_level", func(a answer) string { return levels(a.query.Outcome, a.Outcome) })
	b.value("estimate", "", func(a answer) result.Value { return a.Value })
	b.number("naive", func(a answer) *float64 { return a.Naive })
	b.integer("rows_used", func(a answer) int64 { return a.query.RowsUsed })
	b.integer("rows_lost", func(a answer) int64 { return a.query.RowsLost })
	b.text("among", func(a answer) string { return join(among(a)) })
	b.text("among_level", func(a answer) string { return levels(among(a), a.query.Among) })
	b.text("per", func(a answer) string { return a.query.Per })
	b.number("cap", func(a answer) *float64 { return a.query.Cap })
	b.method(func(a answer) *result.Verdict { return &a.query.Verdict })
	return b
}
