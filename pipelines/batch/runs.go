package batch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/dopag/dopag/pipelines/batch/internal/gate"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/deploy"
)

// Runs reads the job in dir with its result, or all the jobs of a batch, for [deploy.New].
// A job that failed gives its last good result, if it has one, and says that it is stale.
func Runs(dir string) (runs []deploy.Run, err error) {
	if filepath.Base(dir) == ResultName {
		dir = filepath.Dir(dir)
	}
	folders := []string{dir}
	if !exists(filepath.Join(dir, ResultName)) {
		s, err := readSummary(dir)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", dir, ErrNoRun)
		} else if err != nil {
			return nil, err
		}
		folders = nil
		for _, job := range s.Jobs {
			if folder := filepath.Join(dir, job.Name); job.State != Failed || exists(filepath.Join(folder, ResultName)) {
				folders = append(folders, folder)
			}
		}
	}
	for _, folder := range folders {
		found, err := read(filepath.Join(folder, ResultName))
		if err != nil {
			return nil, err
		}
		m, err := manifest.Read(folder)
		if err != nil {
			return nil, fmt.Errorf("the manifest says how the job read its columns, and it cannot be read: %w", err)
		}
		if m.HashOf(ResultName) != found.hash() {
			return nil, fmt.Errorf("%s is not the result that its manifest lists; wait for a run that is writing there, or run the job again", filepath.Join(folder, ResultName))
		}
		run := deploy.Run{Job: m.Job, Result: found.Result, ActionTypes: m.ActionTypes, FailedGates: map[string]string{}, Stale: cmp.Or(Staleness(dir), Staleness(folder))}
		if folder == dir && m.Job.Name != "" {
			run.Stale = cmp.Or(run.Stale, batchStaleness(filepath.Join(dir, "..")))
		}
		for _, verdict := range gate.Failed(m.Gates) {
			run.FailedGates[verdict.Answer] = verdict.String()
		}
		runs = append(runs, run)
	}
	if runs == nil {
		return nil, fmt.Errorf("every job of %s failed, so it has no results", dir)
	}
	return runs, nil
}

// batchStaleness is [Staleness] for all the jobs of a batch: it is empty if the run finished, and only some failed.
func batchStaleness(dir string) string {
	if s, err := readSummary(dir); err == nil && Staleness(dir) != s.failures() {
		return Staleness(dir)
	}
	return ""
}
