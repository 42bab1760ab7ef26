package tidy

import (
	"cmp"

	"github.com/dopag/dopag/pipelines/result"
)

// shapeNames lists the tables that [shapes] returns.
var shapeNames = []string{"slopes", "curves", "effect_differences", "modifiers", "uplift"}

// about is a number of one comparison of a query.
type about[T any] struct {
	query *result.Query
	result.Comparison
	given  result.Levels
	status result.Status
	row    T
}

// modifierRow is one group of a column, or the column alone if it has none.
type modifierRow struct {
	effectP float64
	rank    int
	result.Modifier
	group *result.Group
}

type curvePoint struct {
	along string
	result.Point
}

func shapes(job string, queries []result.Query) []Table {
	var slopes []about[result.Slope]
	var points []about[curvePoint]
	var differences []about[result.DifferenceRow]
	var modifiers []about[modifierRow]
	var uplift []about[result.Uplift]
	for i := range queries {
		q := &queries[i]
		for _, s := range q.AllSlopes() {
			slopes = append(slopes, about[result.Slope]{q, result.Comparison{Outcome: s.Outcome}, s.Given, q.Status, s})
		}
		for _, c := range q.Curves {
			for _, p := range c.Points {
				points = append(points, about[curvePoint]{q, c.Comparison, c.Given, q.Status, curvePoint{c.Along, p}})
			}
		}
		for k := 0; q.Differences != nil && k < len(q.Differences.Rows); k++ {
			d := q.Differences.Rows[k]
			differences = append(differences, about[result.DifferenceRow]{q, d.Comparison, d.Given, q.Status, d})
		}
		for k := 0; q.Variation != nil && k < len(q.Variation.Effects); k++ {
			e := q.Variation.Effects[k]
			for rank, m := range e.Ranking {
				for g := range max(len(m.Groups), 1) {
					row := modifierRow{e.P, rank + 1, m, nil}
					if m.Groups != nil {
						row.group = &m.Groups[g]
					}
					modifiers = append(modifiers, about[modifierRow]{q, e.Comparison, nil, q.Variation.Status, row})
				}
			}
			for _, u := range e.Uplift {
				uplift = append(uplift, about[result.Uplift]{q, e.Comparison, nil, q.Variation.Status, u})
			}
		}
	}
	return []Table{slopeTable(job, slopes), curveTable(job, points), differenceTable(job, differences), modifierTable(job, modifiers), upliftTable(job, uplift)}
}

// comparisons begins a table with the columns that name a comparison. Those of the treatment's levels are empty for a slope.
func comparisons[T any](job string, rows []about[T]) *builder[about[T]] {
	b := begin(job, rows)
	spelled := func(names []string, of result.Levels) string {
		if len(of) == 0 {
			return ""
		}
		return levels(names, of)
	}
	b.text("query", func(a about[T]) string { return a.query.Name })
	b.text("status", func(a about[T]) string { return string(a.status) })
	b.text("do", func(a about[T]) string { return join(a.query.Do) })
	b.text("do_level", func(a about[T]) string { return spelled(a.query.Do, a.Do) })
	b.text("versus_level", func(a about[T]) string { return spelled(a.query.Do, a.Versus) })
	b.text("given", func(a about[T]) string { return join(a.query.Given) })
	b.text("given_level", func(a about[T]) string { return spelled(a.query.Given, a.given) })
	b.text("outcome", func(a about[T]) string { return join(a.query.Outcome) })
	b.text("outcome_level", func(a about[T]) string { return spelled(a.query.Outcome, a.Outcome) })
	return b
}

func slopeTable(job string, rows []about[result.Slope]) Table {
	type row = about[result.Slope]
	b := comparisons(job, rows)
	b.value("estimate", "", func(a row) result.Value { return a.row.Value })
	b.number("naive", func(a row) *float64 { return a.row.Naive })
	b.companions(func(a row) result.Companions { return a.row.Companions })
	b.method(func(a row) *result.Verdict { return &a.query.Verdict })
	return b.Table
}

func curveTable(job string, rows []about[curvePoint]) Table {
	type row = about[curvePoint]
	b := comparisons(job, rows)
	b.text("along", func(a row) string { return a.row.along })
	b.number("at", func(a row) *float64 { return &a.row.At })
	b.number("share", func(a row) *float64 { return &a.row.Share })
	b.value("estimate", "", func(a row) result.Value { return a.row.Value })
	b.number("naive", func(a row) *float64 { return a.row.Naive })
	b.optional("adjusted", func(a row) *result.Value { return a.row.Adjusted })
	return b.Table
}

func differenceTable(job string, rows []about[result.DifferenceRow]) Table {
	type row = about[result.DifferenceRow]
	b := comparisons(job, rows)
	b.text("reference_level", func(a row) string { return levels(a.query.Given, a.row.Reference) })
	b.value("estimate", "", func(a row) result.Value { return a.row.Value })
	b.number("query_p", func(a row) *float64 { return &a.query.Differences.P })
	return b.Table
}

func modifierTable(job string, rows []about[modifierRow]) Table {
	type row = about[modifierRow]
	b := comparisons(job, rows)
	b.number("varies_p", func(a row) *float64 { return &a.row.effectP })
	b.text("column", func(a row) string { return a.row.Column })
	b.integer("rank", func(a row) int64 { return int64(a.row.rank) })
	b.number("explains", func(a row) *float64 { return &a.row.Share })
	b.number("column_p", func(a row) *float64 { return &a.row.P })
	b.text("group", func(a row) string {
		if g := a.row.group; g != nil && g.When != nil {
			return g.When.String()
		} else if g != nil {
			return "(other)"
		}
		return ""
	})
	b.number("share", func(a row) *float64 {
		if a.row.group == nil {
			return nil
		}
		return &a.row.group.Share
	})
	b.value("estimate", "", func(a row) result.Value { return cmp.Or(a.row.group, &result.Group{}).Value })
	return b.Table
}

func upliftTable(job string, rows []about[result.Uplift]) Table {
	type row = about[result.Uplift]
	b := comparisons(job, rows)
	b.number("share", func(a row) *float64 { return &a.row.Share })
	b.optional("effect", func(a row) *result.Value { return &a.row.Effect })
	b.optional("gain", func(a row) *result.Value { return &a.row.Gain })
	return b.Table
}

// shift adds how a rule changes a dose, which is empty if it does not.
func (b *builder[R]) shift(cell func(R) *result.Shift) {
	part := func(name string, of func(*result.Shift) *float64) {
		b.number("shift_"+name, func(r R) *float64 {
			if s := cell(r); s != nil {
				return of(s)
			}
			return nil
		})
	}
	part("times", func(s *result.Shift) *float64 { return &s.Times })
	part("plus", func(s *result.Shift) *float64 { return &s.Plus })
	part("at_least", func(s *result.Shift) *float64 { return s.AtLeast })
	part("at_most", func(s *result.Shift) *float64 { return s.AtMost })
}
