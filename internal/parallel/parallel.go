// Package parallel spreads independent pieces of work over a number of workers.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Workers resolves a worker count, in which 0 stands for every core.
func Workers(asked int) int {
	if asked > 0 {
		return asked
	}
	return runtime.GOMAXPROCS(0)
}

// For calls do for each i below n, and tells it which worker it runs on. It
// stops early if ctx ends or a call fails. The error is that of the lowest i
// that fails, so it does not depend on scheduling. A panic is passed on to the
// caller, who could not recover from it in another goroutine.
func For(ctx context.Context, workers, n int, do func(worker, i int) error) error {
	type failure struct {
		i   int
		err error
	}
	failures := make([]failure, min(Workers(workers), n))
	var next atomic.Int64
	var panicked atomic.Pointer[string]
	var group errgroup.Group
	for worker := range failures {
		group.Go(func() error {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
					next.Store(int64(n))
				}
			}()
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := do(worker, i); err != nil {
					failures[worker] = failure{i, err}
					next.Store(int64(n))
				}
			}
			return ctx.Err()
		})
	}
	first := failure{n, group.Wait()}
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	for _, f := range failures {
		if f.err != nil && f.i < first.i {
			first = f
		}
	}
	return first.err
}
