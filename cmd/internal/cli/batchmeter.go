package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pipelines/batch"
)

// lull is how long a batch must go without finishing a job before one job's phases are shown instead.
const lull = 2 * time.Second

// BatchMeter is the [batch.Observer] that shows progress and logs each job's outcome.
type BatchMeter struct {
	meter    *Meter
	unlogged bool // outcomes are only counted

	mu            sync.Mutex
	total, done   int
	computed      int       // of those done; skipped jobs say nothing of the time left
	began, latest time.Time // of the batch, and of its last outcome
	following     *string   // the job whose phases are shown
}

// BatchMeter starts a meter. Close it before printing results.
func (a *App) BatchMeter() *BatchMeter { return &BatchMeter{meter: a.Meter()} }

// Close stops the meter. It may be called again.
func (b *BatchMeter) Close() { b.meter.Close() }

// Expect says how many jobs there are.
func (b *BatchMeter) Expect(jobs int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total, b.began = jobs, time.Now()
}

// Progress records how far a job has come.
func (b *BatchMeter) Progress(job string, p discovery.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.following == nil && time.Since(b.latest) > lull {
		b.following = &job
		if job != "" {
			b.meter.Start(fmt.Sprintf("%d of %d jobs done, %s", b.done, b.total, job))
		}
	}
	if b.following != nil && *b.following == job {
		b.meter.Update(p)
	}
}

// Done records and logs the outcome of a job.
func (b *BatchMeter) Done(o batch.Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done, b.latest, b.following = b.done+1, time.Now(), nil
	if o.State != batch.Skipped {
		b.computed++
	}
	m := b.meter
	m.mu.Lock()
	m.label, m.began = fmt.Sprintf("%d of %d jobs done", b.done, b.total), b.began
	m.latest = discovery.Progress{Phase: "batch", Done: b.computed, Total: b.computed + b.total - b.done}
	m.mu.Unlock()
	if !b.unlogged {
		m.app.logOutcome(o)
	}
}

func (a *App) logOutcome(o batch.Outcome) {
	for _, path := range o.Kept {
		a.Log.Warn("an edited output file was replaced, and a copy kept", "copy", path)
	}
	job := o.Name // programs find its folder by this
	if !a.jsonLogs {
		job = printable(o.Title())
	}
	switch {
	case o.Name == "" && !a.jsonLogs: // its answers or its error follow at once
	case o.State == batch.Failed:
		a.Log.Error("job failed", "job", job, "error", o.Error)
	case len(o.FailedGates) > 0:
		a.Log.Warn("gate failed", "job", job, "gates", gates(o))
	case a.drawsBar():
	case o.State == batch.Skipped:
		a.Log.Info("job skipped", "job", job)
	default:
		a.Log.Info("job ran", "job", job, "rows", o.Rows, "seconds", o.Seconds)
	}
}
