package arrowfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// The Arrow library allocates whatever the metadata asks for, and running out
// of memory is beyond recover. So this file checks each such length against
// the bytes that are really there before the library sees it.

// Field numbers, from Arrow's File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema, footerDictionaries, footerBatches = 1, 2, 3
	messageKind, messageHeader, messageBodyLength   = 1, 2, 3
	schemaFields, schemaMetadata                    = 1, 2
	fieldKind, fieldType, fieldDictionary           = 2, 3, 4
	fieldChildren, fieldMetadata                    = 5, 6
	dictionaryID, dictionaryData                    = 0, 1
	batchLength, batchNodes, batchBuffers           = 0, 1, 2
	batchCompression, batchVariadicCounts           = 3, 4
)

const (
	magic                  = "ARROW1"
	continuation           = 0xffffffff
	binaryView, stringView = 23, 24 // kinds of field
	maxDepth               = 64
	maxRatio               = 1 << 16 // beyond what lz4 or zstd can compress
)

var errLength = errors.New("its metadata gives an impossible length")

func require(ok bool) {
	if !ok {
		panic(errLength)
	}
}

type table struct{ flatbuffers.Table }

func root(metadata []byte) table { return table{flatbuffers.Table{Bytes: metadata}}.at(0) }

func (t table) at(reference flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(reference)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t table) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(field)))
}

func (t table) integer(field int) int64 { return t.GetInt64Slot(slot(field), 0) }

func (t table) child(field int) table {
	require(t.offset(field) != 0)
	return t.at(t.Pos + t.offset(field))
}

// vector returns the position of each element of a field, whose elements have the given size.
func (t table) vector(field, size int) []flatbuffers.UOffsetT {
	offset := t.offset(field)
	if offset == 0 {
		return nil
	}
	start, length := int(t.Vector(offset)), t.VectorLen(offset)
	require(start+length*size <= len(t.Bytes))
	positions := make([]flatbuffers.UOffsetT, length)
	for i := range positions {
		positions[i] = flatbuffers.UOffsetT(start + i*size)
	}
	return positions
}

// A bounded allocator catches the buffers that the library reads past the end of their list.
type bounded struct{ memory.GoAllocator }

func (b *bounded) Allocate(size int) []byte {
	require(size <= math.MaxInt32)
	return b.GoAllocator.Allocate(size)
}

func (b *bounded) Reallocate(size int, old []byte) []byte {
	require(size <= math.MaxInt32)
	return b.GoAllocator.Reallocate(size, old)
}

// A checker knows how many view columns the batches have, since each needs a count of its buffers.
type checker struct {
	views   map[int64]int      // by the id of the dictionary, or noDictionary
	retyped map[int]cells.Type // by column
	altered map[int]bool       // the columns in which any field is retyped
}

const noDictionary = -1

func (c *checker) checkSchema(schema table) {
	c.views, c.retyped, c.altered = map[int64]int{}, map[int]cells.Type{}, map[int]bool{}
	var column int
	budget := len(schema.Bytes) // fields can share children, or be their own
	var check func(t table, children, metadata, depth int, within int64)
	check = func(t table, children, metadata, depth int, within int64) {
		fields := t.vector(children, 4)
		budget -= len(fields) + len(t.vector(metadata, 4))
		require(budget >= 0 && depth <= maxDepth)
		for i, position := range fields {
			field, id := t.at(position), within
			if field.offset(fieldDictionary) != 0 {
				id = field.child(fieldDictionary).integer(dictionaryID)
				c.views[id] = 0 // fields may share it
			}
			if kind := field.GetByteSlot(slot(fieldKind), 0); kind == binaryView || kind == stringView {
				c.views[id]++
			}
			original, changed := retype(field)
			if depth == 0 {
				if column = i; changed {
					c.retyped[i] = original
				}
			}
			c.altered[column] = c.altered[column] || changed
			check(field, fieldChildren, fieldMetadata, depth+1, id)
		}
	}
	check(schema, schemaFields, schemaMetadata, 0, noDictionary)
}

