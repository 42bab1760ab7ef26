package parquetfile

import (
	"encoding/binary"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the parts of parquet.thrift that are read and copied. The library's own structures require
// a value for each key, and would write a count of 0 nulls where the file gave none.

type footer struct {
	Version      int32                  `thrift:"1,required"`
	Schema       []format.SchemaElement `thrift:"2,required"`
	NumRows      int64                  `thrift:"3,required"`
	RowGroups    []rowGroup             `thrift:"4,required"`
	Metadata     []keyValue             `thrift:"5,optional"`
	CreatedBy    string                 `thrift:"6,optional"`
	ColumnOrders []format.ColumnOrder   `thrift:"7,optional"`
}

type keyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns       []chunk `thrift:"1,required"`
	TotalByteSize int64   `thrift:"2,required"`
	NumRows       int64   `thrift:"3,required"`
}

type chunk struct {
	FilePath       string                      `thrift:"1,optional"`
	FileOffset     int64                       `thrift:"2,required"`
	MetaData       chunkMetadata               `thrift:"3,optional"`
	CryptoMetadata format.ColumnCryptoMetaData `thrift:"8,optional"`
}

type chunkMetadata struct {
	Type                  format.Type             `thrift:"1,required"`
	Encoding              []format.Encoding       `thrift:"2,required"`
	PathInSchema          []string                `thrift:"3,required"`
	Codec                 format.CompressionCodec `thrift:"4,required"`
	NumValues             int64                   `thrift:"5,required"`
	TotalUncompressedSize int64                   `thrift:"6,required"`
	TotalCompressedSize   int64                   `thrift:"7,required"`
	DataPageOffset        int64                   `thrift:"9,required"`
	DictionaryPageOffset  int64                   `thrift:"11,optional"`
	Statistics            statistics              `thrift:"12,optional"`
}

type statistics struct {
	NullCount  thrift.Null[int64] `thrift:"3,optional"`
	MaxValue   []byte             `thrift:"5,optional"`
	MinValue   []byte             `thrift:"6,optional"`
	MaxIsExact thrift.Null[bool]  `thrift:"7,optional"`
	MinIsExact thrift.Null[bool]  `thrift:"8,optional"`
}

const magic = "PAR1"

func readFooter(content *io.SectionReader) (f footer) {
	var end [8]byte // the footer's length and a signature
	must(content.ReadAt(end[:], content.Size()-8))
	length := int64(binary.LittleEndian.Uint32(end[:]))
	require(string(end[4:]) == magic && length <= content.Size()-8, "the file does not end as a Parquet file does")
	stored := make([]byte, length)
	must(content.ReadAt(stored, content.Size()-8-length))
	decodeThrift(compact.NewReaderFromBytes(stored), length, &f)
	return f
}

func (f footer) metadata() arrow.Metadata {
	var keys, values []string
	for _, pair := range f.Metadata {
		keys, values = append(keys, pair.Key), append(values, pair.Value)
	}
	return arrow.NewMetadata(keys, values)
}

// start returns where the chunk's first page is.
func (c *chunkMetadata) start() int64 {
	if c.DictionaryPageOffset > 0 && (c.DataPageOffset == 0 || c.DictionaryPageOffset < c.DataPageOffset) {
		return c.DictionaryPageOffset
	}
	return c.DataPageOffset
}
