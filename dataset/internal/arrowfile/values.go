package arrowfile

import (
	"slices"
	"time"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/dopag/dopag/dataset/internal/cells"
)

func numberReader(stored arrow.DataType, t cells.Type) cells.NumberReader {
	if id := stored.ID(); arrow.IsInteger(id) || arrow.IsFloating(id) {
		return cells.NumbersOf(t, stored.(arrow.FixedWidthDataType).BitWidth())
	}
	return nil
}

// code fills the block that b has started with the values from index from onward.
func code(b *cells.Builder, values arrow.Array, from int, t cells.Type) {
	if extension, ok := values.(array.ExtensionArray); ok {
		values = extension.Storage()
	}
	nullable := values.NullN() > 0
	if dictionary, ok := values.(*array.Dictionary); ok {
		members := dictionary.Dictionary()
		indexes, null := make([]int32, len(b.Codes)), members.Len()
		for row := range indexes {
			index := null
			if !nullable || dictionary.IsValid(from+row) {
				if index = dictionary.GetValueIndex(from + row); index < 0 || index >= null {
					panic("a value is not in its dictionary")
				}
			}
			indexes[row] = int32(index)
		}
		b.SetIndexed(0, indexes, null, func(index int) string { return spell(members, index, t) })
		return
	}
	var row int
	raw := rawValues(values)
	b.Spell = func([]byte) string { return spell(values, from+row, t) }
	numbers := b.Direct.Numbers
	if numbers != nil {
		data, width := fixedValues(values)
		numberReader(values.DataType(), t)(numbers, data[from*width:], width)
	}
	for row = range b.Codes {
		if raw == nil || nullable && values.IsNull(from+row) {
			b.SetNull(row)
		} else if numbers == nil || !b.SetNumber(row, numbers[row]) {
			b.SetRaw(row, raw(from+row))
		}
	}
}

func fixedValues(values arrow.Array) (data []byte, width int) {
	width = values.DataType().(arrow.FixedWidthDataType).Bytes()
	return values.Data().Buffers()[1].Bytes()[values.Data().Offset()*width:], width
}

// rawValues returns a function that gives equal bytes for equal values, or nil if all are null.
func rawValues(values arrow.Array) func(i int) []byte {
	switch values := values.(type) {
	case *array.Null:
		return nil
	case *array.Boolean:
		truth := []byte{0, 1}
		return func(i int) []byte {
			if values.Value(i) {
				return truth[1:]
			}
			return truth[:1]
		}
	case interface{ Value(int) []byte }:
		return values.Value
	case interface{ Value(int) string }:
		return func(i int) []byte {
			text := values.Value(i)
			return unsafe.Slice(unsafe.StringData(text), len(text)) // only read
		}
	}
	data, width := fixedValues(values)
	return func(i int) []byte { return data[i*width:][:width] }
}

func spell(values arrow.Array, i int, t cells.Type) string {
	if values.DataType().ID() == arrow.NULL || values.IsNull(i) {
		return ""
	}
	tick := func() time.Duration { return values.DataType().(arrow.TemporalWithUnit).TimeUnit().Multiplier() }
	switch values := values.(type) {
	case interface{ Value(int) []byte }:
		return spellBytes(values.Value(i), t)
	case interface{ Value(int) string }:
		return string([]byte(values.Value(i))) // a copy, which lets the record go
	case *array.Float16:
		return cells.Float(float64(values.Value(i).Float32()), 32)
	case *array.Float32:
		return cells.Float(float64(values.Value(i)), 32)
	case *array.Float64:
		return cells.Float(values.Value(i), 64)
	case *array.Decimal128:
		return cells.Scaled(values.Value(i).BigInt(), t.Scale)
	case *array.Decimal256:
		return cells.Scaled(values.Value(i).BigInt(), t.Scale)
	case *array.Date32:
		return cells.Instant(int64(values.Value(i)), cells.Day)
	case *array.Date64:
		return cells.Instant(int64(values.Value(i)), time.Millisecond)
	case *array.Timestamp:
		return cells.Instant(int64(values.Value(i)), tick())
	case *array.Time32:
		return cells.Clock(int64(values.Value(i)), tick())
	case *array.Time64:
		return cells.Clock(int64(values.Value(i)), tick())
	case *array.Duration:
		return cells.Seconds(int64(values.Value(i)), tick())
	}
	return values.ValueStr(i)
}

func spellBytes(raw []byte, t cells.Type) string {
	switch t.Kind {
	case cells.Decimal, cells.Unsigned: // see retype
		bigEndian := slices.Clone(raw)
		if t.Kind == cells.Unsigned {
			bigEndian = append(bigEndian, 0)
		}
		slices.Reverse(bigEndian)
		return cells.Scaled(cells.Signed(bigEndian), t.Scale)
	case cells.Text:
		return cells.UUID(raw)
	}
	return string(raw)
}
