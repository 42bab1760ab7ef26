package dataset

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/dopag/dopag/dataset/internal/kernel"
)

// merged returns the distinct rows in the order of their hashes. Rows of one hash count as
// equal: among ten million distinct rows, some two share one with a chance of 3 in a million.
func (f *Frame) merged() *Frame {
	if f.isCanonical() && f.Counts != nil {
		return f
	}
	g := *f
	g.Units = renumber(f.Units)
	merged := g.take(g.distinctRows())
	merged.canonical = merged.content()
	return merged
}

// merge is merged for a frame whose slices nothing else holds. Each column is written over
// one that is no longer needed, so that a large table is never in memory twice.
func (f *Frame) merge(ctx context.Context, workers int) error {
	rows, counts := f.distinctRows()
	numbers, codes := reordering[float64]{rows: rows}, reordering[Level]{rows: rows}
	f.Counts, f.Weights, f.Units, f.Times = counts, numbers.apply(f.Weights), gather(f.Units, rows), gather(f.Times, rows)
	err := forEach(ctx, len(f.Columns), workers, func(j int) {
		c := &f.Columns[j]
		c.Codes, c.Numbers, c.Probabilities = codes.apply(c.Codes), numbers.apply(c.Numbers), numbers.apply(c.Probabilities)
	})
	f.canonical = f.content()
	return err
}

// A content counts the names and slices that the order of a frame's rows depends on. Slices are never changed, so their addresses tell them.
type content map[contentPart]int

type contentPart struct {
	name            string
	numbers, logged *float64
	codes           *Level
	units, times    *int32
	rows            int
}

func (f *Frame) content() content {
	parts := content{{numbers: unsafe.SliceData(f.Weights), units: unsafe.SliceData(f.Units), times: unsafe.SliceData(f.Times), rows: f.Len()}: 1}
	for _, c := range f.Columns {
		part := contentPart{name: c.Name, numbers: unsafe.SliceData(c.Numbers), logged: unsafe.SliceData(c.Probabilities)}
		if c.Scale == Nominal {
			part.codes = unsafe.SliceData(c.Codes)
		}
		parts[part]++
	}
	return parts
}

func (f *Frame) isCanonical() bool { return f.canonical != nil && maps.Equal(f.canonical, f.content()) }

type reordering[T any] struct {
	rows   []int32
	mu     sync.Mutex
	spares [][]T
}

// apply is gather, and takes over values.
func (r *reordering[T]) apply(values []T) (picked []T) {
	if values == nil || 2*len(r.rows) < len(values) {
		return gather(values, r.rows)
	}
	r.mu.Lock()
	if last := len(r.spares) - 1; last >= 0 {
		picked, r.spares = r.spares[last], r.spares[:last]
	}
	r.mu.Unlock()
	picked = slices.Grow(picked[:0], len(r.rows))[:len(r.rows):len(r.rows)]
	for i, row := range r.rows {
		picked[i] = values[row]
	}
	r.mu.Lock()
	r.spares = append(r.spares, values)
	r.mu.Unlock()
	return picked
}

// distinctRows returns one position for each hash, in their order, with the sum of its counts.
func (f *Frame) distinctRows() (rows []int32, counts []int64) {
	order := f.hashes()
	sortKeyed(order)
	distinct := 0
	for i := range order {
		if i == 0 || order[i].key != order[i-1].key {
			distinct++
		}
	}
	rows, counts = make([]int32, 0, distinct), make([]int64, 0, distinct)
	for i, row := range order {
		if i == 0 || row.key != order[i-1].key {
			rows, counts = append(rows, int32(row.value)), append(counts, 0)
		}
		counts[len(counts)-1] += countOf(f.Counts, int(row.value))
	}
	return rows, counts
}

// hashes returns a hash of each row's content, with the row's position. It is a sum, so the columns have no order.
func (f *Frame) hashes() []keyed {
	const cached = 2048 // rows that take in one column after another
	all, salts := make([]keyed, f.Len()), make([]uint64, len(f.Columns))
	for j, c := range f.Columns {
		salts[j] = xxh3.HashString(c.Name)
	}
	for from := 0; from < len(all); from += cached {
		rows := all[from:min(from+cached, len(all))]
		addNumbers := func(salt uint64, numbers []float64) {
			for i, x := range numbers[min(from, len(numbers)):min(from+len(rows), len(numbers))] {
				if !math.IsNaN(x) {
					rows[i].key += kernel.Mix(salt + kernel.Mix(orderedBits(x)))
				}
			}
		}
		for j, c := range f.Columns {
			if c.Scale == Nominal {
				for i, code := range c.Codes[from:][:len(rows)] {
					rows[i].key += kernel.Mix(salts[j] + uint64(code))
				}
			}
			addNumbers(salts[j], c.Numbers)
			addNumbers(^salts[j], c.Probabilities)
		}
		addNumbers(0, f.Weights)
		for i := range rows {
			if rows[i].value = int64(from + i); f.Units != nil {
				rows[i].key += kernel.Mix(uint64(f.Units[from+i]))
			}
			if f.Times != nil {
				rows[i].key += kernel.Mix(^uint64(f.Times[from+i]))
			}
		}
	}
	return all
}

// renumber closes the gaps between the numbers of the units, and keeps their order.
func renumber(units []int32) []int32 {
	if len(units) == 0 {
		return units
	}
	ranks := make([]int32, slices.Max(units)+2)
	for _, unit := range units {
		ranks[unit+1] = 1
	}
	for i := range ranks[1:] {
		ranks[i+1] += ranks[i]
	}
	return gather(ranks, units)
}
