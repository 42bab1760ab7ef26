package parquetfile

import (
	"bytes"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A column reads a chunk, block by block. A row's index points into the chunk's
// dictionary, or else into the values of its page; one past the last is a null.
type column struct {
	cells.Builder
	field   *field
	pages   pages
	unread  int64 // rows in the pages to come
	members values
	plain   values // nil raw if the page is dictionary-coded
	indexes []int32
	levels  []byte
	at      int // in indexes

	read cells.NumberReader // may be nil
	// numbers are those of the dictionary and of a plain page, once they are asked for.
	memberNumbers, plainNumbers []float64
}

// values are the stored bytes of decoded values.
type values struct {
	count int
	raw   func(i int) []byte
	// Values of a fixed width lie stride bytes apart in data.
	data   []byte
	stride int
}

func (c *column) open(f *field, content *io.SectionReader, chunk *chunkMetadata, rows int64) {
	c.field, c.Spell, c.unread, c.members, c.indexes, c.at = f, f.spell, rows, values{}, c.indexes[:0], 0
	c.read, c.memberNumbers = cells.NumbersOf(f.meaning, 8*f.width()), c.memberNumbers[:0]
	c.Numeric = c.read != nil
	c.pages.open(content, chunk, f.RepetitionType.V == format.Optional, c.Numeric)
}

// fill sets the cells of the block that the builder has started.
func (c *column) fill() {
	for row := 0; row < len(c.Codes); {
		for c.at == len(c.indexes) {
			c.decode(c.pages.next())
		}
		indexes := c.indexes[c.at:min(len(c.indexes), c.at+len(c.Codes)-row)]
		switch {
		case c.plain.raw != nil:
			c.setEach(row, indexes, c.plain, &c.plainNumbers)
		case c.Direct.Numbers != nil:
			c.setEach(row, indexes, c.members, &c.memberNumbers)
		default:
			c.SetIndexed(row, indexes, c.members.count, func(index int) string { return c.Spell(c.members.raw(index)) })
		}
		row, c.at = row+len(indexes), c.at+len(indexes)
	}
}

func (c *column) setEach(row int, indexes []int32, from values, kept *[]float64) {
	if c.Direct.Numbers != nil && len(*kept) < from.count {
		*kept = slices.Grow((*kept)[:0], from.count)[:from.count]
		c.read(*kept, from.data, from.stride)
	}
	numbers := *kept
	for i, index := range indexes {
		if uint(index) < uint(len(numbers)) && c.SetNumber(row+i, numbers[index]) {
			continue
		}
		require(int(index) <= from.count, "a value is not in its dictionary")
		if int(index) == from.count {
			c.SetNull(row + i)
		} else {
			c.SetRaw(row+i, from.raw(int(index)))
		}
	}
}

func (c *column) decode(p page) {
	if p.dictionary {
		require(c.members.raw == nil && 0 <= p.rows && p.rows <= 8*len(p.values), "its dictionary is malformed")
		c.members = c.field.decode(p, p.rows)
		return
	}
	require(0 <= p.rows && int64(p.rows) <= c.unread, "it has more values than rows")
	c.unread, c.at, c.plain, c.plainNumbers = c.unread-int64(p.rows), 0, values{}, c.plainNumbers[:0]
	present := p.rows
	if c.pages.optional {
		c.levels = must((&rle.Encoding{BitWidth: 1}).DecodeLevels(c.levels, runsOf(p.levels, 1, p.rows)))[:p.rows]
		present -= bytes.Count(c.levels, []byte{0})
	}
	null := c.members.count
	switch {
	case present == 0:
	case p.encoding == format.RLEDictionary || p.encoding == format.PlainDictionary: //nolint:staticcheck // Spark still writes it
		runs := runsOf(p.values[1:], int(p.values[0]), present)
		c.indexes = must((&rle.Encoding{BitWidth: int(p.values[0])}).DecodeInt32(c.indexes, runs))
	default:
		c.plain, c.indexes, null = c.field.decode(p, present), slices.Grow(c.indexes[:0], p.rows)[:present], present
		for i := range c.indexes {
			c.indexes[i] = int32(i)
		}
	}
	c.indexes = slices.Grow(c.indexes[:present], p.rows-present)[:p.rows]
	for row := p.rows - 1; row >= present; row-- { // until the nulls are used up
		if c.levels[row] == 0 {
			c.indexes[row] = int32(null)
		} else {
			present--
			c.indexes[row] = c.indexes[present]
		}
	}
}

var physicalTypes = map[format.Type]parquet.Type{
	format.Boolean: parquet.BooleanType, format.Int32: parquet.Int32Type, format.Int64: parquet.Int64Type, format.Int96: parquet.Int96Type,
	format.Float: parquet.FloatType, format.Double: parquet.DoubleType, format.ByteArray: parquet.ByteArrayType,
}

// width returns the bytes of a value, if they are fixed.
func (f *field) width() int {
	if t := physicalTypes[f.Type.V]; t != nil {
		return t.Length() / 8
	}
	return int(f.TypeLength.V)
}

// decode returns the first n values of a page that is not dictionary-coded.
func (f *field) decode(p page, n int) values {
	t, width, stride := physicalTypes[f.Type.V], f.width(), f.width()
	switch {
	case f.Type.V == format.FixedLenByteArray:
		t = parquet.FixedLenByteArrayType(width)
	case f.Type.V == format.Int32 && p.encoding == format.DeltaBinaryPacked:
		t, stride = parquet.Int64Type, 8 // DuckDB's deltas can take 33 bits, which the narrow decoder misreads
	}
	if checkDeltas(p); p.encoding == format.RLE {
		runs, _ := cutPrefixed(p.values)
		runs = runsOf(runs, 1, n)
		p.values = append(little.AppendUint32(nil, uint32(len(runs))), runs...)
	}
	data, offsets := p.values, []uint32(nil)
	if p.encoding != format.Plain || f.Type.V == format.ByteArray {
		decoded := must(t.Decode(t.NewValues(nil, nil), p.values, parquet.LookupEncoding(p.encoding)))
		data, offsets = decoded.Data()
	}
	const tooFew = "a page has fewer values than it says"
	switch f.Type.V {
	case format.ByteArray:
		require(n == 0 || len(offsets) > n, tooFew)
		return values{count: n, raw: func(i int) []byte { return data[offsets[i]:offsets[i+1]] }}
	case format.Boolean:
		truth := []byte{0, 1}
		return values{count: n, raw: func(i int) []byte { return truth[data[i/8]>>(i%8)&1:][:1] }}
	}
	require(len(data) >= n*stride, tooFew)
	return values{n, func(i int) []byte { return data[i*stride:][:width] }, data, stride}
}
