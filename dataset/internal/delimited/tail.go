package delimited

import (
	"bytes"
	"regexp"

	"github.com/dopag/dopag/dataset/internal/cells"
)

var totalsStart = regexp.MustCompile(`(?i)^[\s",;|]*((?:grand )?totals?:?|sum:?)[ "]*[,;|\t]`)

// noteLastLine remembers the last cell of chunk, and its last line if that looks
// like a row of totals: it starts with such a word, which the rest of the chunk lacks.
func (r *Reader) noteLastLine(chunk []byte, firstLine int64) {
	if body := bytes.TrimSuffix(chunk, []byte{'\n'}); r.unended {
		r.lastCell = string(body[bytes.LastIndexAny(body, string(r.delimiter)+"\n")+1:])
	}
	chunk = bytes.TrimRight(chunk, " \t\r\n,;|")
	if len(chunk) == 0 {
		return
	}
	start := bytes.LastIndexByte(chunk, '\n') + 1
	last := append(bytes.Clone(chunk[start:min(len(chunk), start+256)]), r.delimiter)
	r.totalsLabel = ""
	if match := totalsStart.FindSubmatch(last); match != nil && start > 0 && !bytes.Contains(chunk[:start], match[1]) {
		r.totalsLine, r.totalsLabel = firstLine+countLines(chunk), string(match[1])
	}
}

// TotalsRow reports, once the tasks are handed out, whether the file ends in a row of totals.
func (r *Reader) TotalsRow() (line int64, label string, ok bool) {
	return r.totalsLine, r.totalsLabel, r.totalsLabel != ""
}

// UnendedLine reports, likewise, whether the file stops without a line break, and in which cell.
func (r *Reader) UnendedLine() (line int64, cell string, ok bool) {
	return r.line - 1, cells.Clean(r.lastCell), r.unended
}
