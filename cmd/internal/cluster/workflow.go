package cluster

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Temporal allows a workflow 2,000 pending activities, as many pending children, and 51,200 events.
// An activity takes at most 6 events and a child 9, so a shard stays near 10,000,
// and the run of [plan.MaxJobs] jobs near 18,000.
const (
	shardJobs   = 50
	shardBlocks = 1500
	openShards  = 40
)

const (
	attempts    = 8 // of a unit, so that one which kills its workers does not go round for ever
	longestUnit = 7 * 24 * time.Hour
)

func withActivities(ctx workflow.Context, p Pace) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestUnit, HeartbeatTimeout: p.Heartbeat,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: attempts},
		WaitForCancellation: true, // so that a folder is free once its workflow has closed
	})
}

func runBatch(ctx workflow.Context, o Order) (sum tally, err error) {
	ctx = withActivities(ctx, o.Pace)
	t := runID{o.Request.Out, workflow.GetInfo(ctx).WorkflowExecution.RunID, o.Version}
	var found surveyed
	if err := workflow.ExecuteActivity(ctx, surveyActivity, t, o).Get(ctx, &found); err != nil {
		return sum, err
	}
	t.Version = found.Version
	shards := span{0, found.Pending}.cut(shardJobs)
	err = each(ctx, len(shards), openShards, func(ctx workflow.Context, i int) error {
		ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WaitForCancellation: true})
		return workflow.ExecuteChildWorkflow(ctx, shardWorkflow, t, shards[i], o.Pace).Get(ctx, nil)
	})
	if err == nil {
		err = workflow.ExecuteActivity(ctx, summariseActivity, t).Get(ctx, &sum)
	}
	return sum, err
}

func runShard(ctx workflow.Context, t runID, jobs span, p Pace) error {
	n := jobs.To - jobs.From
	return each(withActivities(ctx, p), n, n, func(ctx workflow.Context, i int) error {
		err := runJob(ctx, t, jobs.From+i, shardBlocks/n)
		if fault, ok := errors.AsType[*temporal.ApplicationError](err); ok && fault.NonRetryable() {
			return err
		}
		// A job that used up its attempts stops no other. The summary finds that it has no outcome.
		return ctx.Err()
	})
}

func runJob(ctx workflow.Context, t runID, job, maxBlocks int) error {
	var left split
	err := workflow.ExecuteActivity(ctx, startActivity, unit{Run: t, Job: job, MaxBlocks: maxBlocks}).Get(ctx, &left)
	if err != nil || left == (split{}) {
		return err
	}
	blocks := left.blocks()
	err = each(ctx, len(blocks), len(blocks), func(ctx workflow.Context, i int) error {
		return workflow.ExecuteActivity(ctx, blockActivity, unit{Run: t, Job: job, Block: blocks[i]}).Get(ctx, nil)
	})
	if err != nil {
		return err
	}
	return workflow.ExecuteActivity(ctx, completeActivity, unit{Run: t, Job: job, Split: left}).Get(ctx, nil)
}

// each calls do for 0 to n-1, so many at once. The first error cancels the others, and is returned when they have ended.
func each(parent workflow.Context, n, atOnce int, do func(ctx workflow.Context, i int) error) (first error) {
	ctx, cancel := workflow.WithCancel(parent)
	lanes, next := workflow.NewWaitGroup(ctx), 0
	for range min(n, atOnce) {
		lanes.Go(ctx, func(ctx workflow.Context) {
			for next < n && ctx.Err() == nil {
				next++
				if err := do(ctx, next-1); err != nil && first == nil {
					first = err
					cancel()
				}
			}
		})
	}
	lanes.Wait(parent)
	if parent.Err() != nil {
		return parent.Err()
	}
	return first
}
