package parquetfile

import (
	"bytes"
	"compress/gzip"
	"hash/crc32"
	"io"
	"math"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/golang/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

type pageKind int

const (
	dataPage       pageKind = 0
	dictionaryPage pageKind = 2
	dataPageV2     pageKind = 3
)

// A page is a decompressed run of a chunk.
type page struct {
	kind     pageKind
	count    int // of values, nulls included
	encoding encoding
	levels   []byte // which rows have a value, if the column is optional
	values   []byte
}

// readPage reads the next page of a chunk. The field numbers are those of parquet.thrift.
func readPage(c *cursor, of chunk, optional bool) (p page) {
	var plainSize, size, levelsSize int
	var checksum *uint32
	codec, levelEncoding := of.codec, runLength
	structAt(c).fields(func(id int, v value) {
		switch id {
		case 1:
			p.kind = pageKind(v.size())
		case 2:
			plainSize = v.size()
		case 3:
			size = v.size()
		case 4:
			checksum = new(uint32(v.integer()))
		case 5, 7, 8:
			second := id == 8
			v.fields(func(id int, v value) {
				switch {
				case id == 1:
					p.count = v.size()
				case id == 2 && !second, id == 4 && second:
					p.encoding = encoding(v.size())
				case id == 3 && p.kind == dataPage:
					levelEncoding = encoding(v.size())
				case (id == 5 || id == 6) && second:
					levelsSize += v.size()
				case id == 7 && second && v.kind == thriftFalse:
					codec = uncompressed
				}
			})
		}
	})
	body := cursor{c.take(size)}
	require(checksum == nil || *checksum == crc32.ChecksumIEEE(body.rest), "a page fails its checksum")
	p.levels = body.take(levelsSize)
	require(levelsSize <= plainSize && plainSize <= min(of.plainSize, math.MaxInt32), "a page has an impossible size")
	body.rest = codec.decompress(body.rest, plainSize-levelsSize)
	if p.kind == dataPage && optional {
		require(levelEncoding == runLength, "its nulls are in an unknown encoding")
		p.levels = body.prefixed()
	}
	p.values = body.rest
	return p
}

type codec int

const (
	uncompressed codec = 0
	snappyCodec  codec = 1
	gzipCodec    codec = 2
	brotliCodec  codec = 4
	zstdCodec    codec = 6
	lz4Codec     codec = 7
)

func (c codec) supported() bool { return c != 3 && c != 5 && c <= lz4Codec }

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
})

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// decompress never takes much more memory than size.
func (c codec) decompress(packed []byte, size int) (plain []byte) {
	const wrongSize = "a page is not of its stated size"
	if size == 0 {
		return nil
	}
	switch c {
	case uncompressed:
		plain = packed
	case snappyCodec:
		require(must(snappy.DecodedLen(packed)) == size && size/64 <= len(packed), wrongSize)
		plain = must(snappy.Decode(nil, packed))
	case gzipCodec:
		plain = must(io.ReadAll(io.LimitReader(must(gzip.NewReader(bytes.NewReader(packed))), int64(size)+1)))
	case brotliCodec:
		plain = must(io.ReadAll(io.LimitReader(brotli.NewReader(bytes.NewReader(packed)), int64(size)+1)))
	case zstdCodec:
		require(size>>16 <= len(packed), wrongSize)
		plain = must(must(zstdDecoder()).DecodeAll(packed, make([]byte, 0, size)))
	case lz4Codec:
		require(size>>8 <= len(packed), wrongSize)
		plain = make([]byte, size)
		plain = plain[:must(lz4.UncompressBlock(packed, plain))]
	}
	require(len(plain) == size, wrongSize)
	return plain
}
