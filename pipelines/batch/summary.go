package batch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dopag/dopag/pipelines/batch/internal/store"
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
	// Leftovers are the folders of earlier runs' jobs that this run no longer has.
	Leftovers []string `json:"leftovers,omitempty"`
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

// ReadSummary reads the summary in a batch's folder, as this or any earlier release wrote it.
func ReadSummary(dir string) (*Summary, error) {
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

// Output is the folder of a run. No other batch can open it until it is closed or its process ends.
type Output struct {
	// Started is when the run began. Set it if that was before the folder was opened.
	Started time.Time

	request Request
	version string
	index   bool
	folder  *store.Folder // nil for a lone job, which takes the folder itself
}

// Open checks the request, and takes its folder.
func (r *Runner) Open(q Request, jobs []config.Job) (*Output, error) {
	if err := q.check(jobs); err != nil {
		return nil, err
	}
	o := &Output{Started: now(), request: q, version: r.options.Version}
	// Last night's summary must not stand for a batch whose data could not even be split into jobs.
	if lone(jobs) && (!unexpanded(jobs[0]) || !exists(filepath.Join(q.Out, SummaryName))) {
		return o, nil
	}
	var names []string
	if o.index = slices.ContainsFunc(jobs, func(job config.Job) bool { return job.Output.Report }); o.index {
		names = append(names, IndexName)
	}
	var err error
	if o.folder, err = open(q.Out, SummaryName, manifest.Name, names); err != nil {
		return nil, err
	}
	return o, nil
}

func lone(jobs []config.Job) bool { return len(jobs) == 1 && jobs[0].Name == "" }

func unexpanded(job config.Job) bool {
	return len(job.By) > 0 && job.Segment == nil || strings.ContainsAny(job.Data.Path, "*?[") && !exists(job.Data.Path)
}

func (q Request) check(jobs []config.Job) error {
	refuse := func(path, message string) error { return &config.Error{File: path, Message: message} }
	if info, err := os.Stat(q.Out); err == nil && !info.IsDir() {
		return refuse(q.Out, "the output goes into a folder, and this is a file")
	}
	if q.Baseline != "" {
		record := SummaryName
		if lone(jobs) && !unexpanded(jobs[0]) {
			record = ResultName
		}
		if _, err := os.Stat(filepath.Join(q.Baseline, record)); err != nil {
			return refuse(q.Baseline, "a baseline is the folder of an earlier run of these jobs, and this has no "+record)
		}
		if within(q.Baseline, q.Out) && within(q.Out, q.Baseline) {
			return refuse(q.Baseline, "the baseline is the output folder, which is the default; leave it out")
		}
	}
	for _, job := range jobs {
		if info, err := os.Stat(job.Data.Path); err == nil && info.IsDir() && within(q.Folder(job.Name), job.Data.Path) {
			return refuse(q.Out, "the output would land among the data in "+job.Data.Path+"; choose a folder outside it")
		}
	}
	return nil
}

// within reports whether path, which need not exist, is dir or lies under it.
func within(path, dir string) bool {
	want, wantErr := os.Stat(dir)
	path, err := filepath.Abs(path)
	if errors.Join(wantErr, err) != nil {
		return false
	}
	for ; ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, want) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}

// Close releases the folder.
func (o *Output) Close() {
	if o.folder != nil {
		o.folder.Close()
	}
}

// Finish returns the summary of the outcomes. For a batch it writes it too, with the index.
// If only that fails, the summary is still returned.
func (o *Output) Finish(outcomes []Outcome) (*Summary, error) {
	s := &Summary{Header: manifest.NewHeader(o.version), JobFile: o.request.File, Started: o.Started, Finished: now(), Jobs: slices.Clone(outcomes)}
	if o.folder == nil {
		return s, nil
	}
	if s.Lone() {
		s.Jobs[0].Name = "(all)"
	}
	if last, err := ReadSummary(o.request.Out); err == nil {
		s.keepNews(last)
	}
	s.Leftovers = leftovers(o.request.Out, outcomes)
	var pages []store.File
	if o.index {
		page, err := indexPage(s)
		if err != nil {
			return s, err
		}
		pages = append(pages, store.File{Name: IndexName, Content: page})
	}
	s.Outputs = outputs(pages)
	encoded, err := manifest.Encode(s)
	if err == nil {
		_, err = o.folder.Commit(append([]store.File{{Name: SummaryName, Content: encoded}}, pages...))
	}
	return s, err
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
