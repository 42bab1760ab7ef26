package delimited

import (
	"bytes"
	"strings"
)

// A Dialect is how a file is written, apart from its cells.
type Dialect struct {
	Delimiter     byte
	CRLF          bool
	ByteOrderMark bool
	SeparatorLine bool              // it starts with Excel's sep=
	RowNames      bool              // the header lacks the first column, as from R's write.table
	Header        map[string]string // each name as it stands in the file
	HeaderLine    int64
}

// Dialect returns what the start of the file shows.
func (r *Reader) Dialect() Dialect { return r.dialect }

// noteDialect takes the header's cells and its bytes, which have been split before.
func (r *Reader) noteDialect(names []string, header []byte) {
	d, at := &r.dialect, 0
	d.Delimiter, d.CRLF, d.RowNames = r.delimiter, bytes.HasSuffix(header, []byte("\r\n")), len(r.names) > len(names)
	d.Header, d.HeaderLine = make(map[string]string, len(names)), r.line
	for _, name := range names {
		end, _ := r.cellEnd(header, at)
		d.Header[name], at = strings.TrimSuffix(string(header[at:end]), "\r"), end+1
	}
}
