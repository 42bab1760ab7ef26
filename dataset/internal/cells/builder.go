package cells

import (
	"math"
	"slices"
)

// A Builder makes the Columns of a typed source, one block after another.
// Values come as raw bytes or as indexes into the source's own dictionary, and
// each is spelled once in a block.
type Builder struct {
	Column
	// Spell returns the text of a raw value.
	Spell func(raw []byte) string
	// Numeric says that the caller can give numbers, if they are asked for. It is set before Start.
	Numeric bool

	firstRow int64
	raw      Dictionary
	rawCodes []uint16
	null     int32   // the code plus one, or zero
	indexed  []int32 // likewise, by index
	used     []int32
}

// Start begins a block of rows, the first of which has the number firstRow.
func (b *Builder) Start(firstRow int64, rows int) {
	b.Entries, b.Codes = b.Entries[:0], slices.Grow(b.Codes[:0], rows)[:rows]
	b.firstRow, b.null, b.rawCodes = firstRow, 0, b.rawCodes[:0]
	b.raw.Reset()
	if b.Direct == nil {
		b.Direct = new(Direct)
	}
	if b.Numeric {
		b.Direct.Start(rows)
	}
	b.Direct.Position = func(row int) int64 { return firstRow + int64(row) }
	for _, index := range b.used {
		b.indexed[index] = 0
	}
	b.used = b.used[:0]
}

func (b *Builder) enter(row int, text string, null bool) uint16 {
	b.Entries = append(b.Entries, Entry{Text: text, First: b.firstRow + int64(row), Blank: text == "" && !null})
	return uint16(len(b.Entries) - 1)
}

// SetNumber sets a cell, if numbers were asked for. It reports false for one that must come through [Builder.SetRaw].
func (b *Builder) SetNumber(row int, x float64) bool {
	b.Direct.Numbers[row] = x + 0 // which makes 0 of -0, as its text does
	return b.Direct.Takes(x)
}

func (b *Builder) clearNumber(row int) {
	if b.Direct.Numbers != nil {
		b.Direct.Numbers[row] = math.NaN()
	}
}

// SetNull makes a cell null.
func (b *Builder) SetNull(row int) {
	b.clearNumber(row)
	if b.null == 0 {
		b.null = int32(b.enter(row, "", true)) + 1
	}
	b.Codes[row] = uint16(b.null - 1)
}

// SetRaw sets a cell to a value. A value longer than ShortText must not change during the block.
func (b *Builder) SetRaw(row int, raw []byte) {
	b.clearNumber(row)
	code, added := b.raw.Add(raw)
	if added {
		b.rawCodes = append(b.rawCodes, b.enter(row, b.Spell(raw), false))
	}
	b.Codes[row] = b.rawCodes[code]
}

// SetIndexed sets the cells from row onward to members of a dictionary, which
// must be the same throughout the block. The index after the last member is a null.
func (b *Builder) SetIndexed(row int, indexes []int32, members int, text func(index int) string) {
	if len(b.indexed) <= members {
		b.indexed = make([]int32, members+1)
	}
	known, codes := b.indexed[:members+1], b.Codes[row:][:len(indexes)]
	for i, index := range indexes {
		if uint(index) >= uint(len(known)) {
			panic("a value is not in its dictionary")
		}
		if known[index] == 0 {
			label := ""
			if int(index) < members {
				label = text(int(index))
			}
			known[index], b.used = int32(b.enter(row+i, label, int(index) == members))+1, append(b.used, index)
		}
		codes[i] = uint16(known[index] - 1)
	}
}
