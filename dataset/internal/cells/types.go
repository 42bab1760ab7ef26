package cells

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
)

// A Kind says how the texts of a column are spelled.
type Kind uint8

// The kinds of column.
const (
	Null Kind = iota // it has no values
	Text
	Binary // bytes, which are read only if they are text
	Boolean
	Integer
	Unsigned // of 64 bits or more
	Float32
	Float64
	Decimal
	Date
	Time
	Timestamp
	Duration   // spelled in seconds
	Unreadable // a list, a struct or the like
)

// A Type is what a file stores in a column.
type Type struct {
	Kind  Kind
	Name  string // for messages, if the kind does not say enough
	Scale int    // of a Decimal
	// Stored has the width, unit and time zone. It is nil if no more than the kind is known.
	Stored arrow.DataType
	Empty  bool // the column has only nulls, so that its type says little
}

func (t Type) String() string {
	switch {
	case t.Name != "":
		return t.Name
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal with %d places", t.Scale)
	}
	return [...]string{
		Null: "null", Text: "text", Binary: "binary", Boolean: "boolean", Integer: "integer", Unsigned: "unsigned integer",
		Float32: "float", Float64: "float", Date: "date", Time: "time", Timestamp: "timestamp", Duration: "duration", Unreadable: "unknown",
	}[t.Kind]
}

// Readable reports whether the type's values are sure to have a text.
func (t Type) Readable() bool { return t.Kind != Unreadable && t.Kind != Binary }

// Numeric reports whether the type's values are numbers.
func (t Type) Numeric() bool { return Integer <= t.Kind && t.Kind <= Decimal }

// Join returns a type that holds the values of t and u, if the two give equal values the same text.
func (t Type) Join(u Type) (Type, bool) {
	switch {
	case t.Kind == Null, t.Empty && u.Kind != Null:
		return u, true
	case u.Kind == Null, u.Empty:
		return t, true
	case t.Kind > u.Kind, t.Kind == u.Kind && t.tick() < u.tick():
		t, u = u, t
	}
	switch {
	case t.Kind == u.Kind && t.Scale == u.Scale, t.Kind == Text && u.Kind == Binary, t.Kind == Date && u.Kind == Timestamp:
		if u.tick() == 0 && !arrow.TypeEqual(t.Stored, u.Stored) {
			u.Stored = nil
		}
		return u, true
	case !t.Numeric() || !u.Numeric() || t.Scale != 0 || u.Scale != 0:
		return Type{}, false
	case t.Kind <= Unsigned && (u.Kind == Unsigned || u.Kind == Decimal):
		return Type{Kind: Decimal}, true
	}
	return Type{Kind: Float64}, true
}

// tick returns the unit of a time, a timestamp or a duration, and otherwise 0.
func (t Type) tick() time.Duration {
	if temporal, ok := t.Stored.(arrow.TemporalWithUnit); ok {
		return temporal.TimeUnit().Multiplier()
	}
	return 0
}

// IsText reports whether the bytes of a Binary value can be shown.
func IsText(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

// Check refuses a column of type t that has no labels. Some of its entries may be given.
func (t Type) Check(name string, entries []Entry) error {
	if t.Kind == Unreadable || t.Kind == Binary && slices.ContainsFunc(entries, func(e Entry) bool { return !IsText(e.Text) }) {
		return fmt.Errorf("column %q: values of type %v cannot be labels; leave it out with data.exclude", name, t)
	}
	return nil
}

// Checked returns a source that applies [Type.Check] to the columns that are read.
func Checked(source Source) Source { return checked{source} }

type checked struct{ Source }

func (c checked) Tasks(columns []int) iter.Seq2[Task, error] {
	names, types := c.Names(), c.Types()
	check := func(b Block) error {
		for i, column := range columns {
			if err := types[column].Check(names[column], b.Columns[i].Entries); err != nil {
				return err
			}
		}
		return nil
	}
	if err := check(Block{Columns: make([]Column, len(columns))}); err != nil {
		return Refusal(err)
	}
	return Transform(c.Source.Tasks(columns), func(b Block, emit func(Block) error) error {
		if err := check(b); err != nil {
			return err
		}
		return emit(b)
	})
}
