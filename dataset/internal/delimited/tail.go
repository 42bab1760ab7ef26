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

// An Ending is what the last line of a file may reveal of a fault.
type Ending struct {
	cells.Origin
	Totals     string // the word that starts a last row of totals, if there is one
	TotalsLine int64
	Unended    bool // the file stops without a line break
	LastLine   int64
	LastColumn string
	LastCell   string // if Unended
}

// Ending may be called once the tasks are handed out.
func (r *Reader) Ending() Ending {
	return Ending{
		Origin: *origin, Totals: r.totalsLabel, TotalsLine: r.totalsLine,
		Unended: r.unended, LastLine: r.line - 1, LastColumn: r.names[len(r.names)-1], LastCell: cells.Clean(r.lastCell),
	}
}
