// Package parquetfile reads the flat columns of Parquet files.
//
// It reads with parquet-go's metadata, codecs and encodings, but walks the pages
// itself. That library's own walk takes memory on the word of numbers within a
// page, so that one damaged byte can end the process, and it lacks Hadoop's LZ4.
package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// guard is needed because the library panics on some damage. This package does likewise.
func guard(decode func()) error {
	return cells.Guard("Parquet", func() error { decode(); return nil })
}

func require(ok bool, fault string) {
	if !ok {
		panic(fault)
	}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

type source struct {
	content *io.SectionReader
	groups  []format.RowGroup
	fields  []field
}

// Open reads the footer of a file.
func Open(content *io.SectionReader) (cells.Source, error) {
	s := &source{content: content}
	return s, guard(func() {
		footer := readFooter(content)
		var leaves int
		s.groups = footer.RowGroups
		s.fields, leaves = fieldsOf(footer.Schema)
		rows := footer.NumRows
		for _, group := range s.groups {
			require(group.NumRows >= 0 && len(group.Columns) == leaves, "a row group does not match the schema")
			rows -= group.NumRows
		}
		// Early Rust writers left the total at 0.
		require(rows == 0 || footer.NumRows == 0, "its row groups do not add up to its rows")
	})
}

func readFooter(content *io.SectionReader) (footer format.FileMetaData) {
	var end [8]byte // the footer's length and a signature
	must(content.ReadAt(end[:], content.Size()-8))
	length := int64(binary.LittleEndian.Uint32(end[:]))
	require(string(end[4:]) == "PAR1" && length <= content.Size()-8, "the file does not end as a Parquet file does")
	stored := make([]byte, length)
	must(content.ReadAt(stored, content.Size()-8-length))
	decodeThrift(compact.NewReaderFromBytes(stored), length, &footer)
	return footer
}

func (s *source) Names() []string {
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.Name
	}
	return names
}

// Types takes a column of nulls to be of no type, since pandas gives it any.
func (s *source) Types() []cells.Type {
	types := make([]cells.Type, len(s.fields))
	for i, f := range s.fields {
		hasValues := func(g format.RowGroup) bool { return g.Columns[f.leaf].MetaData.Statistics.NullCount != g.NumRows }
		if f.meaning.Kind == cells.Unreadable || slices.ContainsFunc(s.groups, hasValues) {
			types[i] = f.meaning
		}
	}
	return types
}

// Tasks returns one task for each row group.
func (s *source) Tasks(columns []int) iter.Seq2[cells.Task, error] {
	readers := sync.Pool{New: func() any { return new(make([]column, len(columns))) }}
	return func(yield func(cells.Task, error) bool) {
		next := int64(1)
		for _, group := range s.groups {
			firstRow := next
			if next += group.NumRows; group.NumRows > 0 && !yield(func(emit func(cells.Block) error) error {
				own := readers.Get().(*[]column)
				defer readers.Put(own)
				return s.read(group, firstRow, columns, *own, emit)
			}, nil) {
				return
			}
		}
	}
}

var origin = &cells.Origin{Unit: "row"}

func (s *source) read(group format.RowGroup, firstRow int64, columns []int, readers []column, emit func(cells.Block) error) error {
	for i, column := range columns {
		f := &s.fields[column]
		chunk := &group.Columns[f.leaf]
		if err := checkSupport(chunk); err != nil {
			return fmt.Errorf("column %q: %w", f.Name, err)
		}
		readers[i].open(f, s.content, &chunk.MetaData, group.NumRows)
	}
	for from := int64(0); from < group.NumRows; from += cells.BlockRows {
		block := cells.Block{Origin: origin, Rows: int(min(cells.BlockRows, group.NumRows-from))}
		for i := range readers {
			c := &readers[i]
			c.Start(firstRow+from, block.Rows)
			if err := guard(c.fill); err != nil {
				return fmt.Errorf("column %q: %w", c.field.Name, err)
			}
			block.Columns = append(block.Columns, c.Column)
		}
		if err := emit(block); err != nil {
			return err
		}
	}
	return nil
}

func checkSupport(chunk *format.ColumnChunk) error {
	switch {
	case chunk.CryptoMetadata.Value != nil:
		return errors.New("it is encrypted; export it without encryption, or leave it out with data.exclude")
	case chunk.FilePath != "":
		return fmt.Errorf("its values are in another file, %s; read the folder instead", chunk.FilePath)
	case chunk.MetaData.Codec == format.LZO || chunk.MetaData.Codec > format.Lz4Raw:
		return fmt.Errorf("its compression, %v, is not supported; export it again with snappy or zstd", chunk.MetaData.Codec)
	}
	for _, e := range chunk.MetaData.Encoding {
		if e > format.ByteStreamSplit {
			return fmt.Errorf("its encoding, number %d, is not supported; export it again with the default encodings", e)
		}
	}
	return nil
}
