package kernel

// descent counts a table from bitmaps, one column deeper at each step.
//
// As in an AD-tree (Moore and Lee 1998), a column's commonest level is never
// intersected: its cells are those of the table without the column, less those
// of the other levels. What remains are intersections of rare levels, which
// soon come out empty and end their branch.
type descent struct {
	columns []*bitmaps
	masks   [][]uint64 // one for each depth, and one for the complete rows
	part    []int64

	// The chunk in hand.
	chunk, start, light int
	shifts              []uint64
}

// count adds the table of vars to out, which is zero.
func (d *descent) count(x *index, vars []int, out []int64) {
	x.once.Do(x.layOut)
	d.columns = d.columns[:0]
	for _, v := range vars {
		d.columns = append(d.columns, x.column(v))
	}
	for len(d.masks) <= len(vars) {
		d.masks = append(d.masks, aligned(chunkWords))
	}
	for d.chunk = range x.totals {
		if d.chunk == 0 {
			d.countChunk(x, out)
			continue
		}
		d.part = zeroed(d.part, len(out))
		d.countChunk(x, d.part)
		for i, n := range d.part {
			out[i] += n
		}
	}
	clear(d.columns)
}

func (d *descent) countChunk(x *index, out []int64) {
	d.start = d.chunk * chunkWords
	d.shifts, d.light = x.shifts[d.start:min(d.start+chunkWords, x.words)], x.lightFrom(d.start)
	var mask []uint64
	total := x.totals[d.chunk]
	for _, c := range d.columns {
		if c.present == nil {
			continue
		}
		if mask == nil {
			mask = x.all[d.start:]
		}
		complete := d.masks[len(d.columns)][:len(d.shifts)]
		mask, total = complete, intersect(complete, mask, c.present[d.start:], d.shifts, d.light)
	}
	d.descend(0, mask, total, out)
}

// descend fills out with the table of the columns from depth on, over the rows
// in mask, which weigh total. A nil mask holds every row.
func (d *descent) descend(depth int, mask []uint64, total int64, out []int64) {
	c := d.columns[depth]
	if depth == len(d.columns)-1 {
		for i := 0; i < len(c.others) && total > 0; i++ {
			l := &c.others[i]
			n := l.totals[d.chunk]
			if mask != nil {
				n = overlap(mask, l.bits[d.start:], d.shifts, d.light)
			}
			out[l.level] = n
			total -= n
		}
		out[c.common] = total
		return
	}

	size := int(uint32(len(out)) / uint32(c.levels))
	common := out[c.common*size:][:size]
	d.descend(depth+1, mask, total, common)
	for i := 0; i < len(c.others) && total > 0; i++ {
		l := &c.others[i]
		rows, n := l.bits[d.start:][:len(d.shifts)], l.totals[d.chunk]
		if mask != nil {
			both := d.masks[depth][:len(rows)]
			rows, n = both, intersect(both, mask, rows, d.shifts, d.light)
		}
		if n == 0 {
			continue
		}
		cells := out[l.level*size:][:size]
		d.descend(depth+1, rows, n, cells)
		for j, n := range cells {
			common[j] -= n
		}
		total -= n
	}
}
