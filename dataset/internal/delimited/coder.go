package delimited

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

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
	pace    cells.Pace
	fields  []field // one for each column of the file
	columns []int
	ends    bitmap // of the chunk's delimiters and newlines
	line    int64
	lines   []int64 // of the block's rows
}

type field struct {
	wanted     bool
	numbers    []float64 // those of Direct
	dictionary cells.Dictionary
	cells.Column
}

func newCoder(s syntax, width int, columns []int) *coder {
	c := &coder{syntax: s, fields: make([]field, width), columns: columns}
	for _, column := range columns {
		c.fields[column].wanted = true
		c.fields[column].Direct = &cells.Direct{Position: func(row int) int64 { return c.lines[row] }}
	}
	return c
}

// code emits the records of chunk, which holds the given lines.
func (c *coder) code(chunk []byte, firstLine int64, lines int, emit func(cells.Block) error) error {
	c.line, c.ends = firstLine, markEnds(c.ends, chunk, c.delimiter)
	block := cells.Block{Origin: origin, Columns: make([]cells.Column, len(c.columns))}
	for at := 0; at < len(chunk); {
		room := min(lines, len(chunk)/len(c.fields)+1, c.pace.Next())
		for _, column := range c.columns {
			f := &c.fields[column]
			f.dictionary.Reset()
			f.Entries, f.Codes = f.Entries[:0], slices.Grow(f.Codes[:0], room)[:room]
			f.Direct.Start(room)
			f.numbers = f.Direct.Numbers
		}
		c.lines = c.lines[:0]
		for block.Rows = 0; block.Rows < room && at < len(chunk); c.line++ {
			if end := c.blankEnd(chunk, at); end >= 0 {
				at = end + 1
				continue
			}
			var err error
			c.lines = append(c.lines, c.line)
			if at, err = c.record(chunk, at, block.Rows); err != nil {
				return fmt.Errorf("line %d: %w", c.line, err)
			}
			block.Rows++
		}
		for i, column := range c.columns {
			f := &c.fields[column]
			block.Columns[i] = cells.Column{Entries: f.Entries, Codes: f.Codes[:block.Rows], Direct: f.Direct}
		}
		if block.Rows > 0 {
			if err := emit(block); err != nil {
				return err
			}
		}
	}
	return nil
}

// record codes the record at chunk[at] and returns the start of the next.
func (c *coder) record(chunk []byte, at, row int) (int, error) {
	padded, ends, fields, start := chunk[:len(chunk)+slack], c.ends, c.fields, at
	for i := range fields {
		f, length, code := &fields[i], ends.distance(at), -1
		switch {
		case f.numbers != nil && f.number(padded[at:at+length%reach], row):
			code = 0
		case length >= reach:
		case !f.wanted:
			if padded[at] > '"' { // neither quoted nor padded
				code = 0
			}
		case length <= cells.ShortText:
			code = f.dictionary.FindShort((*[cells.ShortText]byte)(padded[at:]), length)
		default:
			code = f.dictionary.Find(padded[at : at+length])
		}
		end := at + length
		if code < 0 {
			var err error
			if end, err = c.cell(chunk, at, f, row); err != nil {
				return 0, err
			}
		} else if f.wanted {
			f.Codes[row] = uint16(code)
		}
		if at = end + 1; padded[end] == '\n' {
			if i+1 < len(fields) {
				return 0, fmt.Errorf("the header has %d cells but the row %.40q has %d; it is incomplete or a note, or the file is cut short",
					len(fields), bytes.TrimSpace(chunk[start:end]), i+1)
			}
			return at, nil
		}
	}
	return c.surplus(chunk, at)
}

// number reports whether a cell could be read without the dictionary.
func (f *field) number(cell []byte, row int) bool {
	if last := len(cell) - 1; last > 0 && cell[last] <= '"' {
		if cell[last] == '\r' {
			cell, last = cell[:last], last-1
		}
		if last > 1 && cell[0] == '"' && cell[last] == '"' {
			cell = cell[1:last]
		}
	}
	if len(cell) > 0 {
		if x := f.Direct.Parse(cell); f.Direct.Takes(x) {
			f.numbers[row] = x
			return true
		}
	}
	f.numbers[row] = math.NaN()
	return false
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
			raw := strings.TrimSuffix(string(cell), "\r")
			f.Entries = append(f.Entries, cells.Entry{Text: unquote(raw), First: c.line, Raw: raw})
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
		return 0, fmt.Errorf("the header has %d cells but this row has %d; put quotes around cells that contain %q, or set data.delimiter or data.skip_lines",
			len(c.fields), len(c.fields)+len(extra), c.delimiter)
	}
	c.line += countLines(chunk[at:next]) - 1
	return next, nil
}
