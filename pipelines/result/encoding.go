package result

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Encode returns the bytes of result.json.
func (r *Result) Encode() ([]byte, error) {
	var compact bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return nil, err
	}
	return indent(compact.Bytes()), nil
}

// Decode reads result.json as this or any earlier release wrote it.
func Decode(data []byte) (*Result, error) {
	var r Result
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("not a dopag result: %w", err)
	}
	switch {
	case r.Format < 1:
		return nil, fmt.Errorf("not a dopag result: it has no format number")
	case r.Format > Format:
		return nil, fmt.Errorf("the result has format %d and this release reads up to %d; upgrade dopag", r.Format, Format)
	}
	return &r, nil
}

// Values up to this long stay on one line. A wide table has 100,000 separations,
// which would take a dozen lines each under json.Indent.
const oneLine = 240

func indent(compact []byte) []byte {
	out := make([]byte, 0, len(compact)*9/8)
	depth := 0
	newline := func() {
		out = append(out, '\n')
		for range depth {
			out = append(out, ' ', ' ')
		}
	}
	for i := 0; i < len(compact); i++ {
		c := compact[i]
		if n := unbroken(compact[i:]); n > 0 {
			out = append(out, compact[i:i+n]...)
			i += n - 1
			continue
		}
		if c == '}' || c == ']' {
			depth--
			newline()
		}
		out = append(out, c)
		switch c {
		case '{', '[':
			depth++
			newline()
		case ',':
			newline()
		case ':':
			out = append(out, ' ')
		}
	}
	return out
}

// unbroken returns the length of the string, or short object or array, that b starts with, or 0.
func unbroken(b []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(b) && (i < oneLine || depth == 0); i++ {
		switch c := b[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case depth == 0:
			return 0
		case c == '}' || c == ']':
			depth--
		}
		if depth == 0 && !quoted {
			return i + 1
		}
	}
	return 0
}
