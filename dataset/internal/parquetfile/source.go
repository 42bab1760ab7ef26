// Package parquetfile reads the flat columns of Parquet files and folders.
//
// It decodes pages itself for two reasons. The Arrow library's reader allocates
// on the word of unchecked lengths, so one damaged byte can end the process;
// and it expands dictionary indexes into values, which we would have to index again.
package parquetfile

import (
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/dopag/dopag/dataset/internal/cells"
)

func guard(decode func()) error {
	return cells.Guard("Parquet", func() error { decode(); return nil })
}

type file struct {
	footer
	content *io.SectionReader
}

// Open reads the footer of a file.
func Open(content *io.SectionReader) (cells.Source, error) { return open(content) }

func open(content *io.SectionReader) (*file, error) {
	f := &file{content: content}
	return f, guard(func() { f.footer = readFooter(content) })
}

func (f *file) Names() []string {
	names := make([]string, len(f.fields))
	for i, field := range f.fields {
		names[i] = field.name
	}
	return names
}

// Tasks returns one task for each row group.
func (f *file) Tasks(columns []int) iter.Seq2[cells.Task, error] {
	readers, origin := newReaders(), &cells.Origin{Unit: "row"}
	return func(yield func(cells.Task, error) bool) {
		for group, firstRow := range f.numberedGroups() {
			if !yield(func(emit func(cells.Block) error) error {
				r := readers.Get().(*reader)
				defer readers.Put(r)
				return r.read(f.content, f.pick(columns), group, firstRow, origin, emit)
			}, nil) {
				return
			}
		}
	}
}

func (f *footer) pick(columns []int) []field {
	fields := make([]field, len(columns))
	for i, column := range columns {
		fields[i] = f.fields[column]
	}
	return fields
}

// numberedGroups yields the row groups that have rows, with the number of the first.
func (f *footer) numberedGroups() iter.Seq2[rowGroup, int64] {
	return func(yield func(rowGroup, int64) bool) {
		row := int64(1)
		for _, group := range f.groups {
			if group.rows > 0 && !yield(group, row) {
				return
			}
			row += int64(group.rows)
		}
	}
}

// A reader is the memory that reading a row group needs.
type reader struct {
	workspace
	columns []column
}

func newReaders() *sync.Pool { return &sync.Pool{New: func() any { return new(reader) }} }

func (r *reader) read(content *io.SectionReader, fields []field, g rowGroup, firstRow int64, origin *cells.Origin, emit func(cells.Block) error) error {
	if len(r.columns) != len(fields) {
		r.columns = make([]column, len(fields))
	}
	each := func(decode func(c *column, f field)) error {
		for i, f := range fields {
			if err := guard(func() { decode(&r.columns[i], f) }); err != nil {
				return fmt.Errorf("column %q: %w", f.name, err)
			}
		}
		return nil
	}
	for _, f := range fields {
		if f.physical == group || f.repeated {
			return cells.ErrType(f.name, "list, map or struct")
		}
		if !g.chunks[f.leaf].codec.supported() {
			return fmt.Errorf("column %q: its compression is not snappy, zstd, gzip, brotli or raw lz4; export it again with one of these", f.name)
		}
	}
	if err := each(func(c *column, f field) {
		chunk := g.chunks[f.leaf]
		require(chunk.values == g.rows, "a column has more or fewer values than rows")
		c.open(f.element, chunk, section(content, chunk.offset, chunk.size))
	}); err != nil {
		return err
	}
	for from := 0; from < g.rows; from += cells.BlockRows {
		block := cells.Block{Origin: origin, Rows: min(cells.BlockRows, g.rows-from)}
		if err := each(func(c *column, _ field) {
			c.Start(firstRow+int64(from), block.Rows)
			c.fill(&r.workspace)
			block.Columns = append(block.Columns, c.Column)
		}); err != nil {
			return err
		}
		if err := emit(block); err != nil {
			return err
		}
	}
	return nil
}
