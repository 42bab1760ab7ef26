package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Writer streams coded rows to a file, in memory that does not grow with their number.
type Writer struct {
	columns []Column // Codes holds the rows not yet encoded
	output  *bufio.Writer
	encoder encoder
	batch   int
	err     error
}

type encoder interface {
	encode(columns []Column) error
	Close() error
}

var errWriterClosed = errors.New("the writer is closed")

// NewWriter starts a file with the names and labels of columns; it ignores their codes.
func NewWriter(w io.Writer, format Format, columns []Column) (*Writer, error) {
	if len(columns) == 0 {
		return nil, errors.New("there are no columns to write")
	}
	// Batches are of fixed size, so the bytes do not depend on how the rows arrive.
	const cellsPerBatch = 1 << 22
	writer := &Writer{output: bufio.NewWriterSize(w, 64<<10), batch: min(max(cellsPerBatch/len(columns), 1<<10), 1<<16)}
	for _, c := range columns {
		if label, ok := firstRepeat(c.Labels); ok {
			return nil, fmt.Errorf("column %q has the label %q twice", c.Name, label)
		}
		writer.columns = append(writer.columns, Column{Name: c.Name, Labels: slices.Clone(c.Labels)})
	}
	var err error
	switch format {
	case CSV:
		writer.encoder, err = newTextEncoder(writer.output, ',', columns)
	case TSV:
		writer.encoder, err = newTextEncoder(writer.output, '\t', columns)
	case Arrow, ArrowStream:
		writer.encoder, err = newArrowEncoder(writer.output, format, columns)
	case Parquet:
		writer.encoder, err = newParquetEncoder(writer.output, columns)
	default:
		err = fmt.Errorf("%q is not a format; choose csv, tsv, arrow, arrows or parquet", format)
	}
	if err != nil {
		return nil, err
	}
	return writer, nil
}

// Write adds rows, given as one slice of levels for each column. Missing becomes
// an empty cell or a null. It does not keep the slices.
func (w *Writer) Write(codes [][]Level) error {
	if len(codes) != len(w.columns) {
		return fmt.Errorf("got %d columns to write, but the file has %d", len(codes), len(w.columns))
	}
	for j, c := range w.columns {
		if len(codes[j]) != len(codes[0]) {
			return fmt.Errorf("column %q has %d rows, but the first has %d", c.Name, len(codes[j]), len(codes[0]))
		}
		for _, code := range codes[j] {
			if int(code) >= len(c.Labels) && code != Missing {
				return fmt.Errorf("column %q has the code %d, but only %d labels", c.Name, code, len(c.Labels))
			}
		}
	}
	for from := 0; from < len(codes[0]) && w.err == nil; {
		to := min(len(codes[0]), from+w.batch-len(w.columns[0].Codes))
		for j := range w.columns {
			w.columns[j].Codes = append(w.columns[j].Codes, codes[j][from:to]...)
		}
		if from = to; len(w.columns[0].Codes) == w.batch {
			w.flush()
		}
	}
	return w.err
}

func (w *Writer) flush() {
	w.err = w.encoder.encode(w.columns)
	for j := range w.columns {
		w.columns[j].Codes = w.columns[j].Codes[:0]
	}
}

// Close completes the file. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.err == nil && len(w.columns[0].Codes) > 0 {
		w.flush()
	}
	if w.err != nil {
		return w.err
	}
	w.err = errWriterClosed
	if err := w.encoder.Close(); err != nil {
		return err
	}
	return w.output.Flush()
}

type textEncoder struct {
	output *bufio.Writer
	cells  [][]string // by column: a missing cell, then each label, with the delimiter or newline after it
}

func newTextEncoder(output *bufio.Writer, delimiter byte, columns []Column) (encoder, error) {
	e := &textEncoder{output: output}
	for j, c := range columns {
		end := string(delimiter)
		if j == len(columns)-1 {
			end = "\n"
		}
		if _, err := output.WriteString(quoteCell(c.Name) + end); err != nil {
			return nil, err
		}
		cells := []string{end}
		for _, label := range c.Labels {
			cells = append(cells, quoteCell(label)+end)
		}
		e.cells = append(e.cells, cells)
	}
	return e, nil
}

// quoteCell also quotes the delimiters that are not in use, so that a reader can tell which is.
func quoteCell(text string) string {
	if strings.ContainsAny(text, ",;|\t\"\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func (e *textEncoder) encode(columns []Column) error {
	for row := range columns[0].Codes {
		line := e.output.AvailableBuffer()
		for j := range columns {
			line = append(line, e.cells[j][columns[j].Codes[row]+1]...) // Missing wraps to 0
		}
		if len(line) == len(columns) {
			line = slices.Insert(line, 0, '"', '"') // or it would pass for a blank line
		}
		if _, err := e.output.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (*textEncoder) Close() error { return nil }
