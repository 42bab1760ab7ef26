package dataset

import "github.com/dopag/dopag/internal/memory"

// What a row takes, in bytes. A code is held twice: in the rows, and for counting.
const (
	numberBytes, codeBytes = 8, 2 * 2
	// rowBytes is for two counts, and for sorting the rows.
	rowBytes = 2*8 + 16
)

// checkMemory stops the reading as soon as the rows so far could not be made into a table.
func (l *loader) checkMemory(rows int64, lags int) error {
	numbers := len(l.probabilities)
	for _, in := range l.variables {
		if in.measured.Load() {
			numbers++
		}
	}
	each := (numbers*numberBytes+len(l.variables)*codeBytes)*(1+lags) + rowBytes
	if numbers == 0 && l.weight == nil && l.unit == nil {
		each = len(l.variables)/2 + 1 // labels are packed, and equal rows are merged
	}
	return memory.Check(uint64(each)*uint64(rows), "the first %d rows, of %d columns, need", rows, len(l.variables))
}

// Bytes reckons the memory that the table holds.
func (t *Table) Bytes() uint64 {
	bytes := t.Distinct() * (8 + 2*t.Width())
	if f := t.rows; f != nil {
		bytes += 8*(len(f.Counts)+len(f.Weights)) + 4*(len(f.Units)+len(f.Times))
		for _, c := range f.Columns {
			bytes += 2*len(c.Codes) + numberBytes*(len(c.Numbers)+len(c.Probabilities))
		}
	}
	return uint64(bytes)
}
