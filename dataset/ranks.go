package dataset

import (
	"iter"
	"math"
	"slices"
	"sort"
	"sync"
)

// A mass is a number with its rows.
type mass struct {
	value float64
	rows  int64
	below int64 // the rows of lesser numbers
}

func (m mass) end() int64 { return m.below + m.rows }

// A ranking finds the numbers of a column by their rank, without NaN. Cutting a column asks for only a few ranks, so
// the rows are dealt into buckets of equal width, and a bucket is sorted when it is needed. No answer depends on the buckets.
type ranking struct {
	numbers []float64
	counts  []int64 // nil counts are all 1
	rows    []int32 // bucket by bucket
	starts  []int32 // of each bucket in rows, and their end
	below   []int64 // the counts before each bucket, and their sum
	sorted  map[int][]mass
}

var rankings = sync.Pool{New: func() any { return &ranking{sorted: map[int][]mass{}} }}

// rank returns a ranking, which should be released.
func rank(numbers []float64, counts []int64) *ranking {
	const rowsInBucket, mostBuckets = 16, 1 << 12
	buckets := min(1+len(numbers)/rowsInBucket, mostBuckets)
	r := rankings.Get().(*ranking)
	r.numbers, r.counts, r.rows = numbers, counts, slices.Grow(r.rows[:0], len(numbers))[:len(numbers)]
	r.starts, r.below = append(r.starts[:0], make([]int32, buckets+2)...), append(r.below[:0], make([]int64, buckets+1)...)
	low, high := bulk(numbers)
	g := newGrid(low, high, buckets)
	next := r.starts[1:] // the start of each bucket moves on to its end, which starts the next
	for i, x := range numbers {
		if n := countOf(counts, i); n > 0 && !math.IsNaN(x) {
			b := g.step(x) + 1
			next[b]++
			r.below[b] += n
		}
	}
	for b := range buckets {
		next[b+1] += next[b]
		r.below[b+1] += r.below[b]
	}
	for i, x := range numbers {
		if countOf(counts, i) > 0 && !math.IsNaN(x) {
			b := g.step(x)
			r.rows[next[b]] = int32(i)
			next[b]++
		}
	}
	return r
}

// A grid divides a range into equal steps. A greater number never has an earlier step, and only speed depends on more than that.
type grid struct {
	low, scale float64
	last       int64
}

func newGrid(low, high float64, steps int) grid {
	g := grid{low, float64(steps) / (high - low), int64(steps - 1)}
	if !(g.scale > 0 && g.scale <= math.MaxFloat64) {
		g.low, g.scale = 0, 1
	}
	return g
}

func (g grid) step(x float64) int {
	at := (x - g.low) * g.scale
	if !(math.Abs(at) < 1<<62) { // which an integer cannot hold
		at = math.Copysign(1<<62, at)
	}
	return int(min(max(int64(at), 0), g.last))
}

// bulk returns a range that holds most of the numbers, judged by a few.
func bulk(numbers []float64) (low, high float64) {
	const wanted = 256
	sample := make([]float64, 0, wanted)
	for i := 0; i < len(numbers); i += len(numbers)/wanted + 1 {
		if math.Abs(numbers[i]) <= math.MaxFloat64 {
			sample = append(sample, numbers[i])
		}
	}
	if slices.Sort(sample); len(sample) == 0 {
		return 0, 1
	}
	trimmed := len(sample) / 128
	return sample[trimmed], sample[len(sample)-1-trimmed]
}

func (r *ranking) release() {
	r.numbers, r.counts = nil, nil
	clear(r.sorted)
	rankings.Put(r)
}

func (r *ranking) total() int64 { return r.below[len(r.below)-1] }

// at returns the number that has so many rows before it, which must be fewer than all.
func (r *ranking) at(rank int64) mass {
	b := sort.Search(len(r.below)-1, func(b int) bool { return r.below[b+1] > rank })
	if r.sorted[b] == nil {
		r.sorted[b] = r.sortBucket(b)
	}
	masses := r.sorted[b]
	return masses[sort.Search(len(masses), func(i int) bool { return masses[i].end() > rank })]
}

// all yields the distinct numbers in increasing order.
func (r *ranking) all() iter.Seq[mass] {
	return func(yield func(mass) bool) {
		for b := range len(r.below) - 1 {
			for _, m := range r.sortBucket(b) {
				if !yield(m) {
					return
				}
			}
		}
	}
}

func (r *ranking) sortBucket(b int) (masses []mass) {
	var items []keyed
	for _, row := range r.rows[r.starts[b]:r.starts[b+1]] {
		if key, last := orderedBits(r.numbers[row]), len(items)-1; last >= 0 && items[last].key == key { // as in a spike
			items[last].value += countOf(r.counts, int(row))
		} else {
			items = append(items, keyed{key, countOf(r.counts, int(row))})
		}
	}
	sortKeyed(items)
	below := r.below[b]
	for i, item := range items {
		if i == 0 || item.key != items[i-1].key {
			masses = append(masses, mass{value: fromOrderedBits(item.key), below: below})
		}
		masses[len(masses)-1].rows, below = masses[len(masses)-1].rows+item.value, below+item.value
	}
	return masses
}

// distinct counts the numbers, up to a limit.
func (r *ranking) distinct(most int) (n int) {
	for range r.all() {
		if n++; n == most {
			break
		}
	}
	return n
}

// whole reports whether no number has a fraction.
func (r *ranking) whole() bool {
	return !slices.ContainsFunc(r.numbers, func(x float64) bool { return x != math.Trunc(x) && !math.IsNaN(x) })
}

// span returns the least and the greatest number, or zeros if there is none.
func (r *ranking) span() (least, most float64) {
	if r.total() == 0 {
		return 0, 0
	}
	return r.at(0).value, r.at(r.total() - 1).value
}
