package dataset

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/dataset/internal/output"
)

// A Stream reads a table once, in the order of its rows, in memory that does not grow with their number.
// Of its Options it heeds the layout of the file, Recode, OneHot, MissingMarkers and Decimal.
type Stream struct {
	source  opened
	options Options
	names   []string
	used    bool
}

// An Input is a column that a Stream hands over.
type Input struct {
	Name    string
	Numeric bool // whether to read its cells as numbers, or dates as days since 1970
}

// An Output is a column that [Stream.Extend] adds.
type Output struct {
	Name   string
	Labels []string // nil for a column of numbers
}

// A Batch is a run of rows. Its slices are valid only during the call that gets it.
type Batch struct {
	First   int64 // the number of rows before it
	Rows    int
	Columns []Cells // one for each input
	block   cells.Block
}

// Cells are one column of a batch: row i has Labels[Codes[i]] or Numbers[Codes[i]].
type Cells struct {
	Codes   []uint16
	Labels  []string  // "" is missing; a label may be listed twice
	Numbers []float64 // NaN is missing
	Dates   bool      // the numbers were written as dates
}

// OpenStream opens what [LoadAll] would load.
func OpenStream(ctx context.Context, paths []string, o Options) (*Stream, error) {
	source, err := openPaths(ctx, paths, o)
	return newStream(source, o, err)
}

// NewStream opens what [Read] would read.
func NewStream(ctx context.Context, r io.Reader, name string, o Options) (*Stream, error) {
	source, err := openStream(ctx, r, name, o)
	return newStream(source, o, err)
}

func newStream(source opened, o Options, err error) (*Stream, error) {
	if err != nil {
		return nil, err
	}
	if source.typed {
		o.Decimal = 0
	}
	return &Stream{source: source, options: o, names: cleanAll(source.Names())}, nil
}

// Close closes the files that OpenStream opened.
func (s *Stream) Close() error {
	if s.source.Closer == nil {
		return nil
	}
	return s.source.Close()
}

// Names lists the table's columns.
func (s *Stream) Names() []string { return slices.Clone(s.names) }

// Extend writes the table with the outputs as its last columns, in place of any of their names.
// For each batch, fill returns the cells of each output: codes into its labels, with [Missing]
// for none, or codes and numbers. The notices name the columns that cannot be copied, such as lists.
// After an error, what was written is not to be used.
func (s *Stream) Extend(ctx context.Context, w io.Writer, format Format, inputs []Input, outputs []Output, fill func(Batch) ([]Cells, error)) ([]Notice, error) {
	r, err := s.newReading(inputs)
	if err != nil {
		return nil, s.source.named(err)
	}
	fields, copied, notices := r.copyAllBut(outputs)
	block := cells.Block{Columns: make([]cells.Column, len(copied)+len(outputs))}
	for i, o := range outputs {
		field, err := labelledField(o.Name, o.Labels)
		if err != nil {
			return nil, err
		}
		if o.Labels == nil {
			field.Type.Kind = cells.Float64
		}
		fields, block.Columns[len(copied)+i].Entries = append(fields, field), field.Entries()
	}
	encoder, err := newEncoder(w, format, fields)
	if err != nil {
		return nil, err
	}
	if err := r.each(ctx, func(b Batch) error {
		added, err := fill(b)
		if err != nil {
			return err
		}
		if len(added) != len(outputs) || slices.ContainsFunc(added, func(c Cells) bool { return len(c.Codes) != b.Rows }) {
			return fmt.Errorf("a batch needs %d columns of %d rows", len(outputs), b.Rows)
		}
		for i, at := range copied {
			block.Columns[i] = b.block.Columns[at]
		}
		for i, c := range added {
			if err := c.spell(&block.Columns[len(copied)+i], fields[len(copied)+i]); err != nil {
				return err
			}
		}
		block.Rows = b.Rows
		return encoder.Encode(block)
	}); err != nil {
		return nil, err
	}
	return notices, encoder.Close()
}

func (c Cells) spell(column *cells.Column, field output.Field) error {
	if field.Type.Kind == cells.Text {
		column.Codes = column.Codes[:0]
		return appendLevels(column, field, c.Codes)
	}
	if code := slices.Max(c.Codes); int(code) >= len(c.Numbers) {
		return fmt.Errorf("column %q has the code %d, but only %d numbers", field.Name, code, len(c.Numbers))
	}
	column.Codes, column.Entries = c.Codes, column.Entries[:0]
	for _, number := range c.Numbers {
		column.Entries = append(column.Entries, cells.Entry{Text: cells.Float(number, 64)})
	}
	return nil
}
