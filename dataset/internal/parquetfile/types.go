package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/float16"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A field is a column at the top of the schema.
type field struct {
	format.SchemaElement
	tree    []format.SchemaElement // itself and its descendants
	leaf    int                    // its first chunk in each row group
	leaves  int
	meaning cells.Type
	spell   func(raw []byte) string
}

// fieldsOf reads a schema, which lists a tree depth first.
func fieldsOf(schema []format.SchemaElement) (fields []field, leaves int) {
	descendants := 0 // of the last field, still to come
	for _, element := range schema[1:] {
		if descendants == 0 {
			f := field{SchemaElement: element, leaf: leaves}
			f.meaning, f.spell = interpret(element)
			fields = append(fields, f)
		} else {
			descendants--
		}
		f := &fields[len(fields)-1]
		f.tree = append(f.tree, element)
		if descendants += int(element.NumChildren.V); element.Type.Valid && element.NumChildren.V == 0 {
			leaves, f.leaves = leaves+1, f.leaves+1
		}
	}
	require(descendants == 0 && len(fields) == int(schema[0].NumChildren.V), "its schema is malformed")
	return fields, leaves
}

// logicalType also reads the annotations of older files.
func logicalType(e format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	return map[deprecated.ConvertedType]format.LogicalTypeValue{
		deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.EnumType{}, deprecated.Json: &format.JsonType{},
		deprecated.List: &format.ListType{}, deprecated.Map: &format.MapType{},
		deprecated.Int8: &format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int16: &format.IntType{BitWidth: 16, IsSigned: true},
		deprecated.Uint8: &format.IntType{BitWidth: 8}, deprecated.Uint16: &format.IntType{BitWidth: 16},
		deprecated.Uint32: &format.IntType{BitWidth: 32}, deprecated.Uint64: &format.IntType{BitWidth: 64},
		deprecated.Decimal: &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}, deprecated.Date: &format.DateType{},
		deprecated.TimeMillis: &format.TimeType{Unit: millis}, deprecated.TimeMicros: &format.TimeType{Unit: micros},
		deprecated.TimestampMillis: &format.TimestampType{Unit: millis, IsAdjustedToUTC: true},
		deprecated.TimestampMicros: &format.TimestampType{Unit: micros, IsAdjustedToUTC: true},
	}[e.ConvertedType.V]
}

var little = binary.LittleEndian

func signed(raw []byte) int64 {
	if len(raw) == 4 {
		return int64(int32(little.Uint32(raw)))
	}
	return int64(little.Uint64(raw))
}

func unitOf(unit format.TimeUnit) arrow.TimeUnit {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return arrow.Millisecond
	case *format.MicroSeconds:
		return arrow.Microsecond
	}
	return arrow.Nanosecond
}

// refine takes in what the file's Arrow schema says of the field.
func (f *field) refine(t cells.Type) {
	switch stored := t.Stored.(type) {
	case *arrow.DurationType:
		if f.meaning.Kind == cells.Integer {
			f.meaning, f.spell = t, func(raw []byte) string { return cells.Seconds(signed(raw), stored.Unit.Multiplier()) }
		}
	case *arrow.TimestampType:
		if own, ok := f.meaning.Stored.(*arrow.TimestampType); ok && own.TimeZone != "" && stored.TimeZone != "" {
			own.TimeZone = stored.TimeZone
		}
	default:
		if t.Kind == cells.Text && f.meaning.Kind == cells.Text {
			f.meaning.Stored = t.Stored
		}
	}
}

var integerTypes = map[format.IntType]arrow.DataType{
	{BitWidth: 8, IsSigned: true}: arrow.PrimitiveTypes.Int8, {BitWidth: 8}: arrow.PrimitiveTypes.Uint8,
	{BitWidth: 16, IsSigned: true}: arrow.PrimitiveTypes.Int16, {BitWidth: 16}: arrow.PrimitiveTypes.Uint16,
	{BitWidth: 32, IsSigned: true}: arrow.PrimitiveTypes.Int32, {BitWidth: 32}: arrow.PrimitiveTypes.Uint32,
	{BitWidth: 64, IsSigned: true}: arrow.PrimitiveTypes.Int64, {BitWidth: 64}: arrow.PrimitiveTypes.Uint64,
}

func spellSigned(raw []byte) string { return strconv.FormatInt(signed(raw), 10) }

// interpret returns a column's type, and how to spell a stored value.
func interpret(e format.SchemaElement) (cells.Type, func(raw []byte) string) {
	unreadable := cells.Type{Kind: cells.Unreadable}
	switch logical := logicalType(e).(type) {
	case *format.ListType:
		unreadable.Name = "list"
	case *format.MapType:
		unreadable.Name = "map"
	case *format.VariantType:
		unreadable.Name = "variant"
	case *format.GeometryType, *format.GeographyType:
		unreadable.Name = "geometry"
	default:
		switch {
		case e.RepetitionType.V == format.Repeated:
			unreadable.Name = "list"
		case !e.Type.Valid || e.NumChildren.V > 0:
			unreadable.Name = "struct"
		case e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval:
			unreadable.Name = "interval"
		default:
			return interpretLeaf(e, logical)
		}
	}
	return unreadable, nil
}

