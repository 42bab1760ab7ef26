// Package cells is what the file formats have in common: each delivers its
// rows as blocks of dictionary-coded text, and knows nothing of levels.
package cells

import (
	"fmt"
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	// BlockRows is the most rows in a Block, so that its codes fit 16 bits.
	BlockRows = 1 << 15
	// MaxColumns is the most columns that a file may have.
	MaxColumns = 20_000
)

// A Source is an opened table.
type Source interface {
	// Names lists the columns. A name may be empty or repeated.
	Names() []string
	// Types gives the type of each column.
	Types() []Type
	// Tasks divides the reading of some columns into tasks, in row order.
	// They may run concurrently. The columns must be of readable types; see [Checked].
	Tasks(columns []int) iter.Seq2[Task, error]
}

// A Task passes its blocks to emit, which must not keep their slices.
type Task func(emit func(Block) error) error

// A Block is a run of rows.
type Block struct {
	Origin  *Origin
	Rows    int
	Columns []Column
}

// A Column holds the cells of one column of a Block.
type Column struct {
	Entries []Entry
	Codes   []uint16 // indexes Entries
	Direct  *Direct  // may be nil
}

// An Entry is a text that occurs in a Column. The empty text stands for null.
// Two entries may have the same text.
type Entry struct {
	Text  string
	First int64 // the line or row where it first occurs
}

// An Origin says what the positions in a Block count.
type Origin struct {
	File string // empty unless the table has several
	Unit string // "line" or "row"
}

// At words a position for a message.
func (o *Origin) At(position int64) string {
	if o.File == "" {
		return fmt.Sprintf("%s %d", o.Unit, position)
	}
	return fmt.Sprintf("%s %d of %s", o.Unit, position, o.File)
}

// Clean removes the differences that a reader of the text cannot see: padding,
// and accents stored apart from their letters.
func Clean(text string) string {
	return norm.NFC.String(strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\ufeff' || r == '\u200b'
	}))
}
