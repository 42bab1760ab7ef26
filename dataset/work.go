package dataset

// Work is an amount of computing. It is reckoned from the sizes of tables and never from a clock,
// so it is the same on every machine. On a recent core, one is about a nanosecond.
type Work int64

// WorkUnit is the work of the smallest test of independence, and the unit of a search's budget.
const WorkUnit Work = 1000

// CountWork returns the work of counting the table of vars, and the most of its cells that can hold a row.
func (t *Table) CountWork(vars ...Var) (work Work, cells int64) {
	rows := int64(t.Distinct())
	cells = 1
	for _, v := range vars {
		if cells *= int64(len(t.labels[v])); cells > min(1<<16, 256+16*rows) {
			return Work(rows * int64(30+2*len(vars))), rows // by the hash set
		}
	}
	bitmaps, histogram := cells*(5+rows/500), rows*int64(3+len(vars))/10+cells
	return Work(min(bitmaps, histogram)), min(cells, rows)
}
