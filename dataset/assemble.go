package dataset

import (
	"context"
	"math/bits"
	"slices"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A codedColumn is an intake whose levels are settled.
type codedColumn struct {
	name   string
	labels []string
	pieces []codedPiece // one for each batch
}

type codedPiece struct {
	codes   cells.Packed
	meaning []Level
}

// mostUnpackedCells is the size up to which a table is unpacked whole. Beyond
// it, equal rows are merged first, so that memory follows the distinct rows.
const mostUnpackedCells = 1 << 24

func assemble(ctx context.Context, coded []codedColumn, batches []batch) (*Table, error) {
	rows := 0
	for _, b := range batches {
		rows += b.rows
	}
	if rows*len(coded) > mostUnpackedCells {
		return assembleDistinct(ctx, coded, batches)
	}
	columns := make([]Column, len(coded))
	for j, c := range coded {
		columns[j] = Column{c.name, c.labels, make([]Level, rows)}
		rest := columns[j].Codes
		for i, p := range c.pieces {
			cells.Unpack(rest[:batches[i].rows], p.codes, p.meaning)
			rest = rest[batches[i].rows:]
		}
	}
	var weights []int64
	for _, b := range batches {
		weights = append(weights, b.weights...)
	}
	return New(columns, weights)
}

// A keyField is the place of a column's level in the key of a row.
type keyField struct {
	word, shift int
	mask        uint64 // all ones stands for Missing
}

func layOutKey(coded []codedColumn) (fields []keyField, words int) {
	free := 0
	for _, c := range coded {
		largest := len(c.labels) - 1
		if slices.ContainsFunc(c.pieces, func(p codedPiece) bool { return slices.Contains(p.meaning, Missing) }) {
			largest++
		}
		width := max(1, bits.Len(uint(largest)))
		if width > free {
			words, free = words+1, 64
		}
		free -= width
		fields = append(fields, keyField{words - 1, free, 1<<width - 1})
	}
	return fields, words
}

func assembleDistinct(ctx context.Context, coded []codedColumn, batches []batch) (*Table, error) {
	fields, words := layOutKey(coded)
	set := rowSet{words: words, slots: make([]uint32, 1<<10)}
	var keys, placed []uint64
	for i, b := range batches {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		keys = append(keys[:0], make([]uint64, b.rows*words)...)
		for j, f := range fields {
			p := &coded[j].pieces[i]
			placed = placed[:0]
			for _, level := range p.meaning {
				placed = append(placed, uint64(level)&f.mask<<f.shift)
			}
			cells.Overlay(keys[f.word:], words, b.rows, p.codes, placed)
			*p = codedPiece{}
		}
		set.add(keys, b.weights)
	}

	columns := make([]Column, len(coded))
	for j, f := range fields {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		codes, levels := make([]Level, len(set.weights)), len(coded[j].labels)
		for row := range codes {
			if codes[row] = Level(set.keys[row*words+f.word] >> f.shift & f.mask); int(codes[row]) >= levels {
				codes[row] = Missing
			}
		}
		columns[j] = Column{coded[j].name, coded[j].labels, codes}
	}
	return New(columns, set.weights)
}

// A rowSet is a hash table from the keys of rows to their weights.
type rowSet struct {
	words   int
	keys    []uint64
	weights []int64
	slots   []uint32 // a row's index plus one, or zero
}

// add adds rows. Nil weights are all 1.
func (s *rowSet) add(keys []uint64, weights []int64) {
	for row := range len(keys) / s.words {
		key := keys[row*s.words:][:s.words]
		slot := s.find(key)
		if *slot == 0 {
			s.keys, s.weights = append(s.keys, key...), append(s.weights, 0)
			*slot = uint32(len(s.weights))
		}
		if weights == nil {
			s.weights[*slot-1]++
		} else {
			s.weights[*slot-1] += weights[row]
		}
		if 2*len(s.weights) > len(s.slots) {
			s.slots = make([]uint32, 4*len(s.slots))
			for i := range s.weights {
				*s.find(s.key(i)) = uint32(i + 1)
			}
		}
	}
}

func (s *rowSet) key(i int) []uint64 { return s.keys[i*s.words:][:s.words] }

func (s *rowSet) find(key []uint64) *uint32 {
	var hash uint64
	for _, word := range key {
		high, low := bits.Mul64(hash^word^0xa0761d6478bd642f, 0xe7037ed1a0b428db)
		hash = high ^ low
	}
	for i := int(hash >> 1); ; i++ {
		if slot := &s.slots[i&(len(s.slots)-1)]; *slot == 0 || slices.Equal(s.key(int(*slot-1)), key) {
			return slot
		}
	}
}
