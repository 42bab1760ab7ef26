package output

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// usualTypes are for the fields of which no more than the kind is known.
var usualTypes = map[cells.Kind]arrow.DataType{
	cells.Null: arrow.BinaryTypes.String, cells.Text: arrow.BinaryTypes.String, cells.Binary: arrow.BinaryTypes.Binary,
	cells.Boolean: arrow.FixedWidthTypes.Boolean, cells.Integer: arrow.PrimitiveTypes.Int64, cells.Unsigned: arrow.PrimitiveTypes.Uint64,
	cells.Float32: arrow.PrimitiveTypes.Float32, cells.Float64: arrow.PrimitiveTypes.Float64, cells.Decimal: arrow.BinaryTypes.String,
	cells.Date: arrow.PrimitiveTypes.Date32, cells.Time: arrow.FixedWidthTypes.Time64ns,
	cells.Timestamp: &arrow.TimestampType{Unit: arrow.Microsecond}, cells.Duration: arrow.FixedWidthTypes.Duration_ns,
}

// Categorical is the stored type of a field whose Labels are to be a dictionary.
var Categorical = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}

func (f Field) arrowType() arrow.DataType {
	stored := f.Type.Stored
	if dictionary, ok := stored.(*arrow.DictionaryType); ok {
		switch stored = dictionary.ValueType; {
		case len(f.Labels) > math.MaxInt8:
			return Categorical
		case len(f.Labels) > 0:
			return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
		}
	}
	switch t := stored.(type) {
	case *arrow.LargeStringType, arrow.TemporalWithUnit:
		return t
	case *arrow.Decimal128Type:
		if 0 <= t.Scale && t.Scale <= t.Precision && t.Precision <= decimal128.MaxPrecision {
			return t
		}
	case arrow.FixedWidthDataType:
		if arrow.IsInteger(t.ID()) {
			return t
		}
	}
	if scale := f.Type.Scale; f.Type.Kind == cells.Decimal && 0 <= scale && scale <= decimal128.MaxPrecision {
		return &arrow.Decimal128Type{Precision: decimal128.MaxPrecision, Scale: int32(scale)}
	}
	return usualTypes[f.Type.Kind]
}

// Holds reports whether the field's type has a value for each of its labels.
func (f Field) Holds() bool {
	t, fixed := f.arrowType().(arrow.FixedWidthDataType)
	if !fixed || t.ID() == arrow.DICTIONARY {
		return true
	}
	_, err := parse(f, f.Entries(), wordReader(t))
	return err == nil
}

// parse reads each entry that is not null.
func parse[T any](f Field, entries []cells.Entry, read func(text string) (T, error)) ([]T, error) {
	values := make([]T, len(entries))
	for i, entry := range entries {
		if entry.Null() {
			continue
		}
		if err := f.checkText(entry); err != nil {
			return nil, err
		}
		var err error
		if values[i], err = read(entry.Text); err != nil {
			return nil, fmt.Errorf("column %q: %q cannot be written as type %v; write CSV instead", f.Name, entry.Text, f.Type)
		}
	}
	return values, nil
}

func (f Field) checkText(entry cells.Entry) error {
	if f.Type.Kind == cells.Text && !utf8.ValidString(entry.Text) {
		return fmt.Errorf("column %q: %.40q is not UTF-8; name the file's encoding, such as windows-1252", f.Name, entry.Text)
	}
	return nil
}

// wordReader returns a function that gives the bits under which both formats store a value of up to eight bytes.
func wordReader(t arrow.FixedWidthDataType) func(text string) (uint64, error) {
	switch id := t.ID(); {
	case id == arrow.BOOL:
		return func(text string) (uint64, error) {
			if strings.EqualFold(text, "true") {
				return 1, nil
			} else if strings.EqualFold(text, "false") {
				return 0, nil
			}
			return 0, strconv.ErrSyntax
		}
	case arrow.IsUnsignedInteger(id):
		return func(text string) (uint64, error) { return strconv.ParseUint(text, 10, t.BitWidth()) }
	case arrow.IsInteger(id):
		return func(text string) (uint64, error) {
			value, err := strconv.ParseInt(text, 10, t.BitWidth())
			return uint64(value), err
		}
	case arrow.IsFloating(id):
		return func(text string) (_ uint64, err error) {
			value := math.NaN()
			if text != "" {
				value, err = strconv.ParseFloat(text, t.BitWidth())
			}
			if t.BitWidth() == 32 {
				return uint64(math.Float32bits(float32(value))), err
			}
			return math.Float64bits(value), err
		}
	}
	return func(text string) (uint64, error) {
		ticks, err := parseTicks(text, t)
		return uint64(ticks), err
	}
}

// parseTicks reads a date, a time, a timestamp or a duration.
func parseTicks(text string, t arrow.DataType) (int64, error) {
	temporal, ok := t.(arrow.TemporalWithUnit)
	if !ok {
		day, err := parseInstant(text)
		return day.Unix() / int64(cells.Day/time.Second), err
	}
	tick := temporal.TimeUnit().Multiplier()
	perSecond := int64(time.Second / tick)
	switch t.ID() {
	case arrow.DURATION:
		seconds, ok := new(big.Rat).SetString(text)
		if !ok || !seconds.Mul(seconds, big.NewRat(perSecond, 1)).IsInt() || !seconds.Num().IsInt64() {
			return 0, strconv.ErrRange
		}
		return seconds.Num().Int64(), nil
	case arrow.TIME32, arrow.TIME64:
		text = "1970-01-01 " + text
	}
	at, err := parseInstant(text)
	if seconds := at.Unix(); max(seconds, -seconds) > math.MaxInt64/perSecond {
		err = errors.Join(err, strconv.ErrRange)
	}
	return at.Unix()*perSecond + int64(at.Nanosecond())/int64(tick), err
}

func parseInstant(text string) (time.Time, error) {
	return time.Parse(time.DateTime[:max(len(time.DateOnly), min(len(text), len(time.DateTime)))], text)
}

func parseDecimal(text string) (decimal128.Num, error) {
	unscaled, ok := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
	if !ok || unscaled.BitLen() > 127 {
		return decimal128.Num{}, strconv.ErrRange
	}
	return decimal128.FromBigInt(unscaled), nil
}
