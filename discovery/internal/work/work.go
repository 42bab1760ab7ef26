// Package work shares a budget among parallel tasks, so that the budget is never exceeded and the point
// at which it runs out depends on neither the number of workers nor their scheduling.
package work

import (
	"context"
	"sync/atomic"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/parallel"
)

// Budget is the work that may still be done. It is not safe for concurrent use.
type Budget struct {
	Left    dataset.Work
	Workers int
	// Report, if set, is told how many tasks of a run have finished. It is called from every worker.
	Report func(done, total int)
}

// Allowance is the share of a budget that one attempt at a task may spend.
type Allowance struct {
	Worker    int
	left      dataset.Work
	exhausted bool
	_         [40]byte // a cache line each
}

// Spend takes the cost of a step from the allowance, and reports whether the step may be taken.
// Once it has refused, it always does.
func (a *Allowance) Spend(cost dataset.Work) bool {
	if a.exhausted = a.exhausted || cost > a.left; !a.exhausted {
		a.left -= cost
	}
	return !a.exhausted
}

// Left returns what may still be spent.
func (a *Allowance) Left() dataset.Work { return a.left }

// Exhausted reports whether a step was refused.
func (a *Allowance) Exhausted() bool { return a.exhausted }

// Spend takes a cost from the budget if that much is left.
func (b *Budget) Spend(cost dataset.Work) bool {
	if cost > b.Left {
		return false
	}
	b.Left -= cost
	return true
}

// Reserve sets aside some tenths of what is left, until release is called.
func (b *Budget) Reserve(tenths dataset.Work) (release func()) {
	reserved := b.Left / 10 * tenths
	b.Left -= reserved
	return func() { b.Left += reserved }
}

// Run gives each of n tasks an equal allowance. Those that exhaust it are called again with a larger one, from what
// the others left, the first tasks first. It returns those that never finished.
func (b *Budget) Run(ctx context.Context, n int, task func(a *Allowance, i int)) (unfinished []int, err error) {
	waiting := make([]int, n)
	for i := range waiting {
		waiting[i] = i
	}
	allowances := make([]Allowance, parallel.Workers(b.Workers))
	var done atomic.Int64
	for share := max(b.Left/dataset.Work(max(n, 1)), dataset.WorkUnit); err == nil && len(waiting) > 0 && share <= b.Left; {
		served := waiting[:min(dataset.Work(len(waiting)), b.Left/share)]
		exhausted := make([]bool, len(served))
		var spent atomic.Int64
		err = parallel.For(ctx, b.Workers, len(served), func(worker, i int) error {
			a := &allowances[worker]
			*a = Allowance{Worker: worker, left: share}
			task(a, served[i])
			spent.Add(int64(share - a.left))
			if exhausted[i] = a.exhausted; !a.exhausted && b.Report != nil {
				b.Report(int(done.Add(1)), n)
			}
			return nil
		})
		b.Left -= dataset.Work(spent.Load())
		for i, task := range served {
			if exhausted[i] {
				unfinished = append(unfinished, task)
			}
		}
		if waiting = waiting[len(served):]; len(waiting) == 0 && len(unfinished) > 0 {
			waiting, unfinished = unfinished, nil
			share = max(2*share, b.Left/dataset.Work(len(waiting)))
		}
	}
	return append(unfinished, waiting...), err
}
