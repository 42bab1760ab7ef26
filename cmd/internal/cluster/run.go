package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/config"
)

const (
	lookEvery = 250 * time.Millisecond // at the workspace
	// cancelWithin fits in the time that a command has after Ctrl-C.
	cancelWithin = 600 * time.Millisecond
)

// Run has the workers run an order, as [batch.Runner.Run] would. If ctx ends, the run is cancelled.
// If this process dies, the run goes on.
func (c *Cluster) Run(ctx context.Context, o Order, observer batch.Observer) (*batch.Summary, error) {
	run, err := c.start(ctx, o)
	if err != nil {
		return nil, err
	}
	if q, err := c.client.DescribeTaskQueue(ctx, c.queue, enums.TASK_QUEUE_TYPE_WORKFLOW); err == nil && len(q.GetPollers()) == 0 {
		c.log.Warn("no worker serves the task queue yet, so the run waits; start one with `dopag-cluster worker`", "task_queue", c.queue)
	}
	d := runID{Out: o.Request.Out, Run: run.GetRunID()}.workspace()
	f := &follower{workspace: d, observer: observer, told: map[string]bool{}}
	stop := every(lookEvery, f.look)
	err = c.await(ctx, run)
	if ctx.Err() != nil {
		c.cancel(ctx, run)
	}
	stop()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, explain(d, err)
	}
	summary, err := get[*batch.Summary](d, summaryFile)
	if err != nil {
		return nil, fmt.Errorf("the run has ended, but this machine does not see its files; mount %s as the workers do: %w", o.Request.Out, err)
	}
	f.finish(summary)
	_ = os.RemoveAll(string(d)) // or else the next run does
	return summary, nil
}

func (c *Cluster) start(ctx context.Context, o Order) (client.WorkflowRun, error) {
	id := workflowID(o.Request.Out)
	// A run that was just cancelled has the folder until its units have stopped.
	if last, err := c.client.DescribeWorkflow(ctx, id, ""); err == nil &&
		last.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING && last.RawResponse.GetWorkflowExtendedInfo().GetCancelRequested() {
		c.log.Info("waiting for the workers to stop the cancelled run on this folder")
		_ = c.await(ctx, c.client.GetWorkflow(ctx, id, last.WorkflowExecution.RunID))
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// Ctrl-C must not cut off the answer, or there would be a run that nobody cancels.
	run, err := c.client.ExecuteWorkflow(context.WithoutCancel(ctx),
		client.StartWorkflowOptions{ID: id, TaskQueue: c.queue, WorkflowExecutionErrorWhenAlreadyStarted: true}, runWorkflow, o)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return nil, fmt.Errorf("%s: another run is writing to this folder; wait for it, or stop it with `temporal workflow cancel -w %q`", o.Request.Out, id)
	}
	return run, err
}

// await outlasts a server that is down, as the run does.
func (c *Cluster) await(ctx context.Context, run client.WorkflowRun) error {
	for {
		err := run.Get(ctx, nil)
		_, unavailable := errors.AsType[*serviceerror.Unavailable](err)
		_, silent := errors.AsType[*serviceerror.DeadlineExceeded](err)
		if ctx.Err() != nil || !unavailable && !silent && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		c.log.Warn("Temporal does not answer; still waiting for the run", "error", err)
	}
}

func (c *Cluster) cancel(ctx context.Context, run client.WorkflowRun) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelWithin)
	defer stop()
	if err := c.client.CancelWorkflow(ctx, run.GetID(), run.GetRunID()); err != nil {
		c.log.Warn(fmt.Sprintf("the run may be going on; stop it with `temporal workflow cancel -w %q`", run.GetID()), "error", err)
	}
}

// explain turns the failure of a workflow into the error that a worker met.
func explain(d workspace, err error) error {
	fault, ok := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case temporal.IsCanceledError(err) || temporal.IsTerminatedError(err):
		return errors.New("the run was stopped through Temporal; the finished jobs are kept, so run it again to resume")
	case !ok:
		return err
	}
	message, unread := get[string](d, faultFile)
	if unread != nil {
		message = fault.Message()
	}
	if fault.Type() == misconfigured {
		return &config.Error{Message: message}
	}
	return errors.New(message)
}

// A follower tells an observer what appears in a workspace.
type follower struct {
	workspace workspace
	observer  batch.Observer
	jobList   *jobList
	told      map[string]bool // by job name
}

func (f *follower) look() {
	if f.jobList == nil {
		d, err := get[*jobList](f.workspace, jobListFile)
		if err != nil {
			return
		}
		f.jobList = d
		f.observer.Expect(len(d.Items))
		for _, it := range d.Items {
			if it.Current != nil {
				f.tell(*it.Current)
			}
		}
	}
	for _, job := range f.untold(outcomesDir) {
		if o, err := get[batch.Outcome](f.workspace, of(outcomesDir, job)); err == nil {
			f.tell(o)
		}
	}
	for _, job := range f.untold(progressDir) {
		if p, err := get[discovery.Progress](f.workspace, of(progressDir, job)); err == nil {
			f.observer.Progress(f.jobList.pending(job).Name, p)
		}
	}
}

// untold returns the jobs that have a file in dir, and whose outcome the observer lacks.
func (f *follower) untold(dir string) (jobs []int) {
	for _, name := range f.workspace.list(dir) {
		if job, err := strconv.Atoi(name); err == nil && job < len(f.jobList.Pending) && !f.told[f.jobList.pending(job).Name] {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (f *follower) tell(o batch.Outcome) {
	f.told[o.Name] = true
	f.observer.Done(o)
}

// finish tells what happened since the last look.
func (f *follower) finish(s *batch.Summary) {
	if f.jobList == nil {
		f.observer.Expect(len(s.Jobs))
	}
	// A summary renames a lone job that failed to expand.
	if len(f.told) == len(s.Jobs) {
		return
	}
	for _, o := range s.Jobs {
		if !f.told[o.Name] {
			f.tell(o)
		}
	}
}
