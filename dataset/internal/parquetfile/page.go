package parquetfile

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/dopag/dopag/internal/storage"
)

// A page is a decompressed page of a flat column.
type page struct {
	dictionary bool
	rows       int // or members of the dictionary
	encoding   format.Encoding
	levels     []byte // runs of 1 for a value and 0 for a null
	values     []byte
}

// pages reads a column's chunk.
type pages struct {
	input    *bufio.Reader
	size     int64
	codec    format.CompressionCodec
	optional bool
	// If the values are short, nothing points into a page of data once the next is read, and its memory serves again.
	short         bool
	stored, plain []byte
}

// room returns size bytes, which are those of the last page if they may be reused.
func room(last *[]byte, size int, reuse bool) []byte {
	if !reuse {
		return make([]byte, size)
	}
	*last = slices.Grow((*last)[:0], size)[:size]
	return *last
}

func (p *pages) open(content *io.SectionReader, chunk *chunkMetadata, optional, short bool) {
	p.size, p.codec, p.optional, p.short = min(chunk.TotalCompressedSize, content.Size()), chunk.Codec, optional, short
	p.input = bufio.NewReader(storage.Section(content, chunk.start(), p.size))
}

func (p *pages) next() page {
	var header format.PageHeader
	decodeThrift(compact.NewReader(p.input), p.size, &header)
	require(min(header.CompressedPageSize, header.UncompressedPageSize) >= 0 && int64(header.CompressedPageSize) <= p.size, "a page has an impossible size")
	reuse := p.short && header.Type != format.DictionaryPage
	stored, size := room(&p.stored, int(header.CompressedPageSize), reuse || p.short && p.codec != format.Uncompressed), int(header.UncompressedPageSize)
	must(io.ReadFull(p.input, stored))
	require(header.CRC == 0 || uint32(header.CRC) == crc32.ChecksumIEEE(stored), "a page fails its checksum")

	switch header.Type {
	case format.DictionaryPage:
		return page{dictionary: true, rows: int(header.DictionaryPageHeader.V.NumValues), encoding: format.Plain, values: p.decompress(stored, size, reuse)}
	case format.DataPage:
		h := header.DataPageHeader.V
		data := page{rows: int(h.NumValues), encoding: h.Encoding, values: p.decompress(stored, size, reuse)}
		if p.optional {
			require(h.DefinitionLevelEncoding == format.RLE, "its nulls are in an unknown encoding")
			data.levels, data.values = cutPrefixed(data.values)
		}
		return data
	case format.DataPageV2:
		h := header.DataPageHeaderV2.V
		end := int(h.RepetitionLevelsByteLength + h.DefinitionLevelsByteLength)
		data := page{rows: int(h.NumValues), encoding: h.Encoding, levels: stored[h.RepetitionLevelsByteLength:end], values: stored[end:]}
		if h.IsCompressed.V || !h.IsCompressed.Valid {
			data.values = p.decompress(data.values, size-end, reuse)
		}
		return data
	}
	panic("a page is of an unknown kind")
}

// cutPrefixed splits off the bytes whose length starts content.
func cutPrefixed(content []byte) (first, rest []byte) {
	end := 4 + int(little.Uint32(content))
	return content[4:end], content[end:]
}

func (p *pages) decompress(stored []byte, size int, reuse bool) (plain []byte) {
	switch {
	case p.codec == format.Uncompressed || len(stored) == 0:
		return stored
	case p.codec == format.Lz4 || p.codec == format.Lz4Raw:
		plain = decompressLZ4(stored, room(&p.plain, size, reuse), p.codec == format.Lz4)
	default:
		plain = must(parquet.LookupCompressionCodec(p.codec).Decode(room(&p.plain, size, reuse), stored))
	}
	require(len(plain) == size, "a page is not of the size that it says")
	return plain
}

// decompressLZ4 reads one bare block, or Hadoop's blocks, each of which follows its plain and stored sizes.
func decompressLZ4(stored, plain []byte, maybeHadoop bool) []byte {
	filled := 0
	for rest := stored; maybeHadoop && len(rest) >= 8; {
		end := 8 + int(binary.BigEndian.Uint32(rest[4:]))
		if end > len(rest) {
			break
		}
		n, err := lz4.UncompressBlock(rest[8:end], plain[filled:])
		if err != nil {
			break
		}
		if filled, rest = filled+n, rest[end:]; len(rest) == 0 {
			return plain[:filled]
		}
	}
	return plain[:must(lz4.UncompressBlock(stored, plain))]
}
