package tidy

import "github.com/dopag/dopag/pipelines/result"

func drivers(job string, rankings []result.Drivers) Table {
	type row struct {
		of   *result.Drivers
		rank int
		result.Driver
	}
	var rows []row
	for i, d := range rankings {
		for k, c := range d.Columns {
			rows = append(rows, row{&rankings[i], k + 1, c})
		}
	}
	b := begin(job, rows)
	b.text("query", func(r row) string { return r.of.Name })
	b.text("outcome", func(r row) string { return r.of.Outcome })
	b.text("outcome_level", func(r row) string { return r.Level })
	b.integer("rank", func(r row) int64 { return int64(r.rank) })
	b.text("do", func(r row) string { return r.Variable })
	b.text("role", func(r row) string { return string(r.Role) })
	b.text("measure", func(r row) string { return string(r.Measure) })
	b.text("do_level", func(r row) string { return r.Do })
	b.text("versus_level", func(r row) string { return r.Versus })
	b.number("step", func(r row) *float64 {
		if r.Step == 0 {
			return nil
		}
		return &r.Step
	})
	b.value("estimate", "", func(r row) result.Value { return r.Value })
	return b.Table
}
