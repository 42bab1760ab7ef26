// Package tidy lays a result out as tables whose columns are the same for every job.
package tidy

import (
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

// Table is a list of equally long columns.
type Table struct {
	Name    string
	rows    int
	columns []column
}

// A column has one of its three slices.
type column struct {
	name     string
	texts    []string
	numbers  []*float64
	integers []int64
}

// Names lists the tables that [Tables] returns.
var Names = []string{"effects", "contrasts", "policies", "policy_differences"}

// Tables returns the tables of a job's result.
func Tables(job string, r *result.Result) []Table {
	var effects, contrasts []answer
	for i := range r.Queries {
		q := &r.Queries[i]
		for _, e := range q.Effects {
			effects = append(effects, answer{q, result.Contrast{Do: e.Do, Given: e.Given, Outcome: e.Outcome, Value: e.Value, Naive: e.Naive}})
		}
		for _, c := range q.Contrasts {
			contrasts = append(contrasts, answer{q, c})
		}
	}
	tables := []Table{answers(job, effects, false), answers(job, contrasts, true), policies(job, r.Policies), differences(job, r.Differences)}
	for i, name := range Names {
		tables[i].Name = name
	}
	return tables
}

type answer struct {
	query *result.Query
	result.Contrast
}

func answers(job string, rows []answer, contrasts bool) Table {
	b := begin(job, rows)
	b.text("query", func(a answer) string { return a.query.Name })
	b.text("status", func(a answer) string { return string(a.query.Status) })
	b.text("do", func(a answer) string { return join(a.query.Do) })
	b.text("do_level", func(a answer) string { return levels(a.query.Do, a.Do) })
	if contrasts {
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
	return b.Table
}

func policies(job string, rows []result.Policy) Table {
	b := begin(job, rows)
	b.text("policy", func(p result.Policy) string { return p.Name })
	b.text("status", func(p result.Policy) string { return string(p.Status) })
	b.text("action", func(p result.Policy) string { return p.Action })
	b.text("outcome", func(p result.Policy) string { return p.Outcome })
	b.text("context", func(p result.Policy) string { return join(p.Context) })
	b.value("value", "value_", func(p result.Policy) result.Value { return p.Value })
	b.value("lift", "lift_", func(p result.Policy) result.Value { return p.Lift })
	b.number("logged", func(p result.Policy) *float64 { return &p.Logged })
	b.number("naive_lift", func(p result.Policy) *float64 { return p.NaiveLift })
	b.integer("rows_used", func(p result.Policy) int64 { return p.RowsUsed })
	b.integer("rows_lost", func(p result.Policy) int64 { return p.RowsLost })
	return b.Table
}

func differences(job string, rows []result.Difference) Table {
	b := begin(job, rows)
	b.text("policy", func(d result.Difference) string { return d.Policy })
	b.text("versus", func(d result.Difference) string { return d.Versus })
	b.text("status", func(d result.Difference) string { return string(d.Status) })
	b.value("estimate", "", func(d result.Difference) result.Value { return d.Value })
	return b.Table
}

var escapeBars = strings.NewReplacer(`\`, `\\`, `|`, `\|`)

// join leaves one text as it is, and puts bars between several.
func join(texts []string) string {
	if len(texts) == 1 {
		return texts[0]
	}
	return strings.Join(each(texts, escapeBars.Replace), "|")
}

func levels(variables []string, of result.Levels) string {
	return join(each(variables, func(name string) string { return of[name] }))
}

type builder[R any] struct {
	Table
	source []R
}

func begin[R any](job string, rows []R) *builder[R] {
	return &builder[R]{Table{rows: len(rows), columns: []column{{name: "job", texts: slices.Repeat([]string{job}, len(rows))}}}, rows}
}

// each never returns nil, so that an empty column still has its type.
func each[R, C any](rows []R, cell func(R) C) []C {
	cells := make([]C, len(rows))
	for i, row := range rows {
		cells[i] = cell(row)
	}
	return cells
}

func (b *builder[R]) text(name string, cell func(R) string) {
	b.columns = append(b.columns, column{name: name, texts: each(b.source, cell)})
}

func (b *builder[R]) number(name string, cell func(R) *float64) {
	b.columns = append(b.columns, column{name: name, numbers: each(b.source, cell)})
}

func (b *builder[R]) integer(name string, cell func(R) int64) {
	b.columns = append(b.columns, column{name: name, integers: each(b.source, cell)})
}

func (b *builder[R]) value(name, prefix string, cell func(R) result.Value) {
	end := func(interval *result.Interval, i int) *float64 {
		if interval == nil {
			return nil
		}
		return &interval[i]
	}
	b.number(name, func(r R) *float64 { return cell(r).Estimate })
	b.number(prefix+"low", func(r R) *float64 { return end(cell(r).Interval, 0) })
	b.number(prefix+"high", func(r R) *float64 { return end(cell(r).Interval, 1) })
	b.number(prefix+"bound_low", func(r R) *float64 { return end(cell(r).Bounds, 0) })
	b.number(prefix+"bound_high", func(r R) *float64 { return end(cell(r).Bounds, 1) })
	b.number(prefix+"unsupported", func(r R) *float64 { return new(cell(r).Unsupported) })
}
