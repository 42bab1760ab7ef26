package kernel

import "slices"

const (
	// A histogram's cell numbers are 16 bits wide, and one is kept for incomplete rows.
	maxDenseCells  = 1<<16 - 1
	histogramBlock = 2048
)

// Counter holds the working memory of counting, which it reuses. The zero value is ready.
type Counter struct {
	columns []Column
	dense   []int64
	numbers [histogramBlock]uint16
	cell    []uint16
	set     rowSet
	descent descent
}

// Cells appends to cells the levels of the non-empty cells of vars, in
// lexicographic order, and to n their counts. Rows that miss one of vars are left out.
func (c *Counter) Cells(f *Frame, vars []int, cells []uint16, n []int64) ([]uint16, []int64) {
	if !c.countDense(f, vars) {
		return c.sparseCells(f, vars, cells, n)
	}
	c.cell = zeroed(c.cell, len(vars))
	cell := c.cell
	for _, count := range c.dense {
		if count != 0 {
			cells, n = append(cells, cell...), append(n, count)
		}
		for j := len(cell) - 1; j >= 0; j-- {
			if cell[j]++; int(cell[j]) < f.stored[vars[j]].Levels {
				break
			}
			cell[j] = 0
		}
	}
	return cells, n
}

// Counts returns the counts that Cells would, in any order and with zeros among
// them. They are the caller's until the counter's next use.
func (c *Counter) Counts(f *Frame, vars []int) []int64 {
	if c.countDense(f, vars) {
		return c.dense
	}
	c.hash(f, vars)
	return c.set.weights
}

// countDense fills c.dense with every cell of vars, unless they are too many for the rows.
func (c *Counter) countDense(f *Frame, vars []int) bool {
	cells, limit := int64(1), int64(min(maxDenseCells, 256+16*len(f.weights)))
	for _, v := range vars {
		if cells *= int64(f.stored[v].Levels); cells > limit || cells == 0 {
			return false
		}
	}
	if x := f.indexFor(vars, int(cells)); x != nil {
		c.dense = zeroed(c.dense, int(cells))
		c.descent.count(x, vars, c.dense)
	} else {
		c.histogram(f, vars, int(cells))
	}
	return true
}

func (c *Counter) load(f *Frame, vars []int) {
	c.columns = c.columns[:0]
	for _, v := range vars {
		c.columns = append(c.columns, f.Column(v))
	}
}

func (c *Counter) histogram(f *Frame, vars []int, cells int) {
	c.load(f, vars)
	defer clear(c.columns)

	// Neighbouring rows often share a cell. Four tables keep their additions from waiting on each other.
	stride := 0
	if 16*cells < len(f.weights) {
		stride = cells + 1
	}
	c.dense = zeroed(c.dense, 3*stride+cells+1)
	for start := 0; start < len(f.weights); start += histogramBlock {
		numbers := c.numbers[:min(histogramBlock, len(f.weights)-start)]
		clear(numbers)
		for _, column := range c.columns {
			appendDigit(numbers, column.Codes[start:], uint16(column.Levels))
		}
		for _, column := range c.columns {
			if column.Gaps {
				divertMissing(numbers, column.Codes[start:], uint16(cells))
			}
		}
		scatter(c.dense, stride, numbers, f.weights[start:])
	}
	if stride > 0 {
		for i := range cells {
			c.dense[i] += c.dense[i+stride] + c.dense[i+2*stride] + c.dense[i+3*stride]
		}
	}
	c.dense = c.dense[:cells]
}

// hash collects the distinct rows of vars in c.set, and zeroes the weights of incomplete ones.
func (c *Counter) hash(f *Frame, vars []int) {
	c.load(f, vars)
	defer clear(c.columns)
	s := &c.set
	s.reset(c.columns, len(f.weights))
	s.add(c.columns, f.weights, 0, len(f.weights))
	for j, field := range s.fields {
		if c.columns[j].Gaps {
			for row := range s.weights {
				if field.code(s.keys[row*s.words+field.word]) == Missing {
					s.weights[row] = 0
				}
			}
		}
	}
}

func (c *Counter) sparseCells(f *Frame, vars []int, cells []uint16, n []int64) ([]uint16, []int64) {
	c.hash(f, vars)
	s := &c.set
	cells, n = slices.Grow(cells, len(s.weights)*len(vars)), slices.Grow(n, len(s.weights))
	for _, row := range s.sorted() {
		if s.weights[row] == 0 {
			continue
		}
		n = append(n, s.weights[row])
		key := s.key(row)
		for _, field := range s.fields {
			cells = append(cells, field.code(key[field.word]))
		}
	}
	return cells, n
}
