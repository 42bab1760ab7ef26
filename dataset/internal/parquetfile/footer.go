package parquetfile

import (
	"encoding/binary"
	"io"
	"time"
)

// The field numbers in this file are those of parquet.thrift.

type footer struct {
	fields []field
	groups []rowGroup
}

// A field is a column at the top of the schema.
type field struct {
	element
	leaf int // its chunk in each row group
}

// An element is a node of the schema.
type element struct {
	name     string
	physical physicalType
	length   int // of a fixed-length byte array
	optional bool
	repeated bool
	children int
	meaning  meaning
	scale    int
	tick     time.Duration
}

type rowGroup struct {
	rows   int
	chunks []chunk
}

// A chunk is one column of a row group.
type chunk struct {
	codec        codec
	values       int
	offset, size int64
	plainSize    int // before compression
}

func section(file *io.SectionReader, offset, length int64) []byte {
	require(offset >= 0 && length >= 0 && length <= file.Size()-offset, "a length reaches past the end of the file")
	content := make([]byte, length)
	if _, err := file.ReadAt(content, offset); err != nil && length > 0 {
		panic(err)
	}
	return content
}

func readFooter(file *io.SectionReader) (f footer) {
	end := file.Size() - 8
	require(end >= 4 && string(section(file, end+4, 4)) == "PAR1", "the file does not end as a Parquet file does")
	size := int64(binary.LittleEndian.Uint32(section(file, end, 4)))
	var schema []element
	var rows int
	structAt(&cursor{section(file, end-size, size)}).fields(func(id int, v value) {
		switch id {
		case 2:
			v.elements(func(v value) { schema = append(schema, readElement(v)) })
		case 3:
			rows = v.size()
		case 4:
			v.elements(func(v value) { f.groups = append(f.groups, readRowGroup(v)) })
		}
	})

	require(len(schema) > 0, "it has no schema")
	leaves, owed := 0, 0 // the schema is a tree in preorder; owed counts the nodes left under a field
	for _, e := range schema[1:] {
		require(e.children < len(schema), "its schema is malformed")
		if owed == 0 {
			f.fields, owed = append(f.fields, field{e, leaves}), 1
		}
		if owed += e.children - 1; e.physical != group {
			leaves++
		}
	}
	require(owed == 0 && len(f.fields) == schema[0].children, "its schema is malformed")
	for _, g := range f.groups {
		require(len(g.chunks) == leaves, "a row group does not match the schema")
		rows -= g.rows
	}
	require(rows == 0, "its row groups do not add up to its rows")
	return f
}

func readElement(v value) element {
	e, converted := element{physical: group}, -1
	v.fields(func(id int, v value) {
		switch id {
		case 1:
			e.physical = physicalType(v.size())
		case 2:
			e.length = int(v.integer())
		case 3:
			repetition := v.size()
			e.optional, e.repeated = repetition == 1, repetition > 1
		case 4:
			e.name = v.text()
		case 5:
			e.children = v.size()
		case 6:
			converted = v.size()
		case 7:
			e.scale = int(v.integer())
		case 10:
			v.fields(e.readLogicalType)
		}
	})
	if e.children > 0 {
		e.physical = group
	}
	if old, ok := convertedTypes[converted]; ok && e.meaning == literal {
		e.meaning, e.tick = old.meaning, old.tick
	}
	return e
}

// convertedTypes are the annotations that came before logical types.
var convertedTypes = map[int]struct {
	meaning meaning
	tick    time.Duration
}{
	5: {decimal, 0}, 6: {date, 0},
	7: {clock, time.Millisecond}, 8: {clock, time.Microsecond},
	9: {instant, time.Millisecond}, 10: {instant, time.Microsecond},
	11: {unsigned, 0}, 12: {unsigned, 0}, 13: {unsigned, 0}, 14: {unsigned, 0},
}

func (e *element) readLogicalType(kind int, v value) {
	switch kind {
	case 5:
		e.meaning = decimal
		v.fields(func(id int, v value) {
			if id == 1 {
				e.scale = int(v.integer())
			}
		})
	case 6:
		e.meaning = date
	case 7, 8:
		e.meaning, e.tick = map[int]meaning{7: clock, 8: instant}[kind], 0
		v.fields(func(id int, v value) {
			if id == 2 {
				v.fields(func(unit int, _ value) {
					e.tick = map[int]time.Duration{1: time.Millisecond, 2: time.Microsecond, 3: time.Nanosecond}[unit]
				})
			}
		})
		v.expect(e.tick != 0)
	case 10:
		v.fields(func(id int, v value) {
			if id == 2 && v.kind == thriftFalse {
				e.meaning = unsigned
			}
		})
	case 14:
		e.meaning = uuid
	case 15:
		e.meaning = halfFloat
	}
}

func readRowGroup(v value) (g rowGroup) {
	v.fields(func(id int, v value) {
		switch id {
		case 1:
			v.elements(func(v value) {
				var c chunk
				v.fields(func(id int, v value) {
					if id == 3 {
						c = readChunk(v)
					}
				})
				g.chunks = append(g.chunks, c)
			})
		case 3:
			g.rows = v.size()
		}
	})
	return g
}

func readChunk(v value) (c chunk) {
	var dictionary int64
	v.fields(func(id int, v value) {
		switch id {
		case 4:
			c.codec = codec(v.size())
		case 5:
			c.values = v.size()
		case 6:
			c.plainSize = v.size()
		case 7:
			c.size = v.integer()
		case 9:
			c.offset = v.integer()
		case 11:
			dictionary = v.integer()
		}
	})
	if dictionary > 0 && dictionary < c.offset {
		c.offset = dictionary
	}
	return c
}