func interpretLeaf(e format.SchemaElement, logical format.LogicalTypeValue) (cells.Type, func(raw []byte) string) {
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return cells.Type{Kind: cells.Text, Stored: arrow.BinaryTypes.String}, verbatim
	case *format.UUIDType:
		return cells.Type{Kind: cells.Text}, cells.UUID
	case *format.Float16Type:
		return cells.Type{Kind: cells.Float32}, func(raw []byte) string { return cells.Float(float64(float16.FromLEBytes(raw).Float32()), 32) }
	case *format.DecimalType:
		stored := &arrow.Decimal128Type{Precision: logical.Precision, Scale: logical.Scale}
		return cells.Type{Kind: cells.Decimal, Scale: int(logical.Scale), Stored: stored}, func(raw []byte) string {
			if e.Type.V == format.Int32 || e.Type.V == format.Int64 {
				return cells.Scaled(big.NewInt(signed(raw)), int(logical.Scale))
			}
			return cells.Scaled(cells.Signed(raw), int(logical.Scale))
		}
	case *format.DateType:
		return cells.Type{Kind: cells.Date}, func(raw []byte) string { return cells.Instant(signed(raw), cells.Day) }
	case *format.TimeType:
		unit := unitOf(logical.Unit)
		t := cells.Type{Kind: cells.Time, Stored: &arrow.Time64Type{Unit: unit}}
		if unit == arrow.Millisecond {
			t.Stored = arrow.FixedWidthTypes.Time32ms
		}
		return t, func(raw []byte) string { return cells.Clock(signed(raw), unit.Multiplier()) }
	case *format.TimestampType:
		stored := &arrow.TimestampType{Unit: unitOf(logical.Unit)}
		if logical.IsAdjustedToUTC {
			stored.TimeZone = "UTC"
		}
		return cells.Type{Kind: cells.Timestamp, Stored: stored}, func(raw []byte) string { return cells.Instant(signed(raw), stored.Unit.Multiplier()) }
	case *format.IntType:
		switch t := (cells.Type{Kind: cells.Integer, Stored: integerTypes[*logical]}); {
		case logical.IsSigned:
			return t, spellSigned
		case e.Type.V == format.Int32:
			return t, func(raw []byte) string { return strconv.FormatUint(uint64(little.Uint32(raw)), 10) }
		}
		return cells.Type{Kind: cells.Unsigned, Stored: arrow.PrimitiveTypes.Uint64}, func(raw []byte) string { return strconv.FormatUint(little.Uint64(raw), 10) }
	}
	return interpretPhysical(e)
}

func interpretPhysical(e format.SchemaElement) (cells.Type, func(raw []byte) string) {
	switch e.Type.V {
	case format.Boolean:
		return cells.Type{Kind: cells.Boolean, Stored: arrow.FixedWidthTypes.Boolean}, func(raw []byte) string { return strconv.FormatBool(raw[0] != 0) }
	case format.Int32:
		return cells.Type{Kind: cells.Integer, Stored: arrow.PrimitiveTypes.Int32}, spellSigned
	case format.Int64:
		return cells.Type{Kind: cells.Integer, Stored: arrow.PrimitiveTypes.Int64}, spellSigned
	case format.Int96:
		return cells.Type{Kind: cells.Timestamp, Stored: &arrow.TimestampType{Unit: arrow.Microsecond}}, spellInt96
	case format.Float:
		return cells.Type{Kind: cells.Float32, Stored: arrow.PrimitiveTypes.Float32}, func(raw []byte) string { return cells.Float(float64(math.Float32frombits(little.Uint32(raw))), 32) }
	case format.Double:
		return cells.Type{Kind: cells.Float64, Stored: arrow.PrimitiveTypes.Float64}, func(raw []byte) string { return cells.Float(math.Float64frombits(little.Uint64(raw)), 64) }
	case format.FixedLenByteArray:
		name := fmt.Sprintf("%d-byte binary", e.TypeLength.V)
		if e.TypeLength.V == 16 {
			name += " (as Polars stores Int128)"
		}
		return cells.Type{Kind: cells.Binary, Name: name}, verbatim
	}
	return cells.Type{Kind: cells.Binary}, verbatim
}

func verbatim(raw []byte) string { return string(raw) }

// spellInt96 reads nanoseconds and then a Julian day. Microseconds reach 9999-12-31, which is a common value.
func spellInt96(raw []byte) string {
	const epoch = 2440588
	day := int64(little.Uint32(raw[8:])) - epoch
	return cells.Instant(day*cells.Day.Microseconds()+int64(little.Uint64(raw)/1000), time.Microsecond)
}
