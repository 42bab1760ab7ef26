package batch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
)

// Summary is the whole of summary.json.
type Summary struct {
	manifest.Header
	JobFile  config.Reference `json:"job_file,omitzero"`
	Started  time.Time        `json:"started"`
	Finished time.Time        `json:"finished"`
	// Since is when the previous run finished. A job's changes are listed if it was computed after that.
	Since time.Time `json:"since,omitzero"`
	Jobs  []Outcome `json:"jobs"`
	// Gone are the jobs that the baseline had and this run lacks, such as a segment without rows.
	Gone []Vanished `json:"gone,omitempty"`
	// Leftovers are the folders of earlier runs' jobs that this run no longer has.
	Leftovers []string `json:"leftovers,omitempty"`
}

// Vanished is a job of an earlier run.
type Vanished struct {
	Name  string `json:"name"`
	Label string `json:"label,omitempty"`
	// Watched says that it is a segment which drift_within watched, so the gate has failed.
	Watched bool `json:"watched,omitempty"`
}

// GoneFromGates returns the segments that fail drift_within by being gone.
func (s *Summary) GoneFromGates() []Vanished {
	return slices.DeleteFunc(slices.Clone(s.Gone), func(job Vanished) bool { return !job.Watched })
}

// Lone reports whether the run was of one job without a name, whose files are the whole output.
func (s *Summary) Lone() bool { return len(s.Jobs) == 1 && s.Jobs[0].Name == "" }

// Count returns how many jobs are in a state.
func (s *Summary) Count(state State) (n int) {
	for _, job := range s.Jobs {
		if job.State == state {
			n++
		}
	}
	return n
}

// failures is what marks the folder of a finished run in which jobs failed.
func (s *Summary) failures() string {
	return fmt.Sprintf("In the run of %s, %d of %d jobs failed; %s names them.", moment(s.Started), s.Count(Failed), len(s.Jobs), SummaryName)
}

// readSummary reads the summary in a batch's folder, as this or any earlier release wrote it.
func readSummary(dir string) (*Summary, error) {
	var s Summary
	path := filepath.Join(dir, SummaryName)
	if _, err := manifest.Decode(path, &s); err != nil {
		return nil, err
	}
	for _, job := range s.Jobs {
		if !filepath.IsLocal(job.Name) {
			return nil, fmt.Errorf("%s is damaged: %q is no job's name", path, job.Name)
		}
	}
	return &s, nil
}

// keepNews drops the changes that the last summary has told. A run that computed
// nothing, such as a scheduler's retry, tells them again instead of wiping them out.
func (s *Summary) keepNews(last *Summary) {
	s.Since = last.Since
	if slices.ContainsFunc(s.Jobs, func(job Outcome) bool { return job.State == Ran || job.Computed.After(last.Finished) }) {
		s.Since = last.Finished
	}
	for i, job := range s.Jobs {
		if job.State == Skipped && !job.Computed.After(s.Since) {
			s.Jobs[i].Changes = brief(nil)
		}
	}
}

// vanished returns the jobs with a result in s, and those of also, whose folders are not among the present ones.
func (s *Summary) vanished(present map[string]bool, also []Vanished, watching bool) []Vanished {
	gone := slices.Clone(also)
	for _, job := range s.Jobs {
		if job.State != Failed || !job.Computed.IsZero() {
			gone = append(gone, Vanished{job.Name, job.Label, len(job.Segment) > 0})
		}
	}
	for i := range gone {
		gone[i].Watched = gone[i].Watched && watching
	}
	return slices.DeleteFunc(gone, func(job Vanished) bool { return present[job.Name] })
}

func leftovers(dir string, outcomes []Outcome) (names []string) {
	current := map[string]bool{}
	for _, job := range outcomes {
		current[job.Name] = true
	}
	entries, _ := os.ReadDir(dir) // if it cannot be read, writing the summary will say so
	for _, entry := range entries {
		if name := entry.Name(); !current[name] {
			if m, err := manifest.Read(filepath.Join(dir, name)); err == nil && m.Job.Name == name {
				names = append(names, name)
			}
		}
	}
	return names
}
