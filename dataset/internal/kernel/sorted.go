package kernel

import (
	"runtime"
	"slices"
)

// CollapseDistinct is [Collapse] for rows that nearly all differ, as those of many measurements do.
// It sorts them all and merges neighbours, in a quarter of the memory that a set of them would take.
func CollapseDistinct(columns []Column, weights []int64, rows int) *Frame {
	s := new(rowSet)
	s.reset(columns, 0)
	s.keys, s.order, s.spare = make([]uint64, rows*s.words), make([]int32, 0, rows), make([]int32, rows)
	workers := min(runtime.GOMAXPROCS(0), 1+rows*len(columns)/parallelValues)
	share(workers, rows, func(_, start, end int) { s.packRows(columns, start, end) })
	for row := range int32(rows) {
		if weights == nil || weights[row] > 0 {
			s.order = append(s.order, row)
		}
	}
	s.radixSort(s.order, 0)
	s.spare = nil
	distinct, sums := s.order[:0], make([]int64, 0, len(s.order))
	for _, row := range s.order {
		if len(distinct) == 0 || !slices.Equal(s.key(row), s.key(distinct[len(distinct)-1])) {
			distinct, sums = append(distinct, row), append(sums, 0)
		}
		if weights == nil {
			sums[len(sums)-1]++
		} else {
			sums[len(sums)-1] += weights[row]
		}
	}
	return newFrame(s.unpackRows(columns, distinct, workers), nil, sums)
}

// packRows gives the rows from start up to end their keys.
func (s *rowSet) packRows(columns []Column, start, end int) {
	block := make([]uint64, packBlock*s.words)
	for ; start < end; start += packBlock {
		n := min(packBlock, end-start)
		clear(block)
		for j, f := range s.fields {
			pack(block[f.word*packBlock:][:n], columns[j].Codes[start:start+n], f.levels, f.shift)
		}
		for w := range s.words {
			for i, word := range block[w*packBlock:][:n] {
				s.keys[(start+i)*s.words+w] = word
			}
		}
	}
}

// unpackRows returns the columns of some rows of the set.
func (s *rowSet) unpackRows(columns []Column, rows []int32, workers int) []Column {
	stored := slices.Clone(columns)
	for j := range stored {
		stored[j].Codes = make([]uint16, len(rows))
	}
	share(workers, len(rows), func(_, start, end int) {
		words := make([]uint64, packBlock)
		for ; start < end; start += packBlock {
			block, loaded := rows[start:min(start+packBlock, end)], -1
			for j, f := range s.fields {
				if f.word != loaded {
					for i, row := range block {
						words[i] = s.keys[int(row)*s.words+f.word]
					}
					loaded = f.word
				}
				unpack(stored[j].Codes[start:][:len(block)], words[:len(block)], f)
			}
		}
	})
	return stored
}
