package dataset

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// An arrowEncoder writes each column as indexes into a dictionary of its labels.
type arrowEncoder struct {
	recordWriter
	schema *arrow.Schema
	labels []arrow.Array
}

type recordWriter interface {
	Write(arrow.Record) error
	Close() error
}

func newArrowEncoder(output io.Writer, format Format, columns []Column) (encoder, error) {
	e := new(arrowEncoder)
	var fields []arrow.Field
	for _, c := range columns {
		kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
		if len(c.Labels) > math.MaxInt8 {
			kind.IndexType = arrow.PrimitiveTypes.Int32
		}
		fields, e.labels = append(fields, arrow.Field{Name: c.Name, Type: kind, Nullable: true}), append(e.labels, stringArray(c.Labels))
	}
	e.schema = arrow.NewSchema(fields, nil)
	var err error
	if format == ArrowStream {
		e.recordWriter = ipc.NewWriter(output, ipc.WithSchema(e.schema))
	} else {
		e.recordWriter, err = ipc.NewFileWriter(&positioned{w: output}, ipc.WithSchema(e.schema))
	}
	return e, err
}

func (e *arrowEncoder) encode(columns []Column) error {
	arrays := make([]arrow.Array, len(columns))
	for j, c := range columns {
		kind := e.schema.Field(j).Type.(*arrow.DictionaryType)
		arrays[j] = array.NewDictionaryArray(kind, indexArray(kind.IndexType, c.Codes), e.labels[j])
	}
	return e.Write(array.NewRecord(e.schema, arrays, int64(len(columns[0].Codes))))
}

func stringArray(texts []string) arrow.Array {
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	builder.AppendValues(texts, nil)
	return builder.NewArray()
}

// indexArray returns codes as an array of int8 or int32, with nulls for Missing.
func indexArray(kind arrow.DataType, codes []Level) arrow.Array {
	var indexes []byte
	if kind.ID() == arrow.INT8 {
		indexes = arrow.Int8Traits.CastToBytes(indexesOf[int8](codes))
	} else {
		indexes = arrow.Int32Traits.CastToBytes(indexesOf[int32](codes))
	}
	valid, nulls := validity(codes)
	return array.MakeFromData(array.NewData(kind, len(codes), []*memory.Buffer{valid, memory.NewBufferBytes(indexes)}, nil, nulls, 0))
}

func indexesOf[T int8 | int32](codes []Level) []T {
	indexes := make([]T, len(codes))
	for i, code := range codes {
		if code != Missing {
			indexes[i] = T(code)
		}
	}
	return indexes
}

func validity(codes []Level) (bitmap *memory.Buffer, nulls int) {
	if !slices.Contains(codes, Missing) {
		return nil, 0
	}
	valid := make([]byte, (len(codes)+7)/8)
	for i, code := range codes {
		if code == Missing {
			nulls++
		} else {
			bitutil.SetBit(valid, i)
		}
	}
	return memory.NewBufferBytes(valid), nulls
}

// positioned lets the Arrow library write a file to a pipe: it seeks only to learn its position.
type positioned struct {
	w       io.Writer
	written int64
}

func (p *positioned) Write(content []byte) (int, error) {
	n, err := p.w.Write(content)
	p.written += int64(n)
	return n, err
}

func (p *positioned) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return p.written, nil
}

// A parquetEncoder writes each batch as a row group of dictionary-coded strings.
type parquetEncoder struct {
	file    *file.Writer
	labels  []arrow.Array
	present []int16
}

func newParquetEncoder(output io.Writer, columns []Column) (_ encoder, err error) {
	defer recoverWriteError(&err)
	e := new(parquetEncoder)
	var fields schema.FieldList
	for _, c := range columns {
		field, err := schema.NewPrimitiveNodeLogical(c.Name, parquet.Repetitions.Optional, schema.StringLogicalType{}, parquet.Types.ByteArray, 0, -1)
		if err != nil {
			return nil, err
		}
		fields, e.labels = append(fields, field), append(e.labels, stringArray(c.Labels))
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	e.file = file.NewParquetWriter(output, root, file.WithWriterProps(
		parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithStats(false),
			parquet.WithBatchSize(math.MaxInt32), parquet.WithDictionaryPageSizeLimit(math.MaxInt32))))
	return e, nil
}

func (e *parquetEncoder) encode(columns []Column) (err error) {
	defer recoverWriteError(&err)
	group := e.file.AppendRowGroup()
	for j, c := range columns {
		e.present = e.present[:0]
		for _, code := range c.Codes {
			e.present = append(e.present, int16(min(1, Missing-code)))
		}
		next, err := group.NextColumn()
		if err != nil {
			return err
		}
		chunk := next.(*file.ByteArrayColumnChunkWriter)
		if err := chunk.CurrentEncoder().(interface{ PutDictionary(arrow.Array) error }).PutDictionary(e.labels[j]); err != nil {
			return err
		}
		if err := chunk.WriteDictIndices(indexArray(arrow.PrimitiveTypes.Int32, c.Codes), e.present, nil); err != nil {
			return err
		}
	}
	return group.Close()
}

func (e *parquetEncoder) Close() (err error) {
	defer recoverWriteError(&err)
	return e.file.Close()
}

// recoverWriteError is needed because the Parquet library panics on some failed writes.
func recoverWriteError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("writing Parquet: %v", cause)
	}
}
