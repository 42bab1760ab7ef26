package dataset

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dopag/dopag/dataset/internal/arrowfile"
	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/dataset/internal/delimited"
	"github.com/dopag/dopag/dataset/internal/parquetfile"
)

// A Format is a kind of data file.
type Format string

// The formats that are both read and written.
const (
	CSV         Format = "csv"
	TSV         Format = "tsv"
	Arrow       Format = "arrow" // the IPC file format, also called Feather
	ArrowStream Format = "arrows"
	Parquet     Format = "parquet"
)

// FormatOf returns the format that the extension of path names.
func FormatOf(path string) (Format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		return CSV, nil
	case ".tsv", ".tab", ".txt":
		return TSV, nil
	case ".arrow", ".feather", ".ipc":
		return Arrow, nil
	case ".arrows":
		return ArrowStream, nil
	case ".parquet", ".pq":
		return Parquet, nil
	}
	return "", fmt.Errorf("%s: the extension names no format; use .csv, .tsv, .arrow, .feather, .arrows or .parquet", path)
}

func (f Format) family() string {
	switch f {
	case Arrow, ArrowStream:
		return "Arrow"
	case Parquet:
		return "Parquet"
	}
	return "text"
}

// An opened source comes with what its format adds.
type opened struct {
	cells.Source
	text           *delimited.Reader // nil for other formats
	pointsMayGroup bool              // semicolons suggest a locale that writes 1500 as 1.500
	file           *os.File          // nil for a stream
}

// Files lists the files that Load reads for path, in a fixed order: path itself,
// or the Parquet files under it if it is a folder.
func Files(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	parts, err := parquetfile.Parts(path)
	for i, part := range parts {
		parts[i] = filepath.Join(path, part)
	}
	return parts, err
}

func openPath(ctx context.Context, path string, o Options) (opened, error) {
	file, err := os.Open(path)
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		return opened{}, pathError.Err // the caller names the path
	}
	info, err := file.Stat()
	var source opened
	switch {
	case err != nil:
	case info.IsDir():
		if err = o.Validate(); err == nil {
			source.Source, err = parquetfile.OpenFolder(path)
		}
	case info.Mode().IsRegular():
		source, err = openContent(io.NewSectionReader(file, 0, info.Size()), path, o)
	default:
		source, err = openStream(ctx, file, path, o)
	}
	if err != nil {
		file.Close()
		return opened{}, err
	}
	source.file = file
	return source, nil
}

func openStream(ctx context.Context, r io.Reader, name string, o Options) (opened, error) {
	return openContent(&interruptible{ctx: ctx, r: r}, name, o)
}

// openContent tells the format by the first bytes, and requires name to agree.
func openContent(r io.Reader, name string, o Options) (opened, error) {
	if err := o.Validate(); err != nil {
		return opened{}, err
	}
	input := bufio.NewReader(r)
	start, err := input.Peek(8)
	if bytes.HasPrefix(start, []byte("\x1f\x8b")) {
		if r, err = gzip.NewReader(input); err != nil {
			return opened{}, errGzip(err)
		}
		input = bufio.NewReader(gunzipped{r})
		start, err = input.Peek(8)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return opened{}, err
	}
	format, err := formatOfContent(start)
	if err != nil {
		return opened{}, err
	}
	if named, err := FormatOf(strings.TrimSuffix(strings.ToLower(name), ".gz")); err == nil && named.family() != format.family() {
		if format == CSV {
			return opened{}, fmt.Errorf("the extension says %s, but the file does not start as such a file does; if it is text, rename it to .csv", named.family())
		}
		return opened{}, fmt.Errorf("the extension says %s, but the content is %s; rename it to .%s", named.family(), format.family(), format)
	}

	if format == CSV {
		return openText(input, start, o)
	}
	source, err := openTyped(format, r, input)
	return opened{Source: source}, err
}

