package dataset

import (
	"sync"

	"github.com/dopag/dopag/dataset/internal/kernel"
	"github.com/dopag/dopag/internal/portable"
)

// Counts lists the non-empty cells of a contingency table in lexicographic order.
type Counts struct {
	Vars  []Var
	Cells []Level // len(Vars) levels for each cell
	N     []int64 // the units in each cell
}

// Cell returns the levels of cell i, in the order of Vars.
func (c *Counts) Cell(i int) []Level { return c.Cells[i*len(c.Vars):][:len(c.Vars)] }

// counter is the working memory of one count.
type counter struct {
	kernel.Counter
	vars []int
}

var counters = sync.Pool{New: func() any { return new(counter) }}

func borrowCounter(vars []Var) *counter {
	c := counters.Get().(*counter)
	c.vars = c.vars[:0]
	for _, v := range vars {
		c.vars = append(c.vars, int(v))
	}
	return c
}

// Count returns the table of vars over the rows that are complete on them.
func (t *Table) Count(vars ...Var) Counts {
	var counts Counts
	t.CountInto(&counts, vars...)
	return counts
}

// CountInto is [Table.Count] into the memory of an earlier result.
func (t *Table) CountInto(counts *Counts, vars ...Var) {
	c := borrowCounter(vars)
	cells, n := c.Cells(t.frame, c.vars, recast[uint16](counts.Cells[:0]), counts.N[:0])
	counters.Put(c)
	counts.Vars, counts.Cells, counts.N = append(counts.Vars[:0], vars...), recast[Level](cells), n
}

// Entropy returns the joint entropy of vars in nats, over the rows that are
// complete on them. Its bits depend on the order of neither vars nor their levels.
func (t *Table) Entropy(vars ...Var) float64 {
	c := borrowCounter(vars)
	h := entropy(c.Counts(t.frame, c.vars))
	counters.Put(c)
	return h
}

// entropy returns -Σ p ln p, overwriting the counts.
func entropy(counts []int64) float64 {
	var sum entropySum
	filled := 0
	for _, n := range counts {
		counts[filled] = n
		filled += int(uint64(-n) >> 63) // 1 unless n is 0, with no branch to mispredict
		sum.total += n
	}
	// Large tables repeat their small counts, which then need one logarithm each.
	var repeats [64]int32
	for _, n := range counts[:filled] {
		if n < int64(len(repeats)) {
			repeats[n]++
		} else {
			sum.add(n, 1)
		}
	}
	for n, cells := range &repeats {
		if cells > 0 {
			sum.add(int64(n), int64(cells))
		}
	}
	return (float64(sum.coarse) + float64(float64(sum.fine)/fineUnit)) / coarseUnit
}

// entropySum keeps two fixed-point words, where addition is exact and so has no order.
type entropySum struct{ total, coarse, fine int64 }

const (
	coarseUnit = 1 << 57 // an entropy is below 2^6
	fineUnit   = 1 << 31 // and cells are fewer than 2^31
)

// add takes in some cells of n units each.
func (s *entropySum) add(n, cells int64) {
	p := float64(n) / float64(s.total)
	var log float64
	if p > 0.5 {
		log = portable.Log1p(-float64(s.total-n) / float64(s.total))
	} else {
		log = portable.Log(p)
	}
	term := float64(-p * log * coarseUnit)
	whole := int64(term)
	s.coarse += cells * whole
	s.fine += cells * int64((term-float64(whole))*fineUnit)
}
