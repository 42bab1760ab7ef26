package parquetfile

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// A decoder has the library decode the pages that it is fed. It uses the record
// reader because ReadBatch loops for ever on a page that lacks some of its levels.
type decoder struct {
	file.RecordReader
	leaf *schema.Column
}

func newDecoder(leaf *schema.Column) *decoder {
	levels := file.LevelInfo{NullSlotUsage: 1, DefLevel: leaf.MaxDefinitionLevel()}
	return &decoder{file.NewRecordReader(leaf, levels, arrow.BinaryTypes.Binary, memory.DefaultAllocator, nil), leaf}
}

func (d *decoder) feed(pages ...file.Page) *decoder {
	d.SetPageReader(&replay{pages: append([]file.Page{nil}, pages...)})
	return d
}

// read decodes the next n rows. If some may be null, it returns a level for
// each row, 0 for a null. A null has a place among the values.
func (d *decoder) read(n int) (levels []int16) {
	d.Reset()
	require(must(d.ReadRecords(int64(n))) == int64(n), "a page has fewer values than it says")
	if _, uncounted := d.RecordReader.(file.BinaryRecordReader); d.leaf.MaxDefinitionLevel() == 0 || !uncounted && d.NullCount() == 0 {
		return nil
	}
	return d.DefLevels()[:n]
}

// raw returns the bytes of each value read.
func (d *decoder) raw() func(i int) []byte {
	if reader, ok := d.RecordReader.(file.BinaryRecordReader); ok {
		return reader.GetBuilderChunks()[0].(interface{ Value(int) []byte }).Value
	}
	values, width := d.Values(), d.leaf.PhysicalType().ByteSize()
	return func(i int) []byte { return values[i*width:][:width] }
}

// A replay is a file.PageReader of pages in memory. The first is the current one.
type replay struct {
	file.PageReader
	pages []file.Page
}

func (r *replay) Page() file.Page { return r.pages[0] }
func (r *replay) Err() error      { return nil }

func (r *replay) Next() bool {
	r.pages = r.pages[min(1, len(r.pages)):]
	return len(r.pages) > 0
}
