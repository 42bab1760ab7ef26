package parquetfile

import "encoding/binary"

// A cursor reads bytes in order. Like all decoding in this package, it panics
// on damage, and guard turns the panic into an error.
type cursor struct{ rest []byte }

func require(ok bool, complaint string) {
	if !ok {
		panic(complaint)
	}
}

func (c *cursor) take(n int) []byte {
	require(uint(n) <= uint(len(c.rest)), "a length reaches past the end of its data")
	taken := c.rest[:n:n]
	c.rest = c.rest[n:]
	return taken
}

// prefixed takes bytes that follow their 32-bit length.
func (c *cursor) prefixed() []byte { return c.take(int(binary.LittleEndian.Uint32(c.take(4)))) }

func (c *cursor) unsigned() uint64 {
	value, n := binary.Uvarint(c.rest)
	require(n > 0, "a number is malformed")
	c.rest = c.rest[n:]
	return value
}

func (c *cursor) signed() int64 {
	zigzag := c.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// The types of Thrift's compact protocol, in which Parquet's metadata is written.
const (
	thriftTrue = 1 + iota
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
)

const maxDepth = 64

// A value is a Thrift value that is next under a cursor. It is read by one of
// its methods, or else skipped. Nothing is allocated on the word of a length.
type value struct {
	*cursor
	kind  byte
	depth int
}

func structAt(c *cursor) value { return value{c, thriftStruct, 0} }

func (v value) expect(ok bool) { require(ok && v.depth < maxDepth, "its metadata is malformed") }

func (v value) integer() int64 {
	v.expect(thriftInt16 <= v.kind && v.kind <= thriftInt64)
	return v.signed()
}

// size reads an integer that cannot be negative.
func (v value) size() int {
	n := v.integer()
	v.expect(n >= 0)
	return int(n)
}

func (v value) text() string {
	v.expect(v.kind == thriftBinary)
	return string(v.take(int(v.unsigned())))
}

// fields passes each field of a struct to visit.
func (v value) fields(visit func(id int, field value)) {
	v.expect(v.kind == thriftStruct)
	for id := 0; ; {
		head := v.take(1)[0]
		if head == 0 {
			return
		}
		if id += int(head >> 4); head>>4 == 0 {
			id = int(v.signed())
		}
		field, before := value{v.cursor, head & 15, v.depth + 1}, len(v.rest)
		if visit(id, field); len(v.rest) == before {
			field.skip()
		}
	}
}

// elements passes each element of a list to visit, which must read it.
func (v value) elements(visit func(value)) {
	v.expect(v.kind == thriftList || v.kind == thriftSet)
	head := v.take(1)[0]
	length, kind := uint64(head>>4), head&15
	if length == 15 {
		length = v.unsigned()
	}
	if kind == thriftTrue || kind == thriftFalse {
		kind = thriftByte
	}
	for range length {
		visit(value{v.cursor, kind, v.depth + 1})
	}
}

func (v value) skip() {
	switch v.kind {
	case thriftTrue, thriftFalse:
	case thriftByte:
		v.take(1)
	case thriftDouble:
		v.take(8)
	case thriftBinary:
		v.take(int(v.unsigned()))
	case thriftList, thriftSet:
		v.elements(value.skip)
	case thriftStruct:
		v.fields(func(int, value) {})
	default: // Parquet has no maps
		v.integer()
	}
}
