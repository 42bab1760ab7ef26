package factor

import (
	"math/bits"
	"slices"

	"github.com/dopag/dopag/internal/coordinate"
)

// index numbers cells of one width in the order in which they were first added.
type index struct {
	width, size int
	cells       []coordinate.Level
	slots       []int32 // open addressing; a cell's number plus one
}

func newIndex(width, expected int) *index {
	return &index{
		width: width,
		cells: make([]coordinate.Level, 0, width*expected),
		slots: make([]int32, max(16, 2<<bits.Len(uint(expected)))),
	}
}

func (x *index) at(i int) []coordinate.Level { return x.cells[i*x.width:][:x.width:x.width] }

// slot returns the slot that holds cell, or the empty one where it belongs.
func (x *index) slot(cell []coordinate.Level) *int32 {
	var h uint64
	for _, l := range cell {
		h = (h + uint64(l) + 1) * 0x9e3779b97f4a7c15
	}
	mask := uint64(len(x.slots) - 1)
	for h >>= bits.LeadingZeros64(mask); ; h = (h + 1) & mask {
		if s := &x.slots[h]; *s == 0 || slices.Equal(x.at(int(*s-1)), cell) {
			return s
		}
	}
}

// find returns the number of cell, or -1.
func (x *index) find(cell []coordinate.Level) int32 { return *x.slot(cell) - 1 }

// add returns the number of cell, which it copies if it is new.
func (x *index) add(cell []coordinate.Level) int32 {
	s := x.slot(cell)
	if *s != 0 {
		return *s - 1
	}
	x.cells = append(x.cells, cell...)
	x.size++
	*s = int32(x.size)
	if 2*x.size > len(x.slots) {
		x.slots = make([]int32, 4*len(x.slots))
		for i := range x.size {
			*x.slot(x.at(i)) = int32(i + 1)
		}
	}
	return int32(x.size - 1)
}
