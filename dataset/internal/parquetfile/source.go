// Package parquetfile reads the flat columns of Parquet files and folders.
package parquetfile

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"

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

// A footer describes a file.
type footer struct {
	*metadata.FileMetaData
	fields []field
}

// A field is a column at the top of the schema.
type field struct {
	name string
	leaf int // its chunk in each row group, or -1 if it is nested
}

func readFooter(content *io.SectionReader) (f footer, err error) {
	err = guard(func() {
		f.FileMetaData = must(file.NewParquetReader(content)).MetaData()
		rows := f.NumRows
		for _, group := range f.RowGroups {
			require(group.NumRows >= 0 && len(group.Columns) == f.Schema.NumColumns(), "a row group does not match the schema")
			rows -= group.NumRows
		}
		require(rows == 0, "its row groups do not add up to its rows")
		for i := range f.Schema.Root().NumFields() {
			node, leaf := f.Schema.Root().Field(i), -1
			if node.Type() == schema.Primitive && node.RepetitionType() != parquet.Repetitions.Repeated {
				leaf = f.Schema.ColumnIndexByNode(node)
			}
			f.fields = append(f.fields, field{node.Name(), leaf})
		}
	})
	return f, err
}

func (f footer) Names() []string {
	names := make([]string, len(f.fields))
	for i, field := range f.fields {
		names[i] = field.name
	}
	return names
}

type source struct {
	footer
	content *io.SectionReader
}

// Open reads the footer of a file.
func Open(content *io.SectionReader) (cells.Source, error) {
	f, err := readFooter(content)
	return source{f, content}, err
}

// Tasks returns one task for each row group.
func (s source) Tasks(columns []int) iter.Seq2[cells.Task, error] {
	pool, origin := new(sync.Pool), &cells.Origin{Unit: "row"}
	fields := make([]field, len(columns))
	for i, column := range columns {
		fields[i] = s.fields[column]
	}
	return func(yield func(cells.Task, error) bool) {
		for g := range s.groups(fields, origin) {
			if !yield(func(emit func(cells.Block) error) error { return g.read(s.content, pool, emit) }, nil) {
				return
			}
		}
	}
}

// A group is some columns of a row group.
type group struct {
	footer   footer
	index    int
	firstRow int64
	fields   []field
	origin   *cells.Origin
}

// groups yields the row groups that have rows.
func (f footer) groups(fields []field, origin *cells.Origin) iter.Seq[group] {
	return func(yield func(group) bool) {
		row := int64(1)
		for i, g := range f.RowGroups {
			if g.NumRows > 0 && !yield(group{f, i, row, fields, origin}) {
				return
			}
			row += g.NumRows
		}
	}
}

// read emits the group's blocks. The pool keeps the columns' buffers from one group to the next.
func (g group) read(content *io.SectionReader, pool *sync.Pool, emit func(cells.Block) error) error {
	columns, ok := pool.Get().(*[]column)
	if !ok || len(*columns) != len(g.fields) {
		columns = new(make([]column, len(g.fields)))
	}
	defer pool.Put(columns)
	for i, f := range g.fields {
		if f.leaf < 0 {
			return cells.ErrType(f.name, "list, map or struct")
		}
		pages, err := g.pages(content, f.leaf)
		if err != nil {
			return fmt.Errorf("column %q: %w", f.name, err)
		}
		(*columns)[i].open(g.footer.Schema.Column(f.leaf), pages)
	}
	for from, rows := int64(0), g.footer.RowGroups[g.index].NumRows; from < rows; from += cells.BlockRows {
		block := cells.Block{Origin: g.origin, Rows: int(min(cells.BlockRows, rows-from))}
		for i, f := range g.fields {
			c := &(*columns)[i]
			c.Start(g.firstRow+from, block.Rows)
			if err := guard(func() { c.fill(rows - from) }); err != nil {
				return fmt.Errorf("column %q: %w", f.name, err)
			}
			block.Columns = append(block.Columns, c.Column)
		}
		if err := emit(block); err != nil {
			return err
		}
	}
	return nil
}

// byteStreamSplit is an encoding that the library neither names nor reads.
const byteStreamSplit parquet.Encoding = 9

// pages opens a column's chunk.
func (g group) pages(content *io.SectionReader, leaf int) (pages file.PageReader, err error) {
	var chunk *metadata.ColumnChunkMetaData
	if err := guard(func() {
		chunk = must(g.footer.RowGroup(g.index).ColumnChunk(leaf))
		require(chunk.NumValues() == g.footer.RowGroups[g.index].NumRows, "it has more or fewer values than rows")
	}); err != nil {
		return nil, err
	}
	if _, err := compress.GetCodec(chunk.Compression()); err != nil {
		return nil, fmt.Errorf("its compression, %v, is not supported; export it again with snappy, zstd, gzip or brotli", chunk.Compression())
	}
	for _, e := range chunk.Encodings() {
		if e == byteStreamSplit || e == parquet.Encodings.DeltaByteArray && chunk.Type() == parquet.Types.FixedLenByteArray {
			return nil, fmt.Errorf("its encoding, %v, is not supported; export it again with the default encodings", e)
		}
	}
	err = guard(func() {
		start := chunk.DataPageOffset()
		if chunk.HasDictionaryPage() && chunk.DictionaryPageOffset() > 0 {
			start = min(start, chunk.DictionaryPageOffset())
		}
		require(start >= 0 && chunk.TotalCompressedSize() <= content.Size()-start, "it reaches past the end of the file")
		stored := make([]byte, chunk.TotalCompressedSize())
		must(content.ReadAt(stored, start))
		pages = must(file.NewPageReader(peeker{bytes.NewBuffer(stored)}, chunk.NumValues(), chunk.Compression(), nil, nil))
	})
	return pages, err
}

// A peeker stands in for the library's buffer, which past its end serves the last page again for ever.
type peeker struct{ *bytes.Buffer }

func (p peeker) Peek(n int) ([]byte, error) { return p.Bytes()[:min(n, p.Len())], nil }
func (p peeker) Discard(n int) (int, error) { return len(p.Next(n)), nil }
