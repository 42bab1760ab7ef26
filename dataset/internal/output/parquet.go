package output

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/parquet-go/parquet-go"

	"github.com/dopag/dopag/dataset/internal/arrowfile"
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
	file    *flatparquet.Writer
	fields  []Field
	readers []func(text string) (parquet.Value, error)
	rows    int // in the open row group
	values  [pageRows]parquet.Value
}

// Parquet starts a file. None of the fields is copied; see [Splice].
func Parquet(w io.Writer, fields []Field, metadata arrow.Metadata) (Encoder, error) {
	metadata, err := withSchema(fields, metadata)
	if err != nil {
		return nil, err
	}
	e := newParquetEncoder(w, fields)
	for i, key := range metadata.Keys() {
		e.file.SetKeyValueMetadata(key, metadata.Values()[i])
	}
	return e, nil
}

// withSchema adds the fields' Arrow types to the metadata, since Parquet knows neither durations nor time zones.
func withSchema(fields []Field, metadata arrow.Metadata) (arrow.Metadata, error) {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if _, categorical := f.Type.Stored.(*arrow.DictionaryType); categorical && f.Original == nil && f.Type.Kind == cells.Text {
			fields[i].Original = &arrow.Field{Name: f.Name, Type: Categorical, Nullable: true}
		}
	}
	schema, err := schemaOf(fields, metadata)
	if err != nil || schema == nil {
		return metadata, err
	}
	all := metadata.ToMap()
	all[arrowfile.SchemaKey], err = arrowfile.EncodeSchema(schema)
	return arrow.MetadataFrom(all), err
}

func newParquetEncoder(w io.Writer, fields []Field) *parquetEncoder {
	e := &parquetEncoder{fields: fields}
	var columns []flatparquet.Column
	for _, f := range fields {
		node, read := parquetType(f.arrowType())
		columns, e.readers = append(columns, flatparquet.Column{Name: f.Name, Node: parquet.Optional(node)}), append(e.readers, read)
	}
	e.file = flatparquet.NewWriter(w, columns)
	return e
}

// parquetType returns the leaf for a type, and how to read a text as its value.
func parquetType(t arrow.DataType) (parquet.Node, func(text string) (parquet.Value, error)) {
	bytesOf := func(text string) (parquet.Value, error) {
		return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(text), len(text))), nil // only read
	}
	switch t := t.(type) {
	case *arrow.BinaryType:
		return parquet.Leaf(parquet.ByteArrayType), bytesOf
	case arrow.BinaryDataType, *arrow.DictionaryType:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary), bytesOf
	case *arrow.Decimal128Type:
		return parquet.Decimal(int(t.Scale), int(t.Precision), parquet.FixedLenByteArrayType(16)), func(text string) (parquet.Value, error) {
			value, err := parseDecimal(text)
			return parquet.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(value.HighBits())), value.LowBits())), err
		}
	}
	node, stored := parquetLeaf(t.(arrow.FixedWidthDataType))
	word, kind := wordReader(stored), node.Type().Kind()
	return node, func(text string) (parquet.Value, error) {
		bits, err := word(text)
		switch kind {
		case parquet.Boolean:
			return parquet.BooleanValue(bits != 0), err
		case parquet.Float:
			return parquet.FloatValue(math.Float32frombits(uint32(bits))), err
		case parquet.Double:
			return parquet.DoubleValue(math.Float64frombits(bits)), err
		case parquet.Int32:
			return parquet.Int32Value(int32(bits)), err
		}
		return parquet.Int64Value(int64(bits)), err
	}
}

// parquetLeaf also returns the type that the leaf stores, since Parquet has no unit of seconds.
func parquetLeaf(t arrow.FixedWidthDataType) (parquet.Node, arrow.FixedWidthDataType) {
	units := [...]parquet.TimeUnit{arrow.Millisecond: parquet.Millisecond, arrow.Microsecond: parquet.Microsecond, arrow.Nanosecond: parquet.Nanosecond}
	switch t := t.(type) {
	case *arrow.BooleanType:
		return parquet.Leaf(parquet.BooleanType), t
	case *arrow.Float32Type:
		return parquet.Leaf(parquet.FloatType), t
	case *arrow.Float64Type:
		return parquet.Leaf(parquet.DoubleType), t
	case *arrow.Date32Type:
		return parquet.Date(), t
	case *arrow.Time32Type:
		return parquet.TimeAdjusted(parquet.Millisecond, false), arrow.FixedWidthTypes.Time32ms
	case *arrow.Time64Type:
		return parquet.TimeAdjusted(units[t.Unit], false), t
	case *arrow.TimestampType:
		unit := max(t.Unit, arrow.Millisecond)
		return parquet.TimestampAdjusted(units[unit], t.TimeZone != ""), &arrow.TimestampType{Unit: unit}
	}
	if arrow.IsUnsignedInteger(t.ID()) {
		return parquet.Uint(t.BitWidth()), t
	}
	return parquet.Encoded(parquet.Int(t.BitWidth()), &parquet.RLEDictionary), t
}

func (e *parquetEncoder) Encode(block cells.Block) error {
	if err := e.write(block); err != nil || e.rows < groupRows && e.rows*len(e.fields) < groupCells {
		return err
	}
	e.rows = 0
	return e.file.Flush()
}

// write adds a block to the open row group.
func (e *parquetEncoder) write(block cells.Block) error {
	for j, writer := range e.file.ColumnWriters() {
		entries, err := parse(e.fields[j], block.Columns[j].Entries, func(text string) (parquet.Value, error) {
			value, err := e.readers[j](text)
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
	e.rows += block.Rows
	return nil
}

func (e *parquetEncoder) Close() error { return e.file.Close() }
