package output

import (
	"bufio"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset/internal/cells"
)

type textEncoder struct {
	output    *bufio.Writer
	delimiter byte
	fields    []Field
	quoted    [][]string // by column and entry, so that each text is looked at once in a block
}

// Text starts a delimited file.
func Text(w io.Writer, delimiter byte, fields []Field) (Encoder, error) {
	e := &textEncoder{bufio.NewWriterSize(w, 64<<10), delimiter, fields, make([][]string, len(fields))}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = quote(f.Name)
	}
	_, err := e.output.WriteString(strings.Join(names, string(delimiter)) + "\n")
	return e, err
}

// quote also quotes the delimiters that are not in use, so that a reader can tell which is.
func quote(text string) string {
	if strings.ContainsAny(text, ",;|\t\"\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func (e *textEncoder) Encode(block cells.Block) error {
	for j, column := range block.Columns {
		e.quoted[j] = e.quoted[j][:0]
		for _, entry := range column.Entries {
			switch kind := e.fields[j].Type.Kind; {
			case kind == cells.Binary && !cells.IsText(entry.Text):
				entry.Text = hex.EncodeToString([]byte(entry.Text))
			case kind == cells.Binary, kind == cells.Text:
				entry.Text = quote(entry.Text)
			}
			e.quoted[j] = append(e.quoted[j], entry.Text)
		}
	}
	for row := range block.Rows {
		line := e.output.AvailableBuffer()
		for j := range block.Columns {
			line = append(append(line, e.quoted[j][block.Columns[j].Codes[row]]...), e.delimiter)
		}
		if line[len(line)-1] = '\n'; len(line) == len(block.Columns) {
			line = slices.Insert(line, 0, '"', '"') // or it would pass for a blank line
		}
		if _, err := e.output.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (e *textEncoder) Close() error { return e.output.Flush() }
