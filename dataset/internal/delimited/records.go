package delimited

import (
	"fmt"
	"math"
	"strings"
)

// Split passes each record of a small text to use, with its line and without its last empty cells.
// It passes over the same titles and blank rows as a Reader, but takes no record for the header.
func Split(text string, delimiter byte, use func(line int, cells []string)) error {
	r := &Reader{input: strings.NewReader(strings.TrimPrefix(text, "\ufeff")), line: 1}
	if err := r.fill(len(text) + 1); err != nil {
		return err
	}
	r.takeSeparatorLine(delimiter)
	records, err := r.sample(r.buffer, math.MaxInt)
	line, at := r.line, 0
	for _, record := range records[titles(records):] {
		line, at = line+countLines(r.buffer[at:record.start]), record.start
		for len(record.cells) > 1 && record.cells[len(record.cells)-1] == "" {
			record.cells = record.cells[:len(record.cells)-1]
		}
		use(int(line), record.cells)
	}
	if err != nil {
		if len(records) > 0 {
			line += countLines(r.buffer[at:records[len(records)-1].end])
		}
		return fmt.Errorf("line %d: %w", line, err)
	}
	return nil
}
