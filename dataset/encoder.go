package dataset

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/transform"

	"github.com/dopag/dopag/dataset/internal/output"
)

// A target is a file to write, after the model of an original, which may be the zero value.
type target struct {
	format    Format
	like      original
	style     output.Style // but for its dialect
	metadata  arrow.Metadata
	fromSheet bool
}

func (t target) newEncoder(w io.Writer, fields []output.Field) (_ output.Encoder, err error) {
	var e layered
	switch filepath.Ext(string(t.format)) {
	case ".gz":
		w = e.through(gzip.NewWriter(w))
	case ".zst":
		z, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		w = e.through(z)
	}
	switch format := t.format.plain(); {
	case format == CSV, format == TSV:
		if t.style.Dialect = t.like.dialectFor(format); t.like.encoding != nil {
			w = e.through(transform.NewWriter(w, t.like.encoding.NewEncoder()))
		}
		e.Encoder, err = output.Text(w, t.style, fields)
	case format == Excel:
		e.Encoder, err = output.Excel(w, fields, t.fromSheet)
	case format == Arrow, format == ArrowStream:
		e.Encoder, err = output.Arrow(w, format == ArrowStream, fields, t.metadata)
	case format == Parquet && slices.ContainsFunc(fields, func(f output.Field) bool { return f.Original != nil }):
		e.Encoder, err = output.Splice(w, t.like.parquet, fields, t.metadata)
	case format == Parquet:
		e.Encoder, err = output.Parquet(w, fields, t.metadata)
	default:
		err = fmt.Errorf("%q is not a format; choose csv, tsv, xlsx, arrow, arrows or parquet", t.format)
	}
	return &e, err
}

// A layered encoder also closes the writers between it and the file.
type layered struct {
	output.Encoder
	layers []io.Closer
}

func (e *layered) through(w io.WriteCloser) io.Writer {
	e.layers = append(e.layers, w)
	return w
}

func (e *layered) Close() error {
	err := e.Encoder.Close()
	for _, layer := range slices.Backward(e.layers) {
		err = errors.Join(err, layer.Close())
	}
	return err
}
