package batch

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pipelines/batch/internal/tidy"
)

// A Table is a tidy table as the bytes of a Parquet file.
type Table struct {
	Name    string
	Parquet []byte
}

// Tables lays out the results in dir, the folder of a job or of a batch, whose jobs are stacked.
// A batch's failed jobs are left out, so that no earlier night's rows pass for this one's.
func Tables(dir string) (tables []Table, _ error) {
	runs, err := Runs(dir)
	if err != nil {
		return nil, err
	}
	failed := map[string]bool{}
	if s, err := readSummary(dir); err == nil {
		for _, job := range s.Jobs {
			failed[job.Name] = job.State == Failed
		}
	}
	var stacked []tidy.Table
	for _, run := range runs {
		if failed[run.Job.Name] {
			continue
		}
		for _, table := range tidy.Tables(run.Job, run.Result) {
			if at := slices.IndexFunc(stacked, func(t tidy.Table) bool { return t.Name == table.Name }); at < 0 {
				stacked = append(stacked, table)
			} else if err := stacked[at].Append(table); err != nil {
				return nil, fmt.Errorf("%s: %w", dir, err)
			}
		}
	}
	for _, table := range stacked {
		encoded, err := table.Parquet()
		if err != nil {
			return nil, err
		}
		tables = append(tables, Table{table.Name, encoded})
	}
	return tables, nil
}
