package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/config"
)

// Worker computes units of work. Set its exported fields, then pass it to [Cluster.Work].
type Worker struct {
	Version string
	Roots   Roots
	Cores   int // 0 uses every core
	Units   int // how many run at once; 0 is one for each core
	Log     *slog.Logger

	running  atomic.Int32
	mu       sync.Mutex
	sessions map[runID]*session
}

const (
	pulse = 500 * time.Millisecond // between a unit's signs of life
	// heartbeatEvery is how often they reach the server, and so how soon a unit hears that it is cancelled.
	// It cannot be much shorter: the SDK gives a unit up if the server takes longer than this to answer.
	heartbeatEvery = 3 * time.Second
	// ShortestHeartbeat is the least [Pace.Heartbeat] that a healthy worker can keep.
	ShortestHeartbeat = heartbeatEvery + 2*time.Second
)

// Work serves the task queue until ctx ends. Units that are cut short go to other workers.
func (c *Cluster) Work(ctx context.Context, w *Worker) error {
	fatal := make(chan error, 1)
	served := worker.New(c.client, c.queue, worker.Options{
		MaxConcurrentActivityExecutionSize: w.units(),
		MaxHeartbeatThrottleInterval:       heartbeatEvery,
		DisableEagerActivities:             true,        // they would favour the worker that has the workflow
		DeadlockDetectionTimeout:           time.Minute, // a workflow may wait long for a core
		OnFatalError:                       func(err error) { fatal <- err },
	})
	registerWorkflows(served)
	w.register(served)
	if err := served.Start(); err != nil {
		return err
	}
	w.Log.Info("worker started", "task_queue", c.queue, "units", w.units(), "roots", w.Roots.String(), "version", w.Version)
	select {
	case err := <-fatal:
		return err
	case <-ctx.Done():
		served.Stop()
		return nil
	}
}

func registerWorkflows(r worker.WorkflowRegistry) {
	r.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: runWorkflow})
	r.RegisterWorkflowWithOptions(runShard, workflow.RegisterOptions{Name: shardWorkflow})
	r.RegisterWorkflowWithOptions(runNight, workflow.RegisterOptions{Name: nightWorkflow})
}

func (w *Worker) register(r worker.ActivityRegistry) {
	r.RegisterActivityWithOptions(w.survey, activity.RegisterOptions{Name: surveyActivity})
	r.RegisterActivityWithOptions(w.onJob((*task).start), activity.RegisterOptions{Name: startActivity})
	r.RegisterActivityWithOptions(w.onJob((*task).block), activity.RegisterOptions{Name: blockActivity})
	r.RegisterActivityWithOptions(w.onJob((*task).complete), activity.RegisterOptions{Name: completeActivity})
	r.RegisterActivityWithOptions(w.summarise, activity.RegisterOptions{Name: summariseActivity})
}

func (w *Worker) units() int {
	if w.Units > 0 {
		return w.Units
	}
	return parallel.Workers(w.Cores)
}

func (w *Worker) runner() *batch.Runner {
	return batch.NewRunner(batch.Options{Version: w.Version, Workers: w.Cores})
}

// attend is the frame of every activity. It checks the run's id, keeps the heart beating,
// and keeps the text of do's error, which may quote the data, from Temporal.
func (w *Worker) attend(ctx context.Context, t runID, do func() error) error {
	if t.Version != "" && t.Version != w.Version {
		return final(stopped, "the run is of version %s, and a worker on its task queue is of %s; give them all the same executable", t.Version, w.Version)
	}
	if !filepath.IsLocal(t.Run) {
		return final(stopped, "the run has no name")
	}
	for _, path := range []string{t.Out, string(t.workspace())} {
		if err := w.Roots.admit(path); err != nil {
			return final(misconfigured, "%v", err)
		}
	}
	stop := every(pulse, func() { activity.RecordHeartbeat(ctx) })
	defer stop()
	err := contained(do)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case temporal.IsApplicationError(err):
		return err
	case mayPass(ctx, err):
		pause := pauseAfter(activity.GetInfo(ctx).Attempt)
		w.Log.Warn("a unit will be tried again", "out", t.Out, "after", pause.String(), "error", err)
		return temporal.NewApplicationErrorWithOptions("a folder was locked, or the storage failed; see the worker's log", "Transient",
			temporal.ApplicationErrorOptions{NextRetryDelay: pause})
	}
	w.Log.Error("a run was stopped", "out", t.Out, "error", err)
	kind, where := stopped, filepath.Join(string(t.workspace()), faultFile)
	if _, ok := errors.AsType[*config.Error](err); ok {
		kind = misconfigured
	}
	if put(t.workspace(), faultFile, err.Error()) != nil {
		return final(kind, "a worker cannot write to %s; see its log, and check that every worker mounts the folder there", t.workspace())
	}
	return final(kind, "the reason is in %s", where)
}

// final returns an error that Temporal does not retry. Its text enters the history.
func final(kind, format string, args ...any) error {
	return temporal.NewNonRetryableApplicationError(fmt.Sprintf(format, args...), kind, nil)
}

// pauseAfter triples with each attempt, so that they outlast an outage of an hour.
// A unit whose worker died has nothing to wait for, and keeps Temporal's short pauses.
func pauseAfter(attempt int32) time.Duration {
	pause := 4 * time.Second
	for range attempt - 1 {
		pause *= 3
	}
	return pause
}

// mayPass reports whether to leave err to the next attempt.
func mayPass(ctx context.Context, err error) bool {
	failed, _ := errors.AsType[failedJob](err)
	return (failed.Transient() || batch.Transient(err)) && activity.GetInfo(ctx).Attempt < attempts
}

func contained(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in dopag itself, which deserves a report: %v", cause)
		}
	}()
	return do()
}

// every calls do after each pause, until stop is called. Stop waits for it.
func every(pause time.Duration, do func()) (stop func()) {
	stopping := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-stopping:
				return
			case <-time.After(pause):
				do()
			}
		}
	})
	return func() {
		close(stopping)
		ticking.Wait()
	}
}
