package output

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/dataset/internal/parquetfile"
)

// A spliceEncoder follows the row groups of its source. The fields that are not copied go
// into a small file for each group, from which they are then copied like the rest.
type spliceEncoder struct {
	output  *bufio.Writer
	splicer *parquetfile.Splicer
	fields  []Field

	content *io.SectionReader // of the file in hand
	source  *parquetfile.Source
	groups  []int64 // their rows
	group   int

	added *parquetEncoder
	held  *bytes.Buffer
}

// Splice starts a Parquet file whose copied fields come from files such as like.
func Splice(w io.Writer, like *parquetfile.Source, fields []Field, metadata arrow.Metadata) (Encoder, error) {
	metadata, err := withSchema(fields, metadata)
	if err != nil {
		return nil, err
	}
	e := &spliceEncoder{output: bufio.NewWriterSize(w, 256<<10), fields: fields, source: like}
	e.startGroup()
	columns, err := e.chunks()
	if err == nil {
		e.splicer, err = parquetfile.NewSplicer(e.output, like, columns, metadata)
	}
	return e, err
}

func (e *spliceEncoder) startGroup() {
	e.held = new(bytes.Buffer)
	e.added = newParquetEncoder(e.held, spelled(e.fields))
}

// chunks ends the row group, and says where each of its columns is.
func (e *spliceEncoder) chunks() (chunks []parquetfile.Chunk, err error) {
	var added *parquetfile.Source
	if len(e.added.fields) > 0 {
		if err = e.added.Close(); err == nil {
			added, err = parquetfile.Open(io.NewSectionReader(bytes.NewReader(e.held.Bytes()), 0, int64(e.held.Len())))
		}
	}
	for _, f := range e.fields {
		if f.Original != nil {
			chunks = append(chunks, parquetfile.Chunk{File: e.source, Name: f.Original.Name, Group: e.group})
		} else {
			chunks = append(chunks, parquetfile.Chunk{File: added, Name: f.Name})
		}
	}
	e.startGroup()
	return chunks, err
}

func (e *spliceEncoder) Encode(block cells.Block) (err error) {
	if block.Parquet != e.content {
		if e.source, err = parquetfile.Open(block.Parquet); err != nil {
			return err
		}
		e.content, e.groups, e.group = block.Parquet, e.source.GroupRows(), 0
	}
	for e.groups[e.group] == 0 {
		e.group++
	}
	if err := e.added.write(block); err != nil || int64(e.added.rows) < e.groups[e.group] {
		return err
	}
	chunks, err := e.chunks()
	if e.group++; err != nil {
		return err
	}
	return e.splicer.Add(chunks)
}

func (e *spliceEncoder) Close() error { return errors.Join(e.splicer.Close(), e.output.Flush()) }
