package cli

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/dopag/dopag/discovery"
)

const (
	redrawEvery = 250 * time.Millisecond // so work that is over sooner shows nothing
	logEvery    = 10 * time.Second
)

// Meter shows long work: as a bar on a terminal, and as a log line now and then elsewhere.
// It is safe for concurrent use.
type Meter struct {
	app        *App
	stop, done chan struct{}
	bar        *progressbar.ProgressBar

	mu     sync.Mutex
	label  string
	latest discovery.Progress
	began  time.Time // of the latest phase and depth
}

// Meter starts a meter. Close it before printing results.
func (a *App) Meter() *Meter {
	every := cmp.Or(a.logEvery, logEvery)
	if a.drawsBar() {
		every = redrawEvery
	}
	m := &Meter{app: a, stop: make(chan struct{}), done: make(chan struct{})}
	m.Start("")
	go func() {
		defer close(m.done)
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				m.show()
			case <-m.stop:
				return
			}
		}
	}()
	return m
}

func (a *App) drawsBar() bool { return isTerminal(a.Err) && !a.jsonLogs && !a.quiet }

// Start announces a further piece of work, such as the next job of a batch.
func (m *Meter) Start(label string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.label, m.latest, m.began = label, discovery.Progress{Phase: "loading"}, time.Now()
}

// Update records how far the work has come. It is cheap.
func (m *Meter) Update(p discovery.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p.Phase != m.latest.Phase || p.Depth != m.latest.Depth || p.Done < m.latest.Done {
		m.began = time.Now()
	}
	m.latest = p
}

// Close stops the meter and wipes its bar. It may be called again.
func (m *Meter) Close() {
	select {
	case <-m.done:
		return
	case m.stop <- struct{}{}:
	}
	<-m.done
	if m.bar != nil {
		_ = m.bar.Clear() // a bar that cannot be drawn is no reason to fail
	}
}

func (m *Meter) show() {
	m.mu.Lock()
	text, p, elapsed := m.label, m.latest, time.Since(m.began)
	m.mu.Unlock()
	if text != "" {
		text += ": "
	}
	text += string(p.Phase)
	var left time.Duration
	if p.Done > 0 && p.Done < p.Total {
		left = (elapsed / time.Duration(p.Done) * time.Duration(p.Total-p.Done)).Round(time.Second)
	}
	if !m.app.drawsBar() {
		facts := []any{"depth", p.Depth, "tests", p.Tests, "done", p.Done, "total", p.Total}
		if left > 0 {
			facts = append(facts, "seconds_left", int(left.Seconds()))
		}
		m.app.Log.Info(text, facts...)
		return
	}
	if p.Depth > 0 {
		text += fmt.Sprintf(", depth %d", p.Depth)
	}
	if p.Tests > 0 {
		text += fmt.Sprintf(", %d tests", p.Tests)
	}
	if left > 0 {
		text += fmt.Sprintf(", %v left", left)
	}
	const steps = 100
	if m.bar == nil {
		m.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(m.app.Err), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	m.bar.Describe(text)
	// A full bar would count as finished, and not be drawn again for the next phase.
	_ = m.bar.Set(min(steps-1, steps*p.Done/max(1, p.Total)))
}
