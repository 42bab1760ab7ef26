package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"syscall"
	"time"

	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

// survey lists a run's jobs, pins their inputs' hashes, and finds those that are current.
func (w *Worker) survey(ctx context.Context, t runID, o Order) (found surveyed, err error) {
	err = w.attend(ctx, t, func() error {
		d, err := get[*jobList](t.workspace(), jobListFile)
		if err != nil {
			if err := clearWorkspaces(t); err != nil {
				return err
			}
			if d, err = w.draft(ctx, o); err != nil {
				return err
			}
			if err := cmp.Or(t.workspace().mkdir(workDir, outcomesDir, progressDir, blocksDir), put(t.workspace(), jobListFile, d)); err != nil {
				return err
			}
		}
		found = surveyed{d.Version, len(d.Pending)}
		return nil
	})
	return found, err
}

// clearWorkspaces creates the run's workspace, and removes those of the runs before it.
func clearWorkspaces(t runID) error {
	switch err := os.MkdirAll(string(t.workspace()), 0o777); {
	case errors.Is(err, syscall.ENOTDIR):
		return final(misconfigured, "%s: the output goes into a folder, and this is a file", t.Out)
	case err != nil:
		return err
	}
	all := workspace(workspaces(t.Out))
	for _, run := range all.list(".") {
		if run != t.Run {
			all.discard(run)
		}
	}
	return nil
}

func (w *Worker) draft(ctx context.Context, o Order) (*jobList, error) {
	q, runner := o.Request, w.runner()
	d := &jobList{Version: w.Version, Pace: o.Pace, Started: time.Now().UTC()}
	if err := w.Roots.admitTrees(q.File.Path, q.Out, q.Baseline); err != nil {
		return nil, err
	}
	// A schedule takes the job file as it is that night. Loading reports one that cannot be read.
	if q.File.SHA256 == "" {
		text, err := os.ReadFile(q.File.Path)
		if batch.Transient(err) {
			return nil, err
		}
		q.File.SHA256 = fmt.Sprintf("%x", sha256.Sum256(text))
	}
	var jobs []config.Job
	file, err := q.File.Load()
	if err == nil {
		jobs, err = w.expand(ctx, runner, file)
	}
	if err != nil {
		q.Abandon(err)
		return nil, err
	}
	output, err := runner.Open(q, jobs)
	if err != nil {
		return nil, err
	}
	output.Close()
	d.Request, d.Entries = q, file.Jobs
	entry := 0
	for _, job := range jobs {
		it := item{Entry: entry, Name: job.Name, Label: job.Label, Data: job.Data.Path, Segment: job.Segment}
		// Jobs come in the order of their entries.
		for !reflect.DeepEqual(d.job(it), job) {
			it.Entry++
		}
		entry, d.Items = it.Entry, append(d.Items, it)
	}
	err = parallel.For(ctx, w.Cores, len(jobs), func(_, i int) error {
		return d.Items[i].pin(ctx, runner, q, jobs[i])
	})
	for i, it := range d.Items {
		if it.Current == nil {
			d.Pending = append(d.Pending, i)
		}
	}
	return d, cmp.Or(err, ctx.Err())
}

// expand admits the files that a glob matches before any is read to find its segments.
func (w *Worker) expand(ctx context.Context, runner *batch.Runner, file *config.File) ([]config.Job, error) {
	for _, entry := range file.Jobs {
		if err := w.Roots.admitInputs(ctx, entry); err != nil {
			return nil, err
		}
	}
	matches, err := plan.MatchFiles(ctx, file)
	if err != nil {
		return nil, err
	}
	for _, job := range matches {
		if err := w.Roots.admitInputs(ctx, job); err != nil {
			return nil, err
		}
	}
	return runner.Expand(ctx, file)
}

func (it *item) pin(ctx context.Context, runner *batch.Runner, q batch.Request, job config.Job) (err error) {
	// Any other fault of an input is the job's own, and preparing it will say so.
	if it.Fingerprint, err = runner.Fingerprint(ctx, job); batch.Transient(err) {
		return err
	}
	if outcome, ok := runner.Current(ctx, q, job); ok {
		it.Current = &outcome
	} else if m, err := manifest.Read(q.Folder(job.Name)); err == nil {
		it.Computed = m.Finished
	}
	return nil
}

// summarise writes the summary, and clears the workspace of all else.
func (w *Worker) summarise(ctx context.Context, t runID) (sum tally, err error) {
	err = w.attend(ctx, t, func() error {
		summary, err := get[*batch.Summary](t.workspace(), summaryFile)
		if err != nil {
			if summary, err = w.finish(t); err == nil {
				err = put(t.workspace(), summaryFile, summary)
			}
			if err != nil {
				return err
			}
		}
		t.workspace().discard(workDir)
		sum = tally{Jobs: len(summary.Jobs), Failed: summary.Count(batch.Failed), Gated: len(summary.GoneFromGates())}
		for _, job := range summary.Jobs {
			if len(job.FailedGates) > 0 {
				sum.Gated++
			}
		}
		return nil
	})
	return sum, err
}

var errAbandoned = fmt.Errorf("no worker finished it in %d attempts; see their logs, and whether they ran out of memory", attempts)

func (w *Worker) finish(t runID) (*batch.Summary, error) {
	s, leave, err := w.join(t)
	if err != nil {
		return nil, err
	}
	defer leave()
	q := s.Request
	if err := w.Roots.admitTrees(q.Out, q.Baseline); err != nil {
		return nil, err
	}
	jobs, outcomes := make([]config.Job, len(s.Items)), make([]batch.Outcome, len(s.Items))
	for i, it := range s.Items {
		if jobs[i] = s.job(it); it.Current != nil {
			outcomes[i] = *it.Current
		}
	}
	for job, i := range s.Pending {
		if outcomes[i], err = get[batch.Outcome](t.workspace(), of(outcomesDir, job)); errors.Is(err, fs.ErrNotExist) {
			outcomes[i] = batch.Failure(q, jobs[i], errAbandoned)
		} else if err != nil {
			return nil, err
		}
	}
	output, err := s.runner.Open(q, jobs)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	output.Started = s.Started
	return output.Finish(outcomes)
}
