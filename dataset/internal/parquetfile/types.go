package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow/float16"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"github.com/dopag/dopag/dataset/internal/cells"
)

var ticks = [...]time.Duration{
	schema.TimeUnitMillis: time.Millisecond,
	schema.TimeUnitMicros: time.Microsecond,
	schema.TimeUnitNanos:  time.Nanosecond,
}

// spell returns the text of a stored value.
func spell(leaf *schema.Column, raw []byte) string {
	little := binary.LittleEndian
	switch leaf.PhysicalType() {
	case parquet.Types.Boolean:
		return strconv.FormatBool(raw[0] != 0)
	case parquet.Types.Int32:
		return spellInteger(leaf, int64(int32(little.Uint32(raw))), uint64(little.Uint32(raw)))
	case parquet.Types.Int64:
		return spellInteger(leaf, int64(little.Uint64(raw)), little.Uint64(raw))
	case parquet.Types.Int96: // nanoseconds, then a Julian day; the library's ToTime overflows on 9999-12-31
		const epoch = 2440588
		day := int64(little.Uint32(raw[8:])) - epoch
		return cells.Instant(day*cells.Day.Microseconds()+int64(little.Uint64(raw)/1000), time.Microsecond)
	case parquet.Types.Float:
		return cells.Float(float64(math.Float32frombits(little.Uint32(raw))), 32)
	case parquet.Types.Double:
		return cells.Float(math.Float64frombits(little.Uint64(raw)), 64)
	}
	switch meaning := leaf.LogicalType().(type) {
	case *schema.DecimalLogicalType:
		unscaled := new(big.Int).SetBytes(raw)
		if raw[0] >= 0x80 { // two's complement
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		return cells.Decimal(unscaled, int(meaning.Scale()))
	case schema.UUIDLogicalType:
		return fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
	case schema.Float16LogicalType:
		return cells.Float(float64(float16.FromLEBytes(raw).Float32()), 32)
	}
	return string(raw)
}

func spellInteger(leaf *schema.Column, value int64, unsigned uint64) string {
	switch meaning := leaf.LogicalType().(type) {
	case *schema.IntLogicalType:
		if !meaning.IsSigned() {
			return strconv.FormatUint(unsigned, 10)
		}
	case *schema.DecimalLogicalType:
		return cells.Decimal(big.NewInt(value), int(meaning.Scale()))
	case schema.DateLogicalType:
		return cells.Instant(value, cells.Day)
	case *schema.TimeLogicalType:
		return cells.Clock(value, ticks[meaning.TimeUnit()])
	case *schema.TimestampLogicalType:
		return cells.Instant(value, ticks[meaning.TimeUnit()])
	}
	return strconv.FormatInt(value, 10)
}
