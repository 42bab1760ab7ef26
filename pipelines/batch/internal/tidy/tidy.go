// Package tidy lays a result out as tables whose columns are the same for every job of a file.
package tidy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/config"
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
var Names = append([]string{"effects", "contrasts", "policies", "policy_differences", "policy_contexts", "policy_rules", "events", "drivers"}, shapeNames...)

// Tables returns the tables of a job's result. Readers may count on the order of the columns, so new ones go before
// only those of the job's segment and parameters.
func Tables(job config.Job, r *result.Result) []Table {
	tables := []Table{
		effects(job.Name, r.Queries), contrasts(job.Name, r.Queries), policies(job.Name, r.Policies),
		differences(job.Name, r.Differences), contexts(job.Name, r.Policies), rules(job.Name, r.Policies), events(job.Name, r.Queries),
		drivers(job.Name, r.Drivers),
	}
	tables = append(tables, shapes(job.Name, r.Queries)...)
	for i, name := range Names {
		t := &tables[i]
		t.Name = name
		for _, by := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(job.Output.By, job.By)))) {
			t.constant("by_"+by, job.Segment[by])
		}
		for _, parameter := range slices.Sorted(maps.Keys(job.Parameters)) {
			t.constant("parameter_"+parameter, job.Parameters[parameter])
		}
	}
	return tables
}

func (t *Table) constant(name, text string) {
	t.columns = append(t.columns, column{name: name, texts: slices.Repeat([]string{text}, t.rows)})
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
	b := &builder[R]{Table{rows: len(rows)}, rows}
	b.constant("job", job)
	return b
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

func (b *builder[R]) interval(prefix string, cell func(R) *result.Interval) {
	for side, name := range []string{"low", "high"} {
		b.number(prefix+name, func(r R) *float64 {
			if interval := cell(r); interval != nil {
				return &interval[side]
			}
			return nil
		})
	}
}

func (b *builder[R]) value(name, prefix string, cell func(R) result.Value) {
	b.number(name, func(r R) *float64 { return cell(r).Estimate })
	b.interval(prefix, func(r R) *result.Interval { return cell(r).Interval })
	b.interval(prefix+"bound_", func(r R) *result.Interval { return cell(r).Bounds })
	b.number(prefix+"unsupported", func(r R) *float64 { return new(cell(r).Unsupported) })
}

// optional adds the estimate and interval of a value that may be absent.
func (b *builder[R]) optional(name string, cell func(R) *result.Value) {
	absent := new(result.Value)
	b.number(name, func(r R) *float64 { return cmp.Or(cell(r), absent).Estimate })
	b.interval(name+"_", func(r R) *result.Interval { return cmp.Or(cell(r), absent).Interval })
}

func (b *builder[R]) companions(cell func(R) result.Companions) {
	b.optional("adjusted", func(r R) *result.Value { return cell(r).Adjusted })
	b.number("tipping_odds", func(r R) *float64 { return cell(r).TippingOdds })
	b.optional("overlapping", func(r R) *result.Value { return cell(r).Overlapping })
	b.optional("compliers", func(r R) *result.Value { return cell(r).Compliers })
}

func (b *builder[R]) method(cell func(R) *result.Verdict) {
	b.text("estimator", func(r R) string { return string(cell(r).Estimator) })
	b.number("hidden_odds", func(r R) *float64 {
		if a := cell(r).Adjustment; a != nil && a.HiddenOdds > 0 {
			return &a.HiddenOdds
		}
		return nil
	})
}
