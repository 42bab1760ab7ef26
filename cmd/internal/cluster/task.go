package cluster

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/plan"
)

// A task is a unit in a worker's hands, with its job loaded.
type task struct {
	unit
	*session
	worker    *Worker
	workspace workspace
	prepared  *batch.Prepared
	loading   time.Duration
	cores     int
	progress  atomic.Pointer[discovery.Progress] // not yet in the workspace
}

// failedJob is an outcome on its way to the workspace.
type failedJob struct{ batch.Outcome }

func (f failedJob) Error() string { return f.Outcome.Error }

// onJob makes an activity of a step. A fault of the job's config or data is its outcome, so Temporal sees nothing to retry.
func (w *Worker) onJob(step func(*task, context.Context) (split, error)) func(context.Context, unit) (split, error) {
	return func(ctx context.Context, u unit) (left split, err error) {
		running := int(w.running.Add(1))
		defer w.running.Add(-1)
		err = w.attend(ctx, u.Run, func() error {
			s, leave, err := w.join(u.Run)
			if err != nil {
				return err
			}
			defer leave()
			t := &task{unit: u, session: s, worker: w, workspace: u.Run.workspace(), cores: max(1, parallel.Workers(w.Cores)/running)}
			if over, err := t.over(ctx); over || err != nil {
				return err
			}
			defer every(pulse, t.post)()
			err = contained(func() (err error) {
				began := time.Now()
				if t.prepared, err = s.prepare(ctx, s.pending(u.Job)); err == nil {
					t.loading = time.Since(began)
					left, err = step(t, ctx)
				}
				return err
			})
			if err == nil || ctx.Err() != nil || mayPass(ctx, err) {
				return err
			}
			left = split{}
			if failed, ok := errors.AsType[failedJob](err); ok {
				return t.record(failed.Outcome)
			}
			return t.record(batch.Failure(s.Request, s.job(s.pending(u.Job)), err))
		})
		return left, err
	}
}

// over admits the job's files, and reports whether an earlier attempt has ended it.
func (t *task) over(ctx context.Context) (bool, error) {
	if t.workspace.has(of(outcomesDir, t.Job)) {
		return true, nil
	}
	q, it, roots := t.Request, t.pending(t.Job), t.worker.Roots
	folders := []string{q.Folder(it.Name)}
	if q.Baseline != "" {
		for _, name := range plan.FolderNames(t.job(it)) {
			folders = append(folders, filepath.Join(q.Baseline, name))
		}
	}
	if err := roots.admitTrees(folders...); err != nil {
		return false, err
	}
	if err := roots.admitInputs(ctx, t.job(it)); err != nil {
		return false, err
	}
	// The attempt may have died between storing the result and recording it.
	if m, err := manifest.Read(folders[0]); err == nil && m.Fingerprint == it.Fingerprint && !m.Finished.Equal(it.Computed) {
		q.Force = false
		if outcome, ok := t.runner.Current(ctx, q, t.job(it)); ok {
			outcome.State = batch.Ran
			return true, t.record(outcome)
		}
	}
	return false, nil
}

// blockTime stretches a block, within reason, to several times the loading that each further worker must repeat.
func (t *task) blockTime() time.Duration {
	const loads, mostStretch = 4, 20
	return t.Pace.Block * min(mostStretch, max(1, loads*t.loading/t.Pace.Block))
}

// start times a first round of half-samples. If the rest make several blocks it leaves them, and else it ends the job.
func (t *task) start(ctx context.Context) (split, error) {
	total := t.prepared.Plan.HalfSamples
	if t.prepared.Plan.Graph != nil || total == 0 {
		return split{}, t.conclude(ctx)
	}
	rest := span{min(t.cores, total), total}
	first, err := t.replicate(ctx, span{0, rest.From})
	if err != nil {
		return split{}, err
	}
	worthwhile := int(t.blockTime() / max(1, first.Took))
	left := split{rest, max(1, worthwhile, (rest.To-rest.From+t.MaxBlocks-1)/t.MaxBlocks)}
	if len(left.blocks()) > 1 {
		return left, t.store(span{0, rest.From}, first)
	}
	second, err := t.replicate(ctx, rest)
	if err != nil {
		return split{}, err
	}
	return split{}, t.conclude(ctx, first, second)
}

