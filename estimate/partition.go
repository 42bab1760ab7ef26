package estimate

import (
	"encoding/binary"
	"math"

	"github.com/dopag/dopag/dataset"
)

// partition divides rows into parts. The parts are numbered by their first rows, so the
// numbers do not depend on the order in which columns divided them.
type partition struct {
	of    []int32 // the part of each row
	first []int32 // the first row of each part
}

// onePart puts n rows in one part.
func onePart(n int) partition { return partition{make([]int32, n), make([]int32, min(n, 1))} }

func (p partition) size() int { return len(p.first) }

// refine divides each part by a key, which lies below keys if that is known and not 0.
func (p partition) refine(keys int, key func(row int) uint64) partition {
	q := partition{of: make([]int32, len(p.of))}
	place := func(row int, slot int32) int32 { // slots count from 1
		if slot == 0 {
			q.first = append(q.first, int32(row))
			slot = int32(len(q.first))
		}
		q.of[row] = slot - 1
		return slot
	}
	if cells := keys * p.size(); 0 < cells && cells <= 8*len(p.of) {
		slots := make([]int32, cells)
		for row, part := range p.of {
			cell := int(part)*keys + int(key(row))
			slots[cell] = place(row, slots[cell])
		}
		return q
	}
	slots := map[[2]uint64]int32{}
	for row, part := range p.of {
		cell := [2]uint64{uint64(part), key(row)}
		slots[cell] = place(row, slots[cell])
	}
	return q
}

// byLevel divides the rows, which are the given rows of a column, by its levels. Missing is one more.
func (p partition) byLevel(c *dataset.FrameColumn, index []int32) partition {
	return p.refine(len(c.Labels)+1, func(row int) uint64 { return uint64(min(int(c.Codes[index[row]]), len(c.Labels))) })
}

func (p partition) byNumber(c *dataset.FrameColumn, index []int32) partition {
	return p.refine(0, func(row int) uint64 { return math.Float64bits(c.Numbers[index[row]]) })
}

// sums adds up a number of each row within each part.
func (p partition) sums(values []float64) []float64 {
	sums := make([]float64, p.size())
	sumInto(sums, values, p.of)
	return sums
}

// members returns the rows of each part, in ascending order.
func (p partition) members() [][]int32 {
	members, sizes := make([][]int32, p.size()), make([]int, p.size())
	for _, part := range p.of {
		sizes[part]++
	}
	for part, size := range sizes {
		members[part] = make([]int32, 0, size)
	}
	for row, part := range p.of {
		members[part] = append(members[part], int32(row))
	}
	return members
}

// combinations is a partition by the levels of some columns.
type combinations struct {
	partition
	levels [][]dataset.Level // of each part
	parts  map[string]int32
}

func newCombinations(columns []*dataset.FrameColumn, index []int32) *combinations {
	c := &combinations{partition: onePart(len(index)), parts: map[string]int32{}}
	for _, column := range columns {
		c.partition = c.byLevel(column, index)
	}
	for part, row := range c.first {
		levels := make([]dataset.Level, len(columns))
		for j, column := range columns {
			levels[j] = column.Codes[index[row]]
		}
		c.levels, c.parts[levelsKey(levels)] = append(c.levels, levels), int32(part)
	}
	return c
}

// find returns the part with some levels. Those that no row has get numbers from size on.
func (c *combinations) find(levels []dataset.Level) int32 {
	key := levelsKey(levels)
	if _, known := c.parts[key]; !known {
		c.parts[key], c.levels = int32(len(c.levels)), append(c.levels, levels)
	}
	return c.parts[key]
}

func levelsKey(levels []dataset.Level) string {
	var key []byte
	for _, l := range levels {
		key = binary.LittleEndian.AppendUint16(key, uint16(l))
	}
	return string(key)
}
