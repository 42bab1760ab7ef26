package parquetfile

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A column reads a chunk, block by block.
//
// We want the indexes of a dictionary-coded page, not its values. The library
// gives them only for strings, slowly, and shifted if a member is repeated. So
// such a page is decoded as integers, against the dictionary 0, 1, 2, ...
type column struct {
	cells.Builder
	leaf      *schema.Column
	pages     file.PageReader
	members   func(index int) []byte // of the chunk's dictionary
	numbering *file.DictionaryPage   // its stand-in
	indexes   *decoder
	page      cursor
}

// A cursor is a place in a data page.
type cursor struct {
	at, rows int
	// Other pages than those of indexes are decoded whole, since the library
	// loses its place between two reads of delta-coded integers.
	values func(row int) []byte
	levels []int16
}

func (c *column) open(leaf *schema.Column, pages file.PageReader) {
	if c.leaf != leaf {
		c.indexes = nil
	}
	c.leaf, c.pages, c.numbering, c.page = leaf, pages, nil, cursor{}
	c.Spell = func(raw []byte) string { return spell(leaf, raw) }
}

// fill sets the cells of the block that the builder has started, from a chunk with so many rows left.
func (c *column) fill(left int64) {
	for row := 0; row < len(c.Codes); {
		for c.page.at == c.page.rows {
			c.nextPage(left - int64(row))
		}
		n := min(c.page.rows-c.page.at, len(c.Codes)-row)
		if c.page.values == nil {
			c.setIndexed(row, n)
		} else {
			c.setValues(row, n)
		}
		row, c.page.at = row+n, c.page.at+n
	}
}

func (c *column) nextPage(left int64) {
	more := c.pages.Next()
	require(must(more, c.pages.Err()), "it has fewer values than rows")
	page := c.pages.Page()
	if dictionary, ok := page.(*file.DictionaryPage); ok {
		c.readDictionary(dictionary)
		return
	}
	c.page = cursor{rows: int(page.NumValues())}
	require(int64(c.page.rows) <= left, "it has more values than rows")
	if e := parquet.Encoding(page.Encoding()); e != parquet.Encodings.RLEDict && e != parquet.Encodings.PlainDict {
		checkDeltas(page, c.leaf)
		d := newDecoder(c.leaf).feed(page)
		c.page.levels = d.read(c.page.rows)
		c.page.values = d.raw()
		return
	}
	require(c.numbering != nil, "its dictionary is absent")
	checkIndexes(page, c.leaf, c.numbering.NumValues())
	if c.indexes == nil {
		node := schema.NewInt32Node("index", parquet.Repetitions.Optional, -1)
		c.indexes = newDecoder(schema.NewColumn(node, c.leaf.MaxDefinitionLevel(), 0))
	}
	c.indexes.feed(c.numbering, page)
}

func (c *column) readDictionary(page *file.DictionaryPage) {
	size, content := page.NumValues(), page.Data()
	require(c.numbering == nil && int(size) <= 8*len(content), "its dictionary is malformed")
	plain := parquet.Encodings.Plain
	d := newDecoder(schema.NewColumn(c.leaf.SchemaNode().(*schema.PrimitiveNode), 0, 0))
	d.feed(file.NewDataPageV1(memory.NewBufferBytes(content), size, plain, plain, plain, int32(len(content)))).read(int(size))
	numbers := make([]int32, size)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	c.members, c.numbering = d.raw(), file.NewDictionaryPage(memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(numbers)), size, plain)
}

func (c *column) setValues(row, n int) {
	for i := range n {
		if at := c.page.at + i; c.page.levels != nil && c.page.levels[at] == 0 {
			c.SetNull(row + i)
		} else {
			c.SetRaw(row+i, c.page.values(at))
		}
	}
}

func (c *column) setIndexed(row, n int) {
	levels := c.indexes.read(n)
	indexes, size := arrow.Uint32Traits.CastFromBytes(c.indexes.Values())[:n], int(c.numbering.NumValues())
	for i, level := range levels {
		if level == 0 {
			indexes[i] = uint32(size)
		}
	}
	c.SetIndexed(row, indexes, size+1, func(index int) string {
		if index == size {
			return ""
		}
		return c.Spell(c.members(index))
	})
}
