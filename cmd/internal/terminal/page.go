// Package terminal prints results, graphs and fits as text for people.
// Control characters in names and labels never reach the terminal.
package terminal

import (
	"cmp"
	"io"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/rivo/uniseg"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// Options says how to print.
type Options struct {
	Colour bool
	// Rest is where to find what a long list leaves out, such as "out/result.json".
	// It defaults to the output of --json.
	Rest string
}

const width = 100

// style is a parameter of an ANSI colour sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	yellow style = "1;33"
	blue   style = "1;34"
	purple style = "1;35"
)

type page struct {
	Options
	strings.Builder
}

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) paint(s style, text string) string {
	if !p.Colour || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (p *page) status(s result.Status) string {
	// No status is green, which would read as a win.
	colour := map[result.Status]style{result.Identified: blue, result.Uncertain: yellow, result.NotIdentified: purple}[s]
	return p.paint(colour, words.Printable(words.Status(s)))
}

// gap leaves an empty line, except at the top.
func (p *page) gap() {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
}

// paragraph wraps text, and hangs it under the end of its lead.
func (p *page) paragraph(s style, lead, text string) {
	if text == "" {
		return
	}
	indent := uniseg.StringWidth(lead)
	for line := range strings.SplitSeq(wordwrap.WrapString(words.Printable(text), uint(width-indent)), "\n") {
		p.WriteString(lead + p.paint(s, line) + "\n")
		lead = strings.Repeat(" ", indent)
	}
}

func (p *page) rest() string { return cmp.Or(p.Rest, "the output of --json") }

func (p *page) more(n int, noun string) {
	if n > 0 {
		p.paragraph(faint, "  ", "… and "+words.Count(n, "more "+noun)+" in "+p.rest())
	}
}

type column struct {
	heading string
	numeric bool
}

func (p *page) table(columns []column, rows [][]string) {
	heading := make([]string, len(columns))
	for i, c := range columns {
		heading[i] = c.heading
	}
	rows = append([][]string{heading}, rows...)
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i := range row {
			row[i] = words.Printable(row[i])
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	s := faint
	for _, row := range rows {
		for i, cell := range row {
			pad := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			if columns[i].numeric {
				row[i] = pad + cell
			} else {
				row[i] = cell + pad
			}
		}
		p.WriteString("  " + p.paint(s, strings.TrimRight(strings.Join(row, "   "), " ")) + "\n")
		s = plain
	}
}

// first returns at most n items, and how many it leaves out.
func first[T any](items []T, n int) ([]T, int) {
	n = min(n, len(items))
	return items[:n], len(items) - n
}