// openTyped opens r, of which input has buffered the start.
func openTyped(format Format, r, input io.Reader) (cells.Source, error) {
	if format == ArrowStream {
		return arrowfile.OpenStream(input)
	}
	file, ok := r.(*io.SectionReader)
	if !ok { // the footer comes last, so a stream must be held whole
		content, err := io.ReadAll(input)
		if err != nil {
			return nil, err
		}
		file = io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	}
	if format == Arrow {
		return arrowfile.OpenFile(file)
	}
	return parquetfile.Open(file)
}

func formatOfContent(start []byte) (Format, error) {
	const remedy = "; export it as CSV or Parquet"
	starts := func(signatures ...string) bool {
		return slices.ContainsFunc(signatures, func(s string) bool { return bytes.HasPrefix(start, []byte(s)) })
	}
	switch {
	case len(start) == 0:
		return "", errors.New("the file is empty")
	case starts("PAR1\x15"), starts("PAR1") && len(start) == 4:
		return Parquet, nil
	case starts("ARROW1\x00"):
		return Arrow, nil
	case starts("\xff\xff\xff\xff"):
		return ArrowStream, nil
	case starts("PARE\x15", "PARE\x1c"):
		return "", errors.New("this Parquet file is encrypted; export it without encryption")
	case starts("FEA1\x00"):
		return "", errors.New("this is Feather version 1; save it as version 2")
	case starts("PK\x03\x04", "\xd0\xcf\x11\xe0"):
		return "", errors.New("this is a spreadsheet or a zip archive" + remedy)
	case starts("\x28\xb5\x2f\xfd", "\xfd7zXZ", "BZh91AY", "\x04\x22\x4d\x18"):
		return "", errors.New("this file is compressed, and not with gzip; decompress it first")
	case starts("SQLite f", "%PDF-", "<?xml", "<!DOCTYP", "<!doctyp", "<html", `{"`, `[{"`, "{\n", "[\n"):
		return "", fmt.Errorf("a file that starts with %q is not a delimited table%s", start, remedy)
	}
	return CSV, nil
}

// textEncoding returns the named encoding, or nil for UTF-8.
func textEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("data.encoding %q is unknown; use a name such as utf-8, utf-16le, windows-1252, latin1 or shift_jis", name)
	}
	if e == unicode.UTF8 {
		return nil, nil
	}
	return e, nil
}

func openText(input io.Reader, start []byte, o Options) (opened, error) {
	e, err := textEncoding(o.Encoding)
	if err != nil {
		return opened{}, err
	}
	switch {
	case e != nil:
		input = transform.NewReader(input, unicode.BOMOverride(e.NewDecoder()))
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		return opened{}, errors.New("the file is in UTF-16; save it as UTF-8, or set data.encoding: utf-16")
	case bytes.IndexByte(start, 0) >= 0:
		return opened{}, errors.New("the file is not UTF-8 text, Arrow or Parquet; if it is text, name its encoding in data.encoding, such as utf-16le")
	}
	text, err := delimited.Open(input, delimited.Layout{Delimiter: byte(o.Delimiter), SkipLines: o.SkipLines})
	if err != nil {
		return opened{}, err
	}
	return opened{Source: text, text: text, pointsMayGroup: text.Delimiter() == ';'}, nil
}

func errGzip(cause error) error {
	return fmt.Errorf("the gzip data is damaged or cut short: %w", cause)
}

// gunzipped says where its reader's errors come from.
type gunzipped struct{ io.Reader }

func (g gunzipped) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = errGzip(err)
	}
	return n, err
}

// An interruptible reader gives up on a silent pipe when its context ends.
type interruptible struct {
	ctx    context.Context
	r      io.Reader
	buffer [64 << 10]byte // an abandoned read may still write here
}

func (i *interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	var n int
	done, size := make(chan error, 1), min(len(p), len(i.buffer))
	go func() {
		var err error
		n, err = i.r.Read(i.buffer[:size])
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, i.buffer[:n]), err
	case <-i.ctx.Done():
		return 0, i.ctx.Err()
	}
}
