package batch

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pipelines/plan"
)

// A task is a loaded job. It may release its workers early, while it waits for the disk.
type task struct {
	plan *plan.Plan
	run  func(workers int, release func())
}

// cellsPerWorker bounds the data in memory: a job takes a worker for every so many cells of its table.
const cellsPerWorker = 4 << 20

// schedule loads jobs one by one, so that neighbours share a table, and runs small ones side by side.
// Loading returns nil where nothing is left to do.
func schedule(ctx context.Context, workers, jobs int, load func(i int) *task) error {
	workers = parallel.Workers(workers)
	idle := semaphore.NewWeighted(int64(workers))
	var running errgroup.Group
	running.SetLimit(2 * workers)
	// A job needs one worker in order to load, so that a large table is not loaded beside another.
	for i := 0; i < jobs && idle.Acquire(ctx, 1) == nil; i++ {
		t := load(i)
		idle.Release(1)
		if t == nil {
			continue
		}
		cells := t.plan.Table.Distinct() * t.plan.Table.Width()
		share := min(workers, max(1, cells/cellsPerWorker, workers/(jobs-i)))
		if idle.Acquire(ctx, int64(share)) != nil {
			break
		}
		release := sync.OnceFunc(func() { idle.Release(int64(share)) })
		running.Go(func() error {
			defer release()
			t.run(share, release)
			return nil
		})
	}
	_ = running.Wait() // a task's failure is its outcome
	return ctx.Err()
}