func (t *task) block(ctx context.Context) (split, error) {
	if t.workspace.has(blockFile(t.Job, t.Block)) {
		return split{}, nil
	}
	b, err := t.replicate(ctx, t.Block)
	if err != nil {
		return split{}, err
	}
	return split{}, t.store(t.Block, b)
}

func (t *task) complete(ctx context.Context) (split, error) {
	var blocks []block
	for _, s := range append([]span{{0, t.Split.Rest.From}}, t.Split.blocks()...) {
		b, err := get[block](t.workspace, blockFile(t.Job, s))
		if err != nil {
			return split{}, err
		}
		blocks = append(blocks, b)
	}
	return split{}, t.conclude(ctx, blocks...)
}

func (t *task) replicate(ctx context.Context, s span) (block, error) {
	o := pipelines.Options{Workers: t.cores}
	// Blocks run side by side, so they report when they are stored.
	if t.Block == (span{}) {
		o.Progress = func(p discovery.Progress) { t.report(t.halfSamples(s.From + p.Done)) }
	}
	began := time.Now()
	replicates, err := pipelines.Replicates(ctx, t.prepared.Plan, s.From, s.To, o)
	return block{replicates, time.Since(began)}, err
}

func (t *task) halfSamples(done int) discovery.Progress {
	total := t.prepared.Plan.HalfSamples
	return discovery.Progress{Phase: pipelines.HalfSamples, Done: min(done, total), Total: total}
}

func (t *task) store(s span, b block) error {
	t.keep(t.prepared, t.worker.units())
	dir := of(blocksDir, t.Job)
	if err := t.workspace.mkdir(dir); err != nil {
		return err
	}
	if err := put(t.workspace, blockFile(t.Job, s), b); err != nil {
		return err
	}
	done := 0
	for _, name := range t.workspace.list(dir) {
		if _, err := fmt.Sscanf(name, spanFormat, &s.From, &s.To); err == nil {
			done += s.To - s.From
		}
	}
	t.report(t.halfSamples(done))
	t.post()
	return nil
}

// conclude analyses the job with the replicates of blocks, and stores its files.
func (t *task) conclude(ctx context.Context, blocks ...block) error {
	p, o := *t.prepared, pipelines.Options{Workers: t.cores, Progress: t.report}
	for _, b := range blocks {
		o.Replicates, p.Replicating = append(o.Replicates, b.Replicates...), p.Replicating+b.Took
	}
	outcome := t.runner.Complete(ctx, t.Request, &p, o)
	if outcome.State == batch.Failed {
		return failedJob{outcome}
	}
	return t.record(outcome)
}

// record ends the job, unless another attempt has: that one took the blocks away, which may be why this one failed.
func (t *task) record(o batch.Outcome) error {
	if t.workspace.has(of(outcomesDir, t.Job)) {
		return nil
	}
	if err := put(t.workspace, of(outcomesDir, t.Job), o); err != nil {
		return err
	}
	t.progress.Store(nil)
	t.workspace.discard(of(progressDir, t.Job))
	t.workspace.discard(of(blocksDir, t.Job))
	t.worker.Log.Info("job "+string(o.State), "folder", t.Request.Folder(o.Name))
	return nil
}

func (t *task) report(p discovery.Progress) { t.progress.Store(&p) }

func (t *task) post() {
	if p := t.progress.Swap(nil); p != nil {
		_ = put(t.workspace, of(progressDir, t.Job), p) // a bar that stands still is no reason to fail
	}
}
