package batch

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dopag/dopag/pipelines/batch/internal/store"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
)

// Output is the folder of a run. No other batch can open it until it is closed or its process ends.
type Output struct {
	// Started is when the run began. Set it if that was before the folder was opened.
	Started time.Time

	request Request
	jobs    []config.Job
	version string
	index   bool
	folder  *store.Folder // nil for a lone job, which takes the folder itself
}

// Open checks the request, takes its folder, and marks what that holds as not yet this run's.
// It renames, in jobs, each job that had another sub-folder in the output or the baseline.
func (r *Runner) Open(q Request, jobs []config.Job) (*Output, error) {
	o, err := r.open(q, jobs)
	if err != nil {
		q.Abandon(err)
		return nil, err
	}
	if !lone(jobs) {
		q.place(jobs)
	}
	if o.marked() {
		markUnfinished.put(q.Out, "The run of "+moment(o.Started)+" has not finished: it is under way, or was cut short.")
	}
	return o, nil
}

func (r *Runner) open(q Request, jobs []config.Job) (*Output, error) {
	if err := q.check(jobs); err != nil {
		return nil, err
	}
	o := &Output{Started: now(), request: q, jobs: jobs, version: r.options.Version}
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
	return len(job.By) > 0 && job.Segment == nil || strings.ContainsAny(job.Data.Path, "*?[{") && !exists(job.Data.Path)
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
		for _, path := range job.Data.Sources() {
			if info, err := os.Stat(path); err == nil && info.IsDir() && within(q.Folder(job.Name), path) {
				return refuse(q.Out, "the output would land among the data in "+path+"; choose a folder outside it")
			}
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

// marked reports whether the folder is this run's to mark. That of a batch is not a lone job's.
func (o *Output) marked() bool {
	if o.folder != nil {
		return true
	}
	_, err := readSummary(o.request.Out)
	return err != nil
}

// Finish returns the summary of the outcomes. For a batch it writes it too, with the index.
// If only that fails, the summary is still returned. Folders whose results are not this run's get a mark.
func (o *Output) Finish(outcomes []Outcome) (*Summary, error) {
	q := o.request
	s := &Summary{Header: manifest.NewHeader(o.version), JobFile: q.File, Started: o.Started, Finished: now(), Jobs: slices.Clone(outcomes)}
	for _, job := range outcomes {
		switch {
		case !o.marked():
		case job.State == Failed:
			markFailure(q.Folder(job.Name), job.Error)
		default:
			unmark(q.Folder(job.Name))
		}
	}
	if o.folder == nil {
		return s, nil
	}
	s.Leftovers = leftovers(q.Out, outcomes)
	for _, name := range s.Leftovers {
		if s.Lone() {
			markFailure(q.Folder(name), outcomes[0].Error)
		} else {
			markLeftover.put(q.Folder(name), "The run of "+moment(o.Started)+" has no such job.")
		}
	}
	if s.Lone() {
		s.Jobs[0].Name = "(all)"
	}
	err := o.write(s)
	switch {
	case err != nil:
		markFailure(q.Out, err.Error())
	case s.Count(Failed) > 0:
		markFailed.put(q.Out, s.failures())
	default:
		unmark(q.Out)
	}
	return s, err
}

// write adds to s what is new since the last summary, and replaces that.
func (o *Output) write(s *Summary) error {
	last, err := readSummary(o.request.Out)
	if err == nil {
		// A repeated step that took its own summary for last night's would drop the news in it.
		if last.Started.Equal(s.Started) {
			*s = *last
			return nil
		}
		s.keepNews(last)
	}
	s.Gone = o.gone(s, last)
	var pages []store.File
	if o.index {
		page, err := indexPage(s)
		if err != nil {
			return err
		}
		pages = append(pages, store.File{Name: IndexName, Content: page})
	}
	s.Outputs = outputs(pages)
	encoded, err := manifest.Encode(s)
	if err == nil {
		_, err = o.folder.Commit(append([]store.File{{Name: SummaryName, Content: encoded}}, pages...))
	}
	return err
}

// gone returns the jobs of the baseline that s lacks. The folder's last summary may be nil.
func (o *Output) gone(s, last *Summary) []Vanished {
	dir, present, watching := o.request.Baseline, map[string]bool{}, false
	for _, job := range o.jobs {
		watching = watching || len(job.Gates.DriftWithin) > 0
		if dir == "" {
			present[job.Name] = true
		} else if name, ok := folderIn(dir, job); ok {
			present[name] = true
		}
	}
	if dir != "" {
		last, _ = readSummary(dir)
	}
	switch {
	case last == nil:
		return nil
	case dir == "" && s.Since.Equal(last.Since): // like the changes, they are told until there is other news
		return last.vanished(present, last.Gone, watching)
	}
	return last.vanished(present, nil, watching)
}
