package cells

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
)

// The functions here spell typed values, so that every format gives one value one label.

// Float spells a number of the given bit size in the fewest digits, and NaN as null.
func Float(value float64, bitSize int) string {
	switch {
	case math.IsNaN(value):
		return ""
	case value == 0:
		return "0"
	}
	return strconv.FormatFloat(value, 'f', -1, bitSize)
}

// Decimal spells unscaled / 10^scale.
func Decimal(unscaled *big.Int, scale int) string {
	const mostDigits = 76 // of Arrow's widest decimal
	if scale < -mostDigits || scale > mostDigits {
		panic(fmt.Sprintf("a decimal has the scale %d", scale))
	}
	value, _ := new(big.Rat).SetString(fmt.Sprintf("%ve%d", unscaled, -scale))
	return value.FloatString(max(0, scale))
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

// Day is the tick of dates.
const Day = 24 * time.Hour

func sinceEpoch(ticks int64, tick time.Duration) time.Time {
	if tick >= time.Second {
		return time.Unix(ticks*int64(tick/time.Second), 0).UTC()
	}
	perSecond := int64(time.Second / tick)
	return time.Unix(ticks/perSecond, ticks%perSecond*int64(tick)).UTC()
}

// ErrType refuses a column whose values cannot be labels.
func ErrType(column, kind string) error {
	return fmt.Errorf("column %q: values of type %s cannot be labels; leave it out with data.exclude", column, kind)
}

// Guard runs decode, and reports its failure or panic as damage to the file.
func Guard(format string, decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("the %s data is damaged or cut short, so export it again: %w", format, err)
		}
	}()
	return decode()
}
