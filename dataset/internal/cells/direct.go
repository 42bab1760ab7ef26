package cells

import (
	"math"
	"slices"
	"strconv"
)

// Direct lets a column of many distinct numbers bypass its dictionary. A source keeps one for
// each column from block to block, so that what the consumer asks on seeing a block holds for later ones.
type Direct struct {
	// Asked is set by the consumer once it has no use for the spelling of numbers.
	Asked bool
	// Mark is the decimal mark of numbers in text. If it is 0, only whole numbers are direct.
	Mark byte
	// Except has the numbers that mean something else to the consumer, as a marker does. They come as text.
	Except []float64
	// Numbers is nil, or has each row's number. Only the rows that have NaN here have a code.
	Numbers []float64
	// Position returns the line or row in the file of one of the block's rows.
	Position func(row int) int64
}

// Largest bounds the numbers that have a place in a mean. Sums of their fourth powers stay finite.
const Largest = 1e60

// Takes reports whether a number may come without its text.
func (d *Direct) Takes(x float64) bool {
	return math.Abs(x) <= Largest && !slices.Contains(d.Except, x)
}

// Start readies Numbers for a block, if they were asked for.
func (d *Direct) Start(rows int) {
	if d.Asked {
		d.Numbers = slices.Grow(d.Numbers[:0], rows)[:rows]
	}
}

// Parse returns the number in a cell such as -12.5, as [strconv.ParseFloat] would. It returns NaN
// for any other form, which the dictionary then takes: that includes 007, which may be a code.
func (d *Direct) Parse(cell []byte) float64 {
	sign, digits := 1.0, cell
	if len(cell) > 0 && cell[0] == '-' {
		sign, digits = -1, cell[1:]
	}
	var mantissa uint64
	whole := len(digits)
	for i, c := range digits {
		switch {
		case c-'0' <= 9:
			mantissa = 10*mantissa + uint64(c-'0')
		case c == d.Mark && c != 0 && whole == len(digits):
			whole = i
		default:
			return math.NaN()
		}
	}
	if whole == 0 || whole > 1 && digits[0] == '0' {
		return math.NaN()
	}
	if len(digits) < len(powersOfTen) {
		// Both operands are exact, so the quotient is correctly rounded (Clinger 1990).
		return sign * float64(int64(mantissa)) / powersOfTen[max(0, len(digits)-whole-1)]
	}
	if x, err := strconv.ParseFloat(string(cell), 64); err == nil {
		return x
	}
	return math.NaN()
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// Numbers returns the numbers that came directly, or nil.
func (c Column) Numbers() []float64 {
	if c.Direct == nil || c.Direct.Numbers == nil {
		return nil
	}
	return c.Direct.Numbers[:len(c.Codes)]
}

// Position returns where a row is in the file or, if the source cannot tell, where its text first is.
func (c Column) Position(row int) int64 {
	if c.Direct == nil {
		return c.Entries[c.Codes[row]].First
	}
	return c.Direct.Position(row)
}

// Take returns a block of some of the rows, with only the entries that they use.
func (b Block) Take(rows []int32) Block {
	taken := Block{Origin: b.Origin, Rows: len(rows), Columns: make([]Column, len(b.Columns))}
	for j, c := range b.Columns {
		to, numbers := &taken.Columns[j], c.Numbers()
		to.Codes = make([]uint16, len(rows))
		to.Direct = &Direct{Asked: numbers != nil, Position: func(i int) int64 { return c.Position(int(rows[i])) }}
		if to.Direct.Start(len(rows)); numbers != nil {
			to.Direct.Mark = c.Direct.Mark
		}
		known := make([]uint16, len(c.Entries)) // the new code plus one
		for i, row := range rows {
			if numbers != nil {
				if to.Direct.Numbers[i] = numbers[row]; !math.IsNaN(numbers[row]) {
					continue
				}
			}
			code := c.Codes[row]
			if known[code] == 0 {
				entry := c.Entries[code]
				entry.First = c.Position(int(row))
				to.Entries = append(to.Entries, entry)
				known[code] = uint16(len(to.Entries))
			}
			to.Codes[i] = known[code] - 1
		}
	}
	return taken
}
