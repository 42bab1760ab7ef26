package output

import (
	"bufio"
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/dopag/dopag/dataset/internal/cells"
)

type arrowEncoder struct {
	output  *bufio.Writer
	records interface {
		Write(arrow.Record) error
		Close() error
	}
	fields []Field
	schema *arrow.Schema
	labels []arrow.Array
	// A record whose columns are copied is written whole, so the other columns wait for its last block.
	copies  bool
	pending [][]arrow.Array
	rows    int64
}

// Arrow starts an IPC file or stream.
func Arrow(w io.Writer, stream bool, fields []Field, metadata arrow.Metadata) (_ Encoder, err error) {
	e := &arrowEncoder{output: bufio.NewWriterSize(w, 64<<10), fields: fields, pending: make([][]arrow.Array, len(fields))}
	if e.schema, err = schemaOf(fields, metadata); err != nil {
		return nil, err
	}
	for _, f := range fields {
		labels := array.NewStringBuilder(memory.DefaultAllocator)
		labels.AppendValues(f.Labels, nil)
		e.labels, e.copies = append(e.labels, labels.NewArray()), e.copies || f.Original != nil
	}
	if stream {
		e.records = ipc.NewWriter(e.output, ipc.WithSchema(e.schema))
	} else {
		e.records, err = ipc.NewFileWriter(&positioned{w: e.output}, ipc.WithSchema(e.schema))
	}
	return e, err
}

func (e *arrowEncoder) Encode(block cells.Block) error {
	columns := block.Columns
	for j, f := range e.fields {
		if f.Original == nil {
			values, err := f.array(e.schema.Field(j).Type, columns[0])
			if err != nil {
				return err
			}
			e.pending[j], columns = append(e.pending[j], values), columns[1:]
		}
	}
	if e.rows += int64(block.Rows); e.copies && e.rows < block.Record.NumRows() {
		return nil
	}
	arrays, rows := make([]arrow.Array, len(e.fields)), e.rows
	for j, f := range e.fields {
		var err error
		switch {
		case f.Original != nil:
			arrays[j] = block.Record.Column(block.Record.Schema().FieldIndices(f.Original.Name)[0])
		case len(e.pending[j]) == 1:
			arrays[j] = e.pending[j][0]
		default:
			if arrays[j], err = array.Concatenate(e.pending[j], memory.DefaultAllocator); err != nil {
				return err
			}
		}
		if t := e.schema.Field(j).Type; f.Original == nil && t.ID() == arrow.DICTIONARY {
			arrays[j] = array.NewDictionaryArray(t, arrays[j], e.labels[j])
		}
		e.pending[j] = nil
	}
	e.rows = 0
	var failure error // of the disk, perhaps, and no sign of damage
	damage := cells.Guard("Arrow", func() error {
		for j := range arrays {
			arrays[j] = withoutViews(arrays[j])
		}
		failure = e.records.Write(array.NewRecord(e.schema, arrays, rows))
		return nil
	})
	return errors.Join(damage, failure)
}

// array returns a column's values or, for a dictionary, their positions in it.
func (f Field) array(t arrow.DataType, column cells.Column) (arrow.Array, error) {
	contents, err := f.arrowBuffers(t, column)
	if err != nil {
		return nil, err
	}
	rows, valid := len(column.Codes), bitmap(column.Codes, func(code uint16) bool { return !column.Entries[code].Null() })
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid)}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		t = dictionary.IndexType
	}
	return array.MakeFromData(array.NewData(t, rows, buffers, nil, rows-bitutil.CountSetBits(valid, 0, rows), 0)), nil
}

// arrowBuffers returns the buffers that follow the one of nulls.
func (f Field) arrowBuffers(t arrow.DataType, column cells.Column) ([][]byte, error) {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		if t.IndexType.ID() == arrow.INT8 {
			return gather(column.Codes, func(code uint16) int8 { return int8(max(code, 1) - 1) }), nil
		}
		return gather(column.Codes, func(code uint16) int32 { return int32(max(code, 1) - 1) }), nil
	case *arrow.LargeStringType:
		return textBuffers[int64](f, column)
	case arrow.BinaryDataType:
		return textBuffers[int32](f, column)
	case arrow.DecimalType:
		values, err := parse(f, column.Entries, parseDecimal)
		if err != nil {
			return nil, err
		}
		return gather(column.Codes, func(code uint16) decimal128.Num { return values[code] }), nil
	}
	fixed := t.(arrow.FixedWidthDataType)
	words, err := parse(f, column.Entries, wordReader(fixed))
	if err != nil {
		return nil, err
	}
	switch fixed.BitWidth() {
	case 1:
		return [][]byte{bitmap(column.Codes, func(code uint16) bool { return words[code] != 0 })}, nil
	case 8:
		return gather(column.Codes, func(code uint16) uint8 { return uint8(words[code]) }), nil
	case 16:
		return gather(column.Codes, func(code uint16) uint16 { return uint16(words[code]) }), nil
	case 32:
		return gather(column.Codes, func(code uint16) uint32 { return uint32(words[code]) }), nil
	}
	return gather(column.Codes, func(code uint16) uint64 { return words[code] }), nil
}

func textBuffers[Offset int32 | int64](f Field, column cells.Column) ([][]byte, error) {
	for _, entry := range column.Entries {
		if err := f.checkText(entry); err != nil {
			return nil, err
		}
	}
	var texts []byte
	offsets := make([]Offset, 1+len(column.Codes))
	for row, code := range column.Codes {
		texts = append(texts, column.Entries[code].Text...)
		offsets[row+1] = Offset(len(texts))
	}
	return [][]byte{arrow.GetBytes(offsets), texts}, nil
}

func gather[T arrow.FixedWidthType](codes []uint16, value func(code uint16) T) [][]byte {
	values := make([]T, len(codes))
	for row, code := range codes {
		values[row] = value(code)
	}
	return [][]byte{arrow.GetBytes(values)}
}

func bitmap(codes []uint16, set func(code uint16) bool) []byte {
	bits := make([]byte, (len(codes)+7)/8)
	for row, code := range codes {
		if set(code) {
			bitutil.SetBit(bits, row)
		}
	}
	return bits
}

func (e *arrowEncoder) Close() error { return errors.Join(e.records.Close(), e.output.Flush()) }

// positioned lets the Arrow library write a file to a pipe: it seeks only to learn its position.
type positioned struct {
	w       io.Writer
	written int64
}

func (p *positioned) Write(content []byte) (int, error) {
	n, err := p.w.Write(content)
	p.written += int64(n)
	return n, err
}

func (p *positioned) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return p.written, nil
}
