package pipelines

import (
	"sync"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/internal/parallel"
)

// each runs n pieces of work on the workers, and reports on them.
func (a *analysis) each(phase discovery.Phase, workers, n int, do func(i int) error) error {
	var reporting sync.Mutex
	progress := discovery.Progress{Phase: phase, Total: n}
	if a.learned != nil {
		progress.Tests = a.learned.Tests
	}
	report := func(done int) {
		reporting.Lock()
		defer reporting.Unlock()
		if progress.Done += done; a.Progress != nil && n > 0 {
			a.Progress(progress)
		}
	}
	report(0)
	return parallel.For(a.ctx, workers, n, func(_, i int) error {
		defer report(1)
		return do(i)
	})
}
