package kernel

import (
	"runtime"
	"sync"
)

// Below this many values, goroutines cost more than they save.
const parallelValues = 1 << 18

// Collapse returns the frame of the distinct rows, in lexicographic order, each
// with the sum of its weights. Nil weights are all 1. It keeps none of its arguments.
func Collapse(columns []Column, weights []int64, rows int) *Frame {
	workers := min(runtime.GOMAXPROCS(0), 1+rows*len(columns)/parallelValues)
	sets := make([]*rowSet, workers)
	share(workers, rows, func(worker, start, end int) {
		sets[worker] = new(rowSet)
		sets[worker].reset(columns, end-start)
		sets[worker].add(columns, weights, start, end)
	})
	all := sets[0]
	for _, s := range sets[1:] {
		for row, w := range s.weights {
			all.insert(s.key(int32(row)), w)
		}
	}

	order := all.sorted()
	sums := make([]int64, len(order))
	for i, row := range order {
		sums[i] = all.weights[row]
	}
	return newFrame(all.unpackRows(columns, order, workers), nil, sums)
}

// share divides n items among the workers and waits for them.
func share(workers, n int, work func(worker, start, end int)) {
	var wg sync.WaitGroup
	for w := 1; w < workers; w++ {
		wg.Go(func() { work(w, n*w/workers, n*(w+1)/workers) })
	}
	work(0, 0, n/workers)
	wg.Wait()
}

// Inspect reports whether some code is Missing, and the number of levels that the others need.
func Inspect(codes []uint16) (levels int, gaps bool) {
	largest, largestNext := extremes(codes)
	return int(largestNext), largest == Missing
}
