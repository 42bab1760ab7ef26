package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/deploy"
)

// Runs reads the job in dir with its result, or all the jobs of a batch, for [deploy.New].
// A job that failed gives its last good result, if it has one; see [Staleness].
func Runs(dir string) (runs []deploy.Run, err error) {
	if filepath.Base(dir) == ResultName {
		dir = filepath.Dir(dir)
	}
	folders := []string{dir}
	if !exists(filepath.Join(dir, ResultName)) {
		s, err := ReadSummary(dir)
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
		runs = append(runs, deploy.Run{Job: m.Job, Result: found.Result})
	}
	if runs == nil {
		return nil, fmt.Errorf("every job of %s failed, so it has no results", dir)
	}
	return runs, nil
}
