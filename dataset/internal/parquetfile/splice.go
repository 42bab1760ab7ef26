package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dopag/dopag/internal/storage"
)

// SameColumn reports whether two files store a column alike, so that their chunks can stand in one file.
func (s *Source) SameColumn(other *Source, name string) bool {
	return reflect.DeepEqual(s.byName[name].tree, other.byName[name].tree)
}

// ArrowFields returns what the metadata say of each column: at least its name.
func (s *Source) ArrowFields() []arrow.Field {
	fields := make([]arrow.Field, len(s.fields))
	for i, f := range s.fields {
		if fields[i].Name = f.Name; s.arrow != nil && s.arrow.Intact(i) {
			fields[i] = s.arrow.Schema().Field(i)
		}
	}
	return fields
}

// GroupRows returns the rows of each row group.
func (s *Source) GroupRows() (rows []int64) {
	for _, group := range s.footer.RowGroups {
		rows = append(rows, group.NumRows)
	}
	return rows
}

// A Chunk is a column of one row group.
type Chunk struct {
	File  *Source
	Name  string
	Group int
}

// A Splicer writes a file from the chunks of others, byte for byte, so that any type survives.
type Splicer struct {
	w       io.Writer
	written int64
	footer  footer
}

// NewSplicer starts a file with the columns of some chunks. Readers mend the known faults of a writer,
// so the file is said to come from that of like.
func NewSplicer(w io.Writer, like *Source, columns []Chunk, metadata arrow.Metadata) (*Splicer, error) {
	root := like.footer.Schema[0]
	root.NumChildren.V = int32(len(columns))
	f := footer{Version: like.footer.Version, Schema: []format.SchemaElement{root}, RowGroups: []rowGroup{}, CreatedBy: like.footer.CreatedBy}
	for _, c := range columns {
		field := c.File.byName[c.Name]
		f.Schema = append(f.Schema, field.tree...)
		f.ColumnOrders = append(f.ColumnOrders, slices.Repeat([]format.ColumnOrder{{Value: new(format.TypeDefinedOrder)}}, field.leaves)...)
	}
	if like.footer.ColumnOrders == nil {
		f.ColumnOrders = nil
	}
	for i, key := range metadata.Keys() {
		f.Metadata = append(f.Metadata, keyValue{key, metadata.Values()[i]})
	}
	_, err := io.WriteString(w, magic)
	return &Splicer{w, int64(len(magic)), f}, err
}

// Add copies the chunks, one for each column, as the next row group.
func (s *Splicer) Add(chunks []Chunk) error {
	var group rowGroup
	for _, c := range chunks {
		field, from := c.File.byName[c.Name], c.File.footer.RowGroups[c.Group]
		group.NumRows = from.NumRows
		for _, leaf := range from.Columns[field.leaf:][:field.leaves] {
			if leaf.CryptoMetadata.Value != nil || leaf.FilePath != "" {
				return fmt.Errorf("column %q is encrypted or in another file, and cannot be copied", c.Name)
			}
			m := leaf.MetaData
			start, content := m.start(), c.File.content
			pages := storage.Section(content, start, m.TotalCompressedSize)
			if _, err := io.CopyN(s.w, pages, m.TotalCompressedSize); errors.Is(err, io.EOF) {
				return fmt.Errorf("column %q: the Parquet data is cut short, so export it again", c.Name)
			} else if err != nil {
				return err
			}
			if m.DictionaryPageOffset == start {
				m.DictionaryPageOffset = s.written
			} else {
				m.DictionaryPageOffset = 0
			}
			m.DataPageOffset = s.written + max(0, m.DataPageOffset-start)
			group.Columns, group.TotalByteSize = append(group.Columns, chunk{MetaData: m}), group.TotalByteSize+m.TotalUncompressedSize
			s.written += m.TotalCompressedSize
		}
	}
	s.footer.RowGroups, s.footer.NumRows = append(s.footer.RowGroups, group), s.footer.NumRows+group.NumRows
	return nil
}

// Close writes the footer.
func (s *Splicer) Close() error {
	encoded, err := thrift.Marshal(compact, &s.footer)
	if err == nil {
		_, err = s.w.Write(append(little.AppendUint32(encoded, uint32(len(encoded))), magic...))
	}
	return err
}
