package work_test

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery/internal/work"
)

func TestRunKeepsToItsBudgetOnAnyWorkers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		steps, total := make([]int, 1+rng.IntN(40)), 0
		for i := range steps {
			steps[i] = 1 << rng.IntN(8)
			total += steps[i]
		}
		granted := dataset.Work(rng.IntN(4*total)) * dataset.WorkUnit
		run := func(workers int) []int {
			budget, left := work.Budget{Left: granted, Workers: workers}, slices.Clone(steps)
			var taken atomic.Int64
			unfinished, err := budget.Run(t.Context(), len(steps), func(a *work.Allowance, i int) {
				for ; left[i] > 0 && a.Spend(dataset.WorkUnit); left[i]-- {
					taken.Add(1)
				}
			})
			if err != nil || budget.Left < 0 || granted-budget.Left != dataset.Work(taken.Load())*dataset.WorkUnit {
				t.Fatalf("%d steps leave %d of %d; error %v", taken.Load(), budget.Left, granted, err)
			}
			for i := range steps {
				if slices.Contains(unfinished, i) != (left[i] > 0) {
					t.Fatalf("task %d has %d steps left, and the unfinished are %v", i, left[i], unfinished)
				}
			}
			return unfinished
		}
		one, four := run(1), run(4)
		if !slices.Equal(one, four) || len(one) > 0 && granted >= dataset.Work(3*total)*dataset.WorkUnit {
			t.Fatalf("%d for the steps %v leaves %v on one worker and %v on four", granted, steps, one, four)
		}
	}
}
