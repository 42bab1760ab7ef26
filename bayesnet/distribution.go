package bayesnet

import (
	"iter"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// Distribution gives a probability to each combination of some nodes' levels.
type Distribution struct {
	Nodes []pag.Node // in node order
	Sizes []int      // the number of levels of each
	P     []float64  // the last node changes fastest
}

// At returns the probability of the given levels, one for each of Nodes.
func (d Distribution) At(levels ...dataset.Level) float64 { return d.P[cellIndex(d.Sizes, levels)] }

// All yields each combination of levels with its probability, in the order of P.
func (d Distribution) All() iter.Seq2[[]dataset.Level, float64] {
	return func(yield func([]dataset.Level, float64) bool) {
		for i, levels := range Cells(d.Sizes) {
			if !yield(slices.Clone(levels), d.P[i]) {
				return
			}
		}
	}
}

// Cells numbers the combinations of levels of variables with the given sizes,
// the last changing fastest. It reuses the slice that it yields.
func Cells(sizes []int) iter.Seq2[int, []dataset.Level] {
	return func(yield func(int, []dataset.Level) bool) {
		levels := make([]dataset.Level, len(sizes))
		for i := range cellCount(sizes) {
			if !yield(i, levels) {
				return
			}
			for axis := len(sizes) - 1; axis >= 0; axis-- {
				if levels[axis]++; int(levels[axis]) < sizes[axis] {
					break
				}
				levels[axis] = 0
			}
		}
	}
}

// cellCount is the product of sizes, or math.MaxInt32 if that is less.
func cellCount(sizes []int) int {
	count := int64(1)
	for _, size := range sizes {
		count = min(count*int64(size), math.MaxInt32)
	}
	return int(count)
}

func cellIndex(sizes []int, levels []dataset.Level) int {
	index := 0
	for axis, size := range sizes {
		index = index*size + int(levels[axis])
	}
	return index
}