func checkBatch(batch table, body *io.SectionReader, views int) {
	rows, nodes := batch.integer(batchLength), batch.vector(batchNodes, 16)
	require(len(nodes) > 0 && len(batch.vector(batchVariadicCounts, 8)) >= views)
	for i, node := range nodes {
		length, nulls := batch.GetInt64(node), batch.GetInt64(node+8)
		require(0 <= nulls && nulls <= length && length <= math.MaxInt32 && (i > 0 || length == rows))
	}
	buffers := batch.vector(batchBuffers, 16)
	for _, buffer := range buffers {
		offset, length := batch.GetInt64(buffer), batch.GetInt64(buffer+8)
		require(length == 0 || offset >= 0 && length > 0 && length <= body.Size()-offset)
		if length > 0 && batch.offset(batchCompression) != 0 {
			plain := int64(binary.LittleEndian.Uint64(section(body, offset, 8)))
			require(-1 <= plain && plain <= min(length*maxRatio, math.MaxInt32))
		}
	}
	for _, count := range batch.vector(batchVariadicCounts, 8) {
		require(batch.GetUint64(count) <= uint64(len(buffers)))
	}
}

func (c *checker) checkMessage(message table, body *io.SectionReader) {
	switch header := message.child(messageHeader); ipc.MessageType(message.GetByteSlot(slot(messageKind), 0)) {
	case ipc.MessageSchema:
		c.checkSchema(header)
	case ipc.MessageDictionaryBatch:
		checkBatch(header.child(dictionaryData), body, c.views[header.integer(dictionaryID)])
	case ipc.MessageRecordBatch:
		checkBatch(header, body, c.views[noDictionary])
	default:
		panic("a message is of an unknown kind")
	}
}

func section(file *io.SectionReader, offset, length int64) []byte {
	require(offset >= 0 && length >= 0 && length <= file.Size()-offset)
	content := make([]byte, length)
	if _, err := file.ReadAt(content, offset); err != nil {
		panic(err)
	}
	return content
}

// checkFile returns the file as the library is to see it.
func (c *checker) checkFile(file *io.SectionReader) (*io.SectionReader, error) {
	end := file.Size() - int64(4+len(magic))
	if end < 0 || string(section(file, end+4, int64(len(magic)))) != magic {
		return nil, errors.New("the file does not end as an Arrow file does")
	}
	size := int64(binary.LittleEndian.Uint32(section(file, end, 4)))
	footer := root(section(file, end-size, size))
	c.checkSchema(footer.child(footerSchema))
	for field, kind := range []ipc.MessageType{footerDictionaries: ipc.MessageDictionaryBatch, footerBatches: ipc.MessageRecordBatch} {
		if kind == ipc.MessageNone {
			continue
		}
		for _, block := range footer.vector(field, 24) {
			offset, metadataLength, bodyLength := footer.GetInt64(block), int64(footer.GetInt32(block+8)), footer.GetInt64(block+16)
			metadata := section(file, offset, metadataLength)
			require(0 <= bodyLength && bodyLength <= end-offset-metadataLength && binary.LittleEndian.Uint32(metadata) != 0)
			if binary.LittleEndian.Uint32(metadata) == continuation {
				metadata = metadata[4:]
			}
			message := root(metadata[4:])
			require(ipc.MessageType(message.GetByteSlot(slot(messageKind), 0)) == kind)
			c.checkMessage(message, io.NewSectionReader(file, offset+metadataLength, bodyLength))
		}
	}
	return io.NewSectionReader(overlay{file, footer.Bytes, end - size}, 0, file.Size()), nil
}

// messages is an ipc.MessageReader that checks each message. It insists on the
// end marker, without which a stream cut between batches would pass for whole.
type messages struct {
	*checker
	input io.Reader
}

func (messages) Retain()  {}
func (messages) Release() {}

func (m messages) Message() (*ipc.Message, error) {
	prefix, err := m.read(4)
	if err == nil && binary.LittleEndian.Uint32(prefix) == continuation { // which Arrow has written since 0.15
		prefix, err = m.read(4)
	}
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(prefix))
	if length == 0 {
		if n, _ := io.ReadFull(m.input, prefix[:1]); n > 0 {
			return nil, errors.New("more data follows the end of the stream")
		}
		return nil, io.EOF
	}
	metadata, err := m.read(length)
	if err != nil {
		return nil, err
	}
	message := root(metadata)
	body, err := m.read(message.integer(messageBodyLength))
	if err != nil {
		return nil, err
	}
	m.checkMessage(message, io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body))))
	return ipc.NewMessage(memory.NewBufferBytes(metadata), memory.NewBufferBytes(body)), nil
}

// read takes memory as the bytes arrive, not on the word of length.
func (m messages) read(length int64) ([]byte, error) {
	require(length >= 0)
	content := bytes.NewBuffer(make([]byte, 0, min(length, 16<<20)+bytes.MinRead))
	_, err := io.CopyN(content, m.input, length)
	if errors.Is(err, io.EOF) {
		err = errors.New("the stream stops before its end marker")
	}
	return content.Bytes(), err
}
