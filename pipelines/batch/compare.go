package batch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/batch/internal/diff"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
)

// Presence says which of two runs have a result of a job.
type Presence string

// A job that failed has no result.
const (
	InBoth    Presence = "both"
	OnlyOld   Presence = "only_old"
	OnlyNew   Presence = "only_new"
	InNeither Presence = "neither"
)

// Comparison is what moved in one job.
type Comparison struct {
	Name    string        `json:"name"`
	Label   string        `json:"label,omitempty"`
	In      Presence      `json:"in"`
	Failure string        `json:"failure,omitempty"` // why the new run has no result
	Changes []diff.Change `json:"changes"`
}

// Title returns what people call the job.
func (c Comparison) Title() string { return cmp.Or(c.Label, c.Name) }

// A listing is one job of a stored run.
type listing struct {
	Outcome
	path string // of its result
}

// A run is a result, a job's folder or a batch's folder.
type run struct {
	path    string
	summary *Summary // nil but for a batch
	jobs    []listing
}

// Compare compares two results, two jobs' folders, or two batches' folders job by job.
// Without before, each result is compared with the baseline that it had when it was written.
func Compare(before, after string) ([]Comparison, error) {
	current, err := readRun(after)
	if err != nil {
		return nil, err
	}
	var comparisons []Comparison
	if before == "" {
		comparisons, err = current.sinceBaseline()
	} else {
		comparisons, err = current.since(before)
	}
	slices.SortStableFunc(comparisons, func(a, b Comparison) int { return strings.Compare(a.Name, b.Name) })
	return comparisons, err
}

func readRun(path string) (run, error) {
	r := run{path: path}
	switch info, err := os.Stat(path); {
	case err != nil:
		return r, err
	case !info.IsDir():
		r.jobs = []listing{{path: path}}
	case exists(filepath.Join(path, ResultName)):
		r.jobs = []listing{{path: filepath.Join(path, ResultName)}}
	default:
		if r.summary, err = readSummary(path); errors.Is(err, fs.ErrNotExist) {
			return r, fmt.Errorf("%s: %w", path, ErrNoRun)
		} else if err != nil {
			return r, err
		}
		for _, job := range r.summary.Jobs {
			r.jobs = append(r.jobs, listing{job, filepath.Join(path, job.Name, ResultName)})
		}
	}
	return r, nil
}

// failure says why the latest run has no result of the job, or is empty.
func (l listing) failure() string {
	if l.State == Failed {
		return l.Error
	}
	if found, reason := markOf(filepath.Dir(l.path)); filepath.Base(l.path) == ResultName && found != markLeftover {
		return reason
	}
	return ""
}

// against compares the job's result with the one that earlier returns, which may be nil.
func (l listing) against(earlier func() (*stored, error)) (Comparison, error) {
	c := Comparison{Name: l.Name, Label: l.Label, In: OnlyNew, Failure: l.failure(), Changes: []diff.Change{}}
	old, err := earlier()
	switch {
	case err != nil:
		return c, err
	case c.Failure != "" && old == nil:
		c.In = InNeither
	case c.Failure != "":
		c.In = OnlyOld
	default:
		if old != nil {
			old.content = nil // a large file's bytes need not be held beside the next one's
		}
		current, err := ReadResult(l.path)
		if err != nil {
			return c, err
		}
		if old != nil {
			c.In, c.Changes = InBoth, diff.Compare(old.Result, current)
		}
	}
	return c, nil
}

func (r run) sinceBaseline() ([]Comparison, error) {
	// If the latest batch wrote no summary, the news in the one that is there is not its news.
	reason := Staleness(r.path)
	outdated := r.summary != nil && reason != "" && reason != r.summary.failures()
	comparisons := []Comparison{}
	for _, job := range r.jobs {
		if outdated && job.failure() == "" {
			continue
		}
		// A job that the latest batch left as it was has not moved, whatever it did when it last ran.
		steady := job.State == Skipped && job.Changes != nil && job.Changes.Count == 0
		c, err := job.against(func() (*stored, error) {
			switch {
			case steady || job.failure() != "":
				return readIfThere(job.path)
			case filepath.Base(job.path) == ResultName:
				return previous(filepath.Dir(job.path)), nil
			}
			return nil, nil
		})
		if err != nil {
			return nil, err
		}
		comparisons = append(comparisons, c)
	}
	if r.summary != nil && !outdated {
		for _, job := range r.summary.Gone {
			comparisons = append(comparisons, job.comparison())
		}
	}
	return comparisons, nil
}

func (v Vanished) comparison() Comparison {
	return Comparison{Name: v.Name, Label: v.Label, In: OnlyOld, Changes: []diff.Change{}}
}

func (r run) since(before string) (comparisons []Comparison, _ error) {
	old, err := readRun(before)
	if err != nil {
		return nil, err
	}
	if (old.summary == nil) != (r.summary == nil) {
		return nil, fmt.Errorf("of %s and %s, one is a batch and one a single job; name one job's folder in the batch", before, r.path)
	}
	unmatched := map[string]listing{}
	for _, job := range old.jobs {
		if job.State != Failed {
			unmatched[job.Name] = job
		}
	}
	for _, job := range r.jobs {
		c, err := job.against(func() (*stored, error) {
			name, ok := job.Name, true
			if r.summary != nil {
				name, ok = folderIn(before, job.identity())
			}
			earlier, listed := unmatched[name]
			if !ok || !listed {
				return nil, nil
			}
			delete(unmatched, name)
			return read(earlier.path)
		})
		if err != nil {
			return nil, err
		}
		comparisons = append(comparisons, c)
	}
	for _, job := range unmatched {
		comparisons = append(comparisons, Vanished{Name: job.Name, Label: job.Label}.comparison())
	}
	return comparisons, nil
}

// identity returns as much of the job as tells it from others.
func (l listing) identity() config.Job {
	if m, err := manifest.Read(filepath.Dir(l.path)); err == nil {
		return m.Job
	}
	return config.Job{Name: l.Name, Label: l.Label, Segment: l.Segment}
}
