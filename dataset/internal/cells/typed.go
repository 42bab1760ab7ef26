package cells

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
)

// The functions here spell typed values, so that every format gives one value one label.

// Float spells a number of the given bit size in the fewest digits, and NaN as null.
func Float(value float64, bitSize int) string {
	switch {
	case math.IsNaN(value):
		return ""
	case value == 0:
		return "0"
	case math.Abs(value) > Largest:
		return strconv.FormatFloat(value, 'g', -1, bitSize)
	}
	return strconv.FormatFloat(value, 'f', -1, bitSize)
}

// A NumberReader fills a slice from little-endian values that lie stride bytes apart.
type NumberReader func(into []float64, raw []byte, stride int)

// NumbersOf returns the reader for values of a type and size, or nil.
func NumbersOf(t Type, bits int) NumberReader {
	switch {
	case t.Kind == Float64:
		return func(into []float64, raw []byte, stride int) {
			for i := range into {
				into[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[i*stride:]))
			}
		}
	case t.Kind == Float32 && bits == 32:
		return func(into []float64, raw []byte, stride int) {
			for i := range into {
				into[i] = widen(math.Float32frombits(binary.LittleEndian.Uint32(raw[i*stride:])))
			}
		}
	case t.Kind == Integer && bits == 64:
		return func(into []float64, raw []byte, stride int) {
			for i := range into {
				into[i] = float64(int64(binary.LittleEndian.Uint64(raw[i*stride:])))
			}
		}
	case t.Kind == Integer && bits == 32:
		unsigned := t.Stored != nil && t.Stored.ID() == arrow.UINT32
		return func(into []float64, raw []byte, stride int) {
			for i := range into {
				if x := binary.LittleEndian.Uint32(raw[i*stride:]); unsigned {
					into[i] = float64(x)
				} else {
					into[i] = float64(int32(x))
				}
			}
		}
	}
	return nil
}

// MaxDigits is the precision of Arrow's widest decimal.
const MaxDigits = 76

// Scaled spells unscaled / 10^scale.
func Scaled(unscaled *big.Int, scale int) string {
	if scale < -MaxDigits || scale > MaxDigits {
		panic(fmt.Sprintf("a decimal has the scale %d", scale))
	}
	value, _ := new(big.Rat).SetString(fmt.Sprintf("%ve%d", unscaled, -scale))
	return value.FloatString(max(0, scale))
}

// Signed reads a big-endian integer in two's complement.
func Signed(raw []byte) *big.Int {
	value := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return value
}

// UUID spells sixteen bytes.
func UUID(raw []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
}

// Instant spells ticks since 1970 in UTC, and midnight as its date alone.
func Instant(ticks int64, tick time.Duration) string {
	t := sinceEpoch(ticks, tick)
	if t.Equal(t.Truncate(Day)) {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime + ".999999999")
}

// Clock spells ticks since midnight.
func Clock(ticks int64, tick time.Duration) string {
	return sinceEpoch(ticks, tick).Format(time.TimeOnly + ".999999999")
}

// Seconds spells a duration, so that files of different units agree.
func Seconds(ticks int64, tick time.Duration) string {
	if tick >= time.Second {
		return strconv.FormatInt(ticks, 10)
	}
	return strings.TrimSuffix(strings.TrimRight(big.NewRat(ticks, int64(time.Second/tick)).FloatString(9), "0"), ".")
}

// Day is the tick of dates.
const Day = 24 * time.Hour

func sinceEpoch(ticks int64, tick time.Duration) time.Time {
	if tick >= time.Second {
		return time.Unix(ticks*int64(tick/time.Second), 0).UTC()
	}
	perSecond := int64(time.Second / tick)
	return time.Unix(ticks/perSecond, ticks%perSecond*int64(tick)).UTC()
}

// Guard runs decode, and reports its failure or panic as damage to the file.
func Guard(format string, decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); err == nil {
				err = fmt.Errorf("%v", cause)
			}
		}
		if err != nil {
			err = fmt.Errorf("the %s data is damaged or cut short, so export it again: %w", format, err)
		}
	}()
	return decode()
}
