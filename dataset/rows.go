package dataset

import (
	"math"

	"github.com/dopag/dopag/dataset/internal/kernel"
)

// Rows returns the table's rows as it holds them: in any order, not merged, and perhaps with nil Counts.
// Unlike [Table.Frame] it copies nothing, so it suits sums that are exact and thus have no order.
func (t *Table) Rows() *Frame {
	if t.rows != nil {
		return t.rows.over(t.allVars())
	}
	f := &Frame{Counts: t.Weights()}
	for v := range Var(t.Width()) {
		f.Columns = append(f.Columns, FrameColumn{Column: Column{t.names[v], t.labels[v], t.Codes(v)}, Var: v})
	}
	return f
}

// Shuffled returns the positions of [Table.Rows] in an order that is as good as random. Only the rows'
// content fixes it, and neither their order nor the columns' names. Equal rows come together.
func (t *Table) Shuffled() []int32 {
	f := t.Rows()
	rows := make([]keyed, f.Len())
	for i := range rows {
		rows[i].value = int64(i)
	}
	add := func(salt uint64, numbers []float64) {
		for i, x := range numbers {
			if !math.IsNaN(x) {
				rows[i].key += kernel.Mix(salt + orderedBits(x))
			}
		}
	}
	for rank, v := range t.CanonicalOrder() {
		c, salt := &f.Columns[v], kernel.Mix(uint64(rank+1))
		if add(salt, c.Numbers); c.Numbers == nil {
			for i, code := range c.Codes {
				rows[i].key += kernel.Mix(salt + uint64(code))
			}
		}
	}
	add(0, f.Weights)
	sortKeyed(rows)
	positions := make([]int32, len(rows))
	for i, row := range rows {
		positions[i] = int32(row.value)
	}
	return positions
}
