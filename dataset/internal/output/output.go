// Package output writes blocks of cells as text, Excel, Arrow or Parquet. It undoes the spelling of
// typed values, so that a column keeps its type from file to file. Between two Arrow files, or two
// Parquet files, it copies the columns as they are stored.
package output

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A Field is a column to write.
type Field struct {
	Name string
	Type cells.Type
	// Labels, if they are known beforehand, fix the entries of every block; see Entries.
	Labels []string
	// Original, if it is not nil, says that the column is copied from where a block is stored, and has no cells in it.
	Original *arrow.Field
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
	// Encode writes a block, which has a column for each field that is not copied.
	Encode(cells.Block) error
	// Close completes the file, and leaves the underlying writer open.
	Close() error
}

// spelled returns the fields whose values come as cells.
func spelled(fields []Field) []Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return f.Original != nil })
}

// schemaOf describes the fields, or returns nil if the Arrow type of one is unknown. Readers find a column by its name.
func schemaOf(fields []Field, metadata arrow.Metadata) (*arrow.Schema, error) {
	described, seen := make([]arrow.Field, len(fields)), map[string]bool{}
	for i, f := range fields {
		if seen[f.Name] {
			return nil, fmt.Errorf("two columns are named %q; rename one, or write CSV", f.Name)
		}
		if seen[f.Name] = true; f.Original != nil {
			described[i] = *f.Original
			described[i].Type = typeWithoutViews(f.Original.Type)
		} else {
			described[i] = arrow.Field{Name: f.Name, Type: f.arrowType(), Nullable: true}
		}
	}
	if slices.ContainsFunc(described, func(f arrow.Field) bool { return f.Type == nil }) {
		return nil, nil
	}
	return arrow.NewSchema(described, &metadata), nil
}
