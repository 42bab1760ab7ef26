// Package output writes blocks of cells as text, Arrow or Parquet. It undoes the
// spelling of typed values, so that a column keeps its type from file to file.
package output

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A Field is a column to write.
type Field struct {
	Name string
	Type cells.Type
	// Labels, if they are known beforehand, fix the entries of every block; see Entries.
	Labels []string
}

// Entries returns a null and then the labels.
func (f Field) Entries() []cells.Entry {
	entries := make([]cells.Entry, 1+len(f.Labels))
	for i, label := range f.Labels {
		entries[i+1].Text = label
	}
	return entries
}

// An Encoder writes a file, in memory that does not grow with its rows.
type Encoder interface {
	Encode(cells.Block) error
	// Close completes the file, and leaves the underlying writer open.
	Close() error
}

// decimalDigits is the precision of every decimal that is written.
const decimalDigits = decimal128.MaxPrecision

// kind returns what the field is stored as.
func (f Field) kind() cells.Kind {
	if t := f.Type; t.Kind == cells.Null || t.Kind == cells.Decimal && (t.Scale < 0 || t.Scale > decimalDigits) {
		return cells.Text
	}
	return f.Type.Kind
}

// parse reads each entry that is not null.
func parse[T any](f Field, entries []cells.Entry, read func(text string) (T, error)) ([]T, error) {
	values := make([]T, len(entries))
	for i, entry := range entries {
		if entry.Text == "" {
			continue
		}
		var err error
		if values[i], err = read(entry.Text); err != nil {
			return nil, fmt.Errorf("column %q: %q cannot be written as type %v; write CSV instead", f.Name, entry.Text, f.Type)
		}
	}
	return values, nil
}

// word returns the bits under which both formats store a value of up to eight bytes.
func (f Field) word(text string) (uint64, error) {
	switch f.Type.Kind {
	case cells.Boolean:
		if text == "true" {
			return 1, nil
		}
		return 0, nil
	case cells.Integer:
		value, err := strconv.ParseInt(text, 10, 64)
		return uint64(value), err
	case cells.Unsigned:
		return strconv.ParseUint(text, 10, 64)
	case cells.Float32:
		value, err := strconv.ParseFloat(text, 32)
		return uint64(math.Float32bits(float32(value))), err
	case cells.Float64:
		value, err := strconv.ParseFloat(text, 64)
		return math.Float64bits(value), err
	case cells.Time:
		text = "1970-01-01 " + text
	}
	t, err := time.Parse(time.DateTime[:min(len(text), len(time.DateTime))], text)
	switch {
	case f.Type.Kind == cells.Date:
		return uint64(t.Unix() / int64(cells.Day/time.Second)), err
	case f.Type.Nanos:
		return uint64(t.UnixNano()), err
	}
	return uint64(t.UnixMicro()), err
}

func parseDecimal(text string) (decimal128.Num, error) {
	unscaled, ok := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
	if !ok || unscaled.BitLen() > 127 {
		return decimal128.Num{}, strconv.ErrRange
	}
	return decimal128.FromBigInt(unscaled), nil
}

// checkNames is for the formats whose readers find a column by its name.
func checkNames(fields []Field) error {
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[f.Name] {
			return fmt.Errorf("two columns are named %q; rename one, or write CSV", f.Name)
		}
		seen[f.Name] = true
	}
	return nil
}
