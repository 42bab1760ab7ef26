// Package source reads the small text files that describe graphs, networks and
// knowledge, and words errors with their file and line.
package source

import (
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 64 << 20

// Text is a file's content, without a byte order mark and with "\n" line ends.
type Text struct{ Name, Content string }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read reads all of r, which must not be empty. The name is for error messages.
func Read(r io.Reader, name string) (Text, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return Text{}, fmt.Errorf("%s: %w", name, err)
	}
	if len(content) > maxBytes {
		return Text{}, fmt.Errorf("%s: the file is larger than the limit of %d MiB", name, maxBytes>>20)
	}
	t := Text{name, lineEnds.Replace(string(content))}
	if strings.TrimSpace(t.Content) == "" {
		return Text{}, t.Errorf(1, "the file is empty")
	}
	for number, line := range t.Lines() {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return Text{}, t.Errorf(number, "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return t, nil
}

// Lines yields each line, trimmed of white space, with its number from 1.
func (t Text) Lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(t.Content) {
			if number++; !yield(number, strings.TrimSpace(line)) {
				return
			}
		}
	}
}

// LineAt returns the number of the line that holds a byte offset.
func (t Text) LineAt(offset int) int {
	return 1 + strings.Count(t.Content[:min(max(offset, 0), len(t.Content))], "\n")
}

// Errorf is fmt.Errorf with "name:line: " in front. Line 0 is unknown, and left out.
func (t Text) Errorf(line int, format string, args ...any) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", t.Name, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s:%d: %w", t.Name, line, fmt.Errorf(format, args...))
}
