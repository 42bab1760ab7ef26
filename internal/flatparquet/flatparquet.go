// Package flatparquet starts the Parquet files that dopag writes, all of which are flat tables.
package flatparquet

import (
	"io"

	"github.com/parquet-go/parquet-go"
)

// dictionaryBytes is where a column of ids stops being dictionary-coded.
const dictionaryBytes = 64 << 10

// A Column is a name and a leaf.
type Column struct {
	Name string
	Node parquet.Node
}

// A Writer is filled through its ColumnWriters.
type Writer = parquet.GenericWriter[any]

// NewWriter keeps the order of the columns, whose names must differ. It uses Snappy, and the pages that every reader knows.
func NewWriter(w io.Writer, columns []Column) *Writer {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		root.Group[c.Name], root.fields = c.Node, append(root.fields, parquet.Group{c.Name: c.Node}.Fields()[0])
	}
	return parquet.NewGenericWriter[any](w, parquet.NewSchema("schema", root),
		parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1), parquet.DictionaryMaxBytes(dictionaryBytes))
}

// The library's group would sort its fields by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
