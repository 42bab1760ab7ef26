package arrowfile

import (
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/dopag/dopag/dataset/internal/cells"
)

func (s *Source) typeOf(column int) cells.Type {
	if original, ok := s.retyped[column]; ok {
		return original
	}
	field := s.schema.Field(column)
	if extension, _ := field.Metadata.GetValue(ipc.ExtensionTypeKeyName); extension == "arrow.uuid" {
		return cells.Type{Kind: cells.Text}
	}
	t := typeOf(field.Type)
	t.Stored = field.Type
	return t
}

var kinds = map[arrow.Type]cells.Kind{
	arrow.NULL: cells.Null, arrow.BOOL: cells.Boolean, arrow.UINT64: cells.Unsigned, arrow.DURATION: cells.Duration,
	arrow.FLOAT16: cells.Float32, arrow.FLOAT32: cells.Float32, arrow.FLOAT64: cells.Float64,
	arrow.DATE32: cells.Date, arrow.DATE64: cells.Date, arrow.TIME32: cells.Time, arrow.TIME64: cells.Time, arrow.TIMESTAMP: cells.Timestamp,
	arrow.STRING: cells.Text, arrow.LARGE_STRING: cells.Text, arrow.STRING_VIEW: cells.Text,
	arrow.INTERVAL_MONTHS: cells.Text, arrow.INTERVAL_DAY_TIME: cells.Text, arrow.INTERVAL_MONTH_DAY_NANO: cells.Text,
	arrow.BINARY: cells.Binary, arrow.LARGE_BINARY: cells.Binary, arrow.BINARY_VIEW: cells.Binary, arrow.FIXED_SIZE_BINARY: cells.Binary,
}

func typeOf(t arrow.DataType) cells.Type {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return typeOf(t.ValueType)
	case arrow.ExtensionType:
		return typeOf(t.StorageType())
	case arrow.DecimalType:
		return cells.Type{Kind: cells.Decimal, Scale: int(t.GetScale())}
	}
	if kind, ok := kinds[t.ID()]; ok {
		return cells.Type{Kind: kind}
	}
	if arrow.IsInteger(t.ID()) {
		return cells.Type{Kind: cells.Integer}
	}
	return cells.Type{Kind: cells.Unreadable, Name: t.Name()}
}

// retype rewrites a field of narrow decimals or of Polars's wide integers, for
// which the library would refuse the whole file, as bytes of the same width.
func retype(field table) (original cells.Type, changed bool) {
	const (
		integer, decimal, fixedSizeBinary = 2, 7, 15 // kinds of field
		// The fields of their types.
		integerBits, integerSigned, decimalScale, decimalBits, byteWidth = 0, 1, 1, 2, 0
	)
	kind := field.GetByteSlot(slot(fieldKind), 0)
	if kind != integer && kind != decimal {
		return original, false
	}
	t, original := field.child(fieldType), cells.Type{Kind: cells.Decimal}
	var bits int32
	if kind == decimal {
		bits, original.Scale = t.GetInt32Slot(slot(decimalBits), 0), int(t.GetInt32Slot(slot(decimalScale), 0))
		changed = bits == 32 || bits == 64
	} else {
		bits = t.GetInt32Slot(slot(integerBits), 0)
		if changed = bits == 128; !t.GetBoolSlot(slot(integerSigned), false) {
			original.Kind = cells.Unsigned
		}
	}
	if changed {
		require(field.MutateByteSlot(slot(fieldKind), fixedSizeBinary) && t.MutateInt32Slot(slot(byteWidth), bits/8))
	}
	return original, changed
}

// An overlay is a file with some bytes replaced.
type overlay struct {
	file  io.ReaderAt
	patch []byte
	at    int64
}

func (o overlay) ReadAt(p []byte, offset int64) (int, error) {
	n, err := o.file.ReadAt(p, offset)
	if from := max(offset, o.at); from < min(offset+int64(n), o.at+int64(len(o.patch))) {
		copy(p[from-offset:n], o.patch[from-o.at:])
	}
	return n, err
}
