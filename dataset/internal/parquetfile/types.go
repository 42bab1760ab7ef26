package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow/float16"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A physicalType is how a value is stored.
type physicalType int

const (
	group physicalType = iota - 1
	boolean
	int32Type
	int64Type
	int96Type
	float32Type
	float64Type
	byteArray
	fixedByteArray
)

// A meaning is what a stored value stands for.
type meaning int

const (
	literal meaning = iota
	unsigned
	decimal
	date
	clock
	instant
	uuid
	halfFloat
)

// width returns the bytes in a raw value, or 0 if that varies.
func (e element) width() int {
	switch e.physical {
	case boolean:
		return 1
	case int32Type, float32Type:
		return 4
	case int64Type, float64Type:
		return 8
	case int96Type:
		return 12
	case byteArray:
		return 0
	}
	require(e.physical == fixedByteArray && e.length > 0, "a column has an unknown type")
	return e.length
}

// spell returns the text of a value in the plain encoding; a boolean takes a byte.
func (e element) spell(raw []byte) string {
	little := binary.LittleEndian
	switch e.physical {
	case boolean:
		return strconv.FormatBool(raw[0] != 0)
	case int32Type:
		return e.spellInteger(int64(int32(little.Uint32(raw))), uint64(little.Uint32(raw)))
	case int64Type:
		return e.spellInteger(int64(little.Uint64(raw)), little.Uint64(raw))
	case int96Type: // nanoseconds, then a Julian day
		const epoch = 2440588
		day := int64(little.Uint32(raw[8:])) - epoch
		return cells.Instant(day*cells.Day.Microseconds()+int64(little.Uint64(raw)/1000), time.Microsecond)
	case float32Type:
		return cells.Float(float64(math.Float32frombits(little.Uint32(raw))), 32)
	case float64Type:
		return cells.Float(math.Float64frombits(little.Uint64(raw)), 64)
	}
	switch {
	case e.meaning == decimal && len(raw) > 0 && len(raw) <= 32:
		unscaled := new(big.Int).SetBytes(raw)
		if raw[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		return cells.Decimal(unscaled, e.scale)
	case e.meaning == uuid && len(raw) == 16:
		return fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
	case e.meaning == halfFloat && len(raw) == 2:
		return cells.Float(float64(float16.FromLEBytes(raw).Float32()), 32)
	}
	return string(raw)
}

func (e element) spellInteger(value int64, bits uint64) string {
	switch e.meaning {
	case unsigned:
		return strconv.FormatUint(bits, 10)
	case decimal:
		return cells.Decimal(big.NewInt(value), e.scale)
	case date:
		return cells.Instant(value, cells.Day)
	case clock:
		return cells.Clock(value, e.tick)
	case instant:
		return cells.Instant(value, e.tick)
	}
	return strconv.FormatInt(value, 10)
}
