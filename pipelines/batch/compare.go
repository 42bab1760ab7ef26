package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dopag/dopag/pipelines/batch/diff"
)

// Presence says which of two runs have a result of a job.
type Presence string

// A job that failed has no result.
const (
	InBoth  Presence = "both"
	OnlyOld Presence = "only_old"
	OnlyNew Presence = "only_new"
)

// Comparison is what moved in one job.
type Comparison struct {
	Name    string        `json:"name"`
	In      Presence      `json:"in"`
	Changes []diff.Change `json:"changes"`
}

// Compare compares two results, two jobs' folders, or two batches' folders job by job.
// Without before, each result is compared with the baseline that it had when it was written.
func Compare(before, after string) ([]Comparison, error) {
	is, isBatch, err := resultsIn(after)
	if err != nil {
		return nil, err
	}
	was := map[string]string{}
	if before != "" {
		var wasBatch bool
		if was, wasBatch, err = resultsIn(before); err != nil {
			return nil, err
		}
		if wasBatch != isBatch {
			return nil, fmt.Errorf("of %s and %s, one is a batch and one a single job; name one job's folder in the batch", before, after)
		}
	}
	// A job that the latest batch left as it was has not moved, whatever it did when it last ran.
	steady := map[string]bool{}
	if s, err := ReadSummary(after); err == nil {
		for _, job := range s.Jobs {
			steady[job.Name] = job.Changes != nil && job.Changes.Count == 0 && job.State == Skipped
			if before == "" && job.State == Failed && !job.Computed.IsZero() {
				was[job.Name] = filepath.Join(after, job.Name, ResultName)
			}
		}
	}
	var names []string
	for _, results := range []map[string]string{was, is} {
		for name := range results {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("every job of %s failed, so there is nothing to compare", after)
	}
	slices.Sort(names)
	comparisons := []Comparison{}
	for _, name := range slices.Compact(names) {
		old, oldErr := readListed(was[name])
		current, err := readListed(is[name])
		if err := errors.Join(oldErr, err); err != nil {
			return nil, err
		}
		switch {
		case before != "" || current == nil:
		case steady[name]:
			old = current
		case filepath.Base(is[name]) == ResultName:
			old = previous(filepath.Dir(is[name]))
		}
		c := Comparison{name, InBoth, []diff.Change{}}
		switch {
		case old == nil:
			c.In = OnlyNew
		case current == nil:
			c.In = OnlyOld
		default:
			c.Changes = diff.Compare(old.Result, current.Result)
		}
		comparisons = append(comparisons, c)
	}
	return comparisons, nil
}

func readListed(path string) (*stored, error) {
	if path == "" {
		return nil, nil
	}
	return read(path)
}

// resultsIn returns the paths of a run's results by job.
func resultsIn(path string) (results map[string]string, isBatch bool, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return map[string]string{"": path}, false, err
	}
	if lone := filepath.Join(path, ResultName); exists(lone) {
		return map[string]string{"": lone}, false, nil
	}
	s, err := ReadSummary(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s: %w", path, ErrNoRun)
	}
	if err != nil {
		return nil, false, err
	}
	results = map[string]string{}
	for _, job := range s.Jobs {
		if job.State != Failed {
			results[job.Name] = filepath.Join(path, job.Name, ResultName)
		}
	}
	return results, true, nil
}
