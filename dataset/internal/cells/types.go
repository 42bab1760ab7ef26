package cells

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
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
	Unreadable // a list, a struct or the like
)

// A Type is what a file stores in a column.
type Type struct {
	Kind  Kind
	Name  string // for messages, if the kind does not say enough
	Scale int    // of a Decimal
	UTC   bool   // whether a Timestamp has a time zone
	Nanos bool   // whether a Time or a Timestamp counts nanoseconds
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
		Float32: "float", Float64: "float", Date: "date", Time: "time", Timestamp: "timestamp", Unreadable: "unknown",
	}[t.Kind]
}

// Readable reports whether the type's values are sure to have a text.
func (t Type) Readable() bool { return t.Kind != Unreadable && t.Kind != Binary }

// Numeric reports whether the type's values are numbers.
func (t Type) Numeric() bool { return Integer <= t.Kind && t.Kind <= Decimal }

// Join returns a type that holds the values of t and u, if the two give equal values the same text.
func (t Type) Join(u Type) (Type, bool) {
	if t.Kind > u.Kind {
		t, u = u, t
	}
	switch {
	case t.Kind == Null, t.Kind == u.Kind && t.Scale == u.Scale, t.Kind == Text && u.Kind == Binary, t.Kind == Date && u.Kind == Timestamp:
		u.Nanos = u.Nanos || t.Nanos
		return u, true
	case !t.Numeric() || !u.Numeric() || t.Scale != 0 || u.Scale != 0:
		return Type{}, false
	case t.Kind <= Unsigned && (u.Kind == Unsigned || u.Kind == Decimal):
		return Type{Kind: Decimal}, true
	}
	return Type{Kind: Float64}, true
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
	return func(yield func(Task, error) bool) {
		if err := check(Block{Columns: make([]Column, len(columns))}); err != nil {
			yield(nil, err)
			return
		}
		for task, err := range c.Source.Tasks(columns) {
			if !yield(func(emit func(Block) error) error {
				return task(func(b Block) error {
					if err := check(b); err != nil {
						return err
					}
					return emit(b)
				})
			}, err) {
				return
			}
		}
	}
}
