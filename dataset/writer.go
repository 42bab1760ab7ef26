package dataset

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/dataset/internal/output"
)

// A Writer streams coded rows to a file, in memory that does not grow with their number.
type Writer struct {
	fields  []output.Field
	pending cells.Block // the rows not yet encoded
	encoder output.Encoder
	batch   int
	err     error
}

var errWriterClosed = errors.New("the writer is closed")

// NewWriter starts a file with the names and labels of columns; it ignores their codes.
func NewWriter(w io.Writer, format Format, columns []Column) (*Writer, error) {
	if len(columns) == 0 {
		return nil, errors.New("there are no columns to write")
	}
	// Batches are of fixed size, so the bytes do not depend on how the rows arrive.
	const cellsPerBatch = 1 << 22
	writer := &Writer{batch: min(max(cellsPerBatch/len(columns), 1<<10), 1<<16)}
	for _, c := range columns {
		field, err := labelledField(c.Name, c.Labels)
		if err != nil {
			return nil, err
		}
		writer.fields = append(writer.fields, field)
		writer.pending.Columns = append(writer.pending.Columns, cells.Column{Entries: field.Entries()})
	}
	var err error
	if writer.encoder, err = (target{format: format}).newEncoder(w, writer.fields); err != nil {
		return nil, err
	}
	return writer, nil
}

func labelledField(name string, labels []string) (output.Field, error) {
	if label, ok := firstRepeat(labels); ok {
		return output.Field{}, fmt.Errorf("column %q has the label %q twice", name, label)
	}
	return output.Field{Name: name, Type: cells.Type{Kind: cells.Text, Stored: output.Categorical}, Labels: slices.Clone(labels)}, nil
}

// appendLevels adds codes to a column whose entries are those of field.
func appendLevels[Code ~uint16](column *cells.Column, field output.Field, codes []Code) error {
	for _, code := range codes {
		if int(code+1) > len(field.Labels) { // Missing wraps to 0
			return fmt.Errorf("column %q has the code %d, but only %d labels", field.Name, code, len(field.Labels))
		}
		column.Codes = append(column.Codes, uint16(code+1))
	}
	return nil
}

// Write adds rows, given as one slice of levels for each column. Missing becomes
// an empty cell or a null. It does not keep the slices.
func (w *Writer) Write(codes [][]Level) error {
	if len(codes) != len(w.fields) {
		return fmt.Errorf("got %d columns to write, but the file has %d", len(codes), len(w.fields))
	}
	for j, field := range w.fields {
		if len(codes[j]) != len(codes[0]) {
			return fmt.Errorf("column %q has %d rows, but the first has %d", field.Name, len(codes[j]), len(codes[0]))
		}
	}
	for from := 0; from < len(codes[0]) && w.err == nil; {
		to := min(len(codes[0]), from+w.batch-w.pending.Rows)
		for j, field := range w.fields {
			if w.err = appendLevels(&w.pending.Columns[j], field, codes[j][from:to]); w.err != nil {
				return w.err
			}
		}
		if w.pending.Rows, from = w.pending.Rows+to-from, to; w.pending.Rows == w.batch {
			w.flush()
		}
	}
	return w.err
}

func (w *Writer) flush() {
	w.err = w.encoder.Encode(w.pending)
	w.pending.Rows = 0
	for j := range w.pending.Columns {
		w.pending.Columns[j].Codes = w.pending.Columns[j].Codes[:0]
	}
}

// Close completes the file. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.err == nil && w.pending.Rows > 0 {
		w.flush()
	}
	if w.err != nil {
		return w.err
	}
	w.err = errWriterClosed
	return w.encoder.Close()
}
