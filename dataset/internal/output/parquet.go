package output

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/internal/flatparquet"
)

const (
	// A row group is held in memory until it has this many rows or cells.
	groupRows, groupCells = 1 << 17, 1 << 22
	// pageRows is how many values the library gets at once, so that they stay in the cache.
	pageRows = 1 << 10
)

type parquetEncoder struct {
	file   *flatparquet.Writer
	fields []Field
	rows   int // in the open row group
	values [pageRows]parquet.Value
}

// Parquet starts a file.
func Parquet(w io.Writer, fields []Field) (Encoder, error) {
	if err := checkNames(fields); err != nil {
		return nil, err
	}
	var columns []flatparquet.Column
	for _, f := range fields {
		columns = append(columns, flatparquet.Column{Name: f.Name, Node: parquet.Optional(f.parquetNode())})
	}
	return &parquetEncoder{file: flatparquet.NewWriter(w, columns), fields: fields}, nil
}

func (f Field) parquetNode() parquet.Node {
	unit := parquet.Microsecond
	if f.Type.Nanos {
		unit = parquet.Nanosecond
	}
	switch f.kind() {
	case cells.Binary:
		return parquet.Leaf(parquet.ByteArrayType)
	case cells.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case cells.Integer:
		return parquet.Encoded(parquet.Int(64), &parquet.RLEDictionary)
	case cells.Unsigned:
		return parquet.Uint(64)
	case cells.Float32:
		return parquet.Leaf(parquet.FloatType)
	case cells.Float64:
		return parquet.Leaf(parquet.DoubleType)
	case cells.Decimal:
		return parquet.Decimal(f.Type.Scale, decimalDigits, parquet.FixedLenByteArrayType(16))
	case cells.Date:
		return parquet.Date()
	case cells.Time:
		return parquet.TimeAdjusted(unit, false)
	case cells.Timestamp:
		return parquet.TimestampAdjusted(unit, f.Type.UTC)
	}
	return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
}

func (f Field) parquetValue(text string) (parquet.Value, error) {
	switch f.kind() {
	case cells.Text, cells.Binary:
		return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(text), len(text))), nil // only read
	case cells.Decimal:
		value, err := parseDecimal(text)
		return parquet.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(value.HighBits())), value.LowBits())), err
	}
	word, err := f.word(text)
	switch f.kind() {
	case cells.Boolean:
		return parquet.BooleanValue(word != 0), err
	case cells.Float32:
		return parquet.FloatValue(math.Float32frombits(uint32(word))), err
	case cells.Float64:
		return parquet.DoubleValue(math.Float64frombits(word)), err
	case cells.Date:
		return parquet.Int32Value(int32(word)), err
	}
	return parquet.Int64Value(int64(word)), err
}

func (e *parquetEncoder) Encode(block cells.Block) error {
	for j, writer := range e.file.ColumnWriters() {
		f := e.fields[j]
		entries, err := parse(f, block.Columns[j].Entries, func(text string) (parquet.Value, error) {
			value, err := f.parquetValue(text)
			return value.Level(0, 1, j), err // level 1 is a value, and 0 a null
		})
		if err != nil {
			return err
		}
		for codes := range slices.Chunk(block.Columns[j].Codes, pageRows) {
			for i, code := range codes {
				e.values[i] = entries[code]
			}
			if _, err := writer.WriteRowValues(e.values[:len(codes)]); err != nil {
				return err
			}
		}
	}
	if e.rows += block.Rows; e.rows < groupRows && e.rows*len(e.fields) < groupCells {
		return nil
	}
	e.rows = 0
	return e.file.Flush()
}

func (e *parquetEncoder) Close() error { return e.file.Close() }
