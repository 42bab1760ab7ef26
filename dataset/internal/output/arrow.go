package output

import (
	"bufio"
	"errors"
	"io"
	"math"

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
}

// Arrow starts an IPC file or stream. A field with labels becomes a dictionary.
func Arrow(w io.Writer, stream bool, fields []Field) (Encoder, error) {
	if err := checkNames(fields); err != nil {
		return nil, err
	}
	e := &arrowEncoder{output: bufio.NewWriterSize(w, 64<<10), fields: fields}
	var described []arrow.Field
	for _, f := range fields {
		labels := array.NewStringBuilder(memory.DefaultAllocator)
		labels.AppendValues(f.Labels, nil)
		described, e.labels = append(described, arrow.Field{Name: f.Name, Type: f.arrowType(), Nullable: true}), append(e.labels, labels.NewArray())
	}
	e.schema = arrow.NewSchema(described, nil)
	var err error
	if stream {
		e.records = ipc.NewWriter(e.output, ipc.WithSchema(e.schema))
	} else {
		e.records, err = ipc.NewFileWriter(&positioned{w: e.output}, ipc.WithSchema(e.schema))
	}
	return e, err
}

func (f Field) arrowType() arrow.DataType {
	unit, zone := arrow.Microsecond, ""
	if f.Type.Nanos {
		unit = arrow.Nanosecond
	}
	if f.Type.UTC {
		zone = "UTC"
	}
	switch {
	case len(f.Labels) > math.MaxInt8:
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}
	case len(f.Labels) > 0:
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	}
	return map[cells.Kind]arrow.DataType{
		cells.Text: arrow.BinaryTypes.String, cells.Binary: arrow.BinaryTypes.Binary, cells.Boolean: arrow.FixedWidthTypes.Boolean,
		cells.Integer: arrow.PrimitiveTypes.Int64, cells.Unsigned: arrow.PrimitiveTypes.Uint64,
		cells.Float32: arrow.PrimitiveTypes.Float32, cells.Float64: arrow.PrimitiveTypes.Float64,
		cells.Decimal: &arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(f.Type.Scale)},
		cells.Date:    arrow.PrimitiveTypes.Date32, cells.Time: &arrow.Time64Type{Unit: unit},
		cells.Timestamp: &arrow.TimestampType{Unit: unit, TimeZone: zone},
	}[f.kind()]
}

func (e *arrowEncoder) Encode(block cells.Block) error {
	arrays := make([]arrow.Array, len(e.fields))
	for j, f := range e.fields {
		column, kind := block.Columns[j], e.schema.Field(j).Type
		contents, err := f.arrowBuffers(kind, column)
		if err != nil {
			return err
		}
		valid := bitmap(column.Codes, func(code uint16) bool { return column.Entries[code].Text != "" })
		buffers := []*memory.Buffer{memory.NewBufferBytes(valid)}
		for _, content := range contents {
			buffers = append(buffers, memory.NewBufferBytes(content))
		}
		data := array.NewData(kind, block.Rows, buffers, nil, block.Rows-bitutil.CountSetBits(valid, 0, block.Rows), 0)
		if len(f.Labels) > 0 {
			data.SetDictionary(e.labels[j].Data())
		}
		arrays[j] = array.MakeFromData(data)
	}
	return e.records.Write(array.NewRecord(e.schema, arrays, int64(block.Rows)))
}

// arrowBuffers returns the buffers that follow the one of nulls.
func (f Field) arrowBuffers(kind arrow.DataType, column cells.Column) ([][]byte, error) {
	switch kind := kind.(type) {
	case *arrow.DictionaryType:
		if kind.IndexType.ID() == arrow.INT8 {
			return gather(column.Codes, func(code uint16) int8 { return int8(max(code, 1) - 1) }), nil
		}
		return gather(column.Codes, func(code uint16) int32 { return int32(max(code, 1) - 1) }), nil
	case arrow.BinaryDataType:
		var texts []byte
		offsets := make([]int32, 1+len(column.Codes))
		for row, code := range column.Codes {
			texts = append(texts, column.Entries[code].Text...)
			offsets[row+1] = int32(len(texts))
		}
		return [][]byte{arrow.GetBytes(offsets), texts}, nil
	case arrow.DecimalType:
		values, err := parse(f, column.Entries, parseDecimal)
		if err != nil {
			return nil, err
		}
		return gather(column.Codes, func(code uint16) decimal128.Num { return values[code] }), nil
	}
	words, err := parse(f, column.Entries, f.word)
	if err != nil {
		return nil, err
	}
	switch kind.(arrow.FixedWidthDataType).BitWidth() {
	case 1:
		return [][]byte{bitmap(column.Codes, func(code uint16) bool { return words[code] != 0 })}, nil
	case 32:
		return gather(column.Codes, func(code uint16) uint32 { return uint32(words[code]) }), nil
	}
	return gather(column.Codes, func(code uint16) uint64 { return words[code] }), nil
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
