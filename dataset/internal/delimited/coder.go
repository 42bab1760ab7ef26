package delimited

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/dopag/dopag/dataset/internal/cells"
)

var origin = &cells.Origin{Unit: "line"}

// A coder turns records into blocks.
//
// Its dictionaries hold cells as they stand in the file, with their quotes and
// padding. So whatever lies before the next delimiter or newline can be looked
// up unparsed: if it is found, it is a whole, valid cell that was parsed before.
type coder struct {
	syntax
	fields  []field // one for each column of the file
	columns []int
	line    int64
}

type field struct {
	wanted     bool
	dictionary cells.Dictionary
	cells.Column
}

func newCoder(s syntax, width int, columns []int) *coder {
	c := &coder{syntax: s, fields: make([]field, width), columns: columns}
	for _, column := range columns {
		c.fields[column].wanted = true
	}
	return c
}

// code emits the records of chunk, which holds the given lines.
func (c *coder) code(chunk []byte, firstLine int64, lines int, emit func(cells.Block) error) error {
	c.line = firstLine
	room := min(lines, len(chunk)/len(c.fields)+1, cells.BlockRows)
	block := cells.Block{Origin: origin, Columns: make([]cells.Column, len(c.columns))}
	for at := 0; at < len(chunk); {
		for _, column := range c.columns {
			f := &c.fields[column]
			f.dictionary.Reset()
			f.Entries, f.Codes = f.Entries[:0], slices.Grow(f.Codes[:0], room)[:room]
		}
		for block.Rows = 0; block.Rows < room && at < len(chunk); c.line++ {
			if end := c.blankEnd(chunk, at); end >= 0 {
				at = end + 1
				continue
			}
			var err error
			if at, err = c.record(chunk, at, block.Rows); err != nil {
				return fmt.Errorf("line %d: %w", c.line, err)
			}
			block.Rows++
		}
		for i, column := range c.columns {
			f := &c.fields[column]
			block.Columns[i] = cells.Column{Entries: f.Entries, Codes: f.Codes[:block.Rows]}
		}
		if block.Rows > 0 {
			if err := emit(block); err != nil {
				return err
			}
		}
	}
	return nil
}

const everyByte = 0x0101010101010101

// firstEnd sets the top bit of the first byte of word that is a delimiter or a
// newline. Higher bits are arbitrary.
func firstEnd(word, delimiters uint64) uint64 {
	d, n := word^delimiters, word^('\n'*everyByte)
	return ((d-everyByte)&^d | (n-everyByte)&^n) & (0x80 * everyByte)
}

// record codes the record at chunk[at] and returns the start of the next.
func (c *coder) record(chunk []byte, at, row int) (int, error) {
	padded, delimiters := chunk[:len(chunk)+slack], uint64(c.delimiter)*everyByte
	fields := c.fields
	for i := range fields {
		f := &fields[i]

		// Cut the key out of two words without a branch, since the lengths of
		// labels are as unpredictable as the data.
		window := (*[cells.ShortText]byte)(padded[at:])
		low, high := binary.LittleEndian.Uint64(window[:8]), binary.LittleEndian.Uint64(window[8:])
		lowEnd, highEnd := firstEnd(low, delimiters), firstEnd(high, delimiters)
		lowMask := (lowEnd&-lowEnd)>>7 - 1
		highMask := ((highEnd&-highEnd)>>7 - 1) & uint64(int64(lowMask)>>63)
		length := (bits.OnesCount64(lowMask) + bits.OnesCount64(highMask)) >> 3

		end, code := at+length, -1
		if f.wanted && length < cells.ShortText {
			code = f.dictionary.Find(cells.Key{Low: low & lowMask, High: high & highMask, Length: uint32(length)})
		}
		if code >= 0 {
			f.Codes[row] = uint16(code)
		} else if f.wanted || length == cells.ShortText || window[0] <= '"' {
			var err error
			if end, err = c.cell(chunk, at, f, row); err != nil {
				return 0, err
			}
		}
		at = end + 1
		if padded[end] == '\n' {
			if i+1 < len(fields) {
				return 0, c.errRagged(i + 1)
			}
			return at, nil
		}
	}
	return c.surplus(chunk, at)
}

// cell parses the cell at chunk[at] in full, and returns its end.
func (c *coder) cell(chunk []byte, at int, f *field, row int) (int, error) {
	end, err := c.cellEnd(chunk, at)
	if err != nil {
		return 0, err
	}
	cell := chunk[at:end]
	if f.wanted {
		code, added := f.dictionary.Add(cell)
		if added {
			f.Entries = append(f.Entries, cells.Entry{Text: unquote(cell), First: c.line})
		}
		f.Codes[row] = uint16(code)
	}
	if chunk[at] <= '"' {
		c.line += countLines(cell)
	}
	return end, nil
}

// surplus passes over cells beyond the header's, which must be empty.
func (c *coder) surplus(chunk []byte, at int) (int, error) {
	extra, next, err := c.split(chunk, at)
	if err != nil {
		return 0, err
	}
	if filled(extra) > 0 {
		return 0, c.errRagged(len(c.fields) + len(extra))
	}
	c.line += countLines(chunk[at:next]) - 1
	return next, nil
}

func (c *coder) errRagged(found int) error {
	remedy := "the row is incomplete, or the file is cut short"
	if found > len(c.fields) {
		remedy = fmt.Sprintf("put quotes around cells that contain %q, or set data.delimiter or data.skip_lines", c.delimiter)
	}
	return fmt.Errorf("the header has %d cells but this row has %d; %s", len(c.fields), found, remedy)
}
