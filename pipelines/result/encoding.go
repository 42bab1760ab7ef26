package result

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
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

// Decode reads result.json as this or any earlier release wrote it. The rows of a query share their equal [Levels].
func Decode(data []byte) (*Result, error) {
	var file struct {
		Result
		Queries []storedQuery `json:"queries"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("not a dopag result: %w", err)
	}
	r := file.Result
	if file.Queries != nil {
		r.Queries = make([]Query, len(file.Queries))
	}
	for i, q := range file.Queries {
		r.Queries[i] = q.Query
		r.Queries[i].Effects, r.Queries[i].Contrasts = q.Effects, q.Contrasts
	}
	switch {
	case r.Format < 1:
		return nil, fmt.Errorf("not a dopag result: it has no format number")
	case r.Format > Format:
		return nil, fmt.Errorf("the result has format %d and this release reads up to %d; upgrade dopag", r.Format, Format)
	}
	return &r, nil
}

// A storedQuery is read with one map for each combination of levels.
// A map for each of a row's columns would take ten times the memory of its numbers.
type storedQuery struct {
	Query
	Effects   storedEffects   `json:"effects"`
	Contrasts storedContrasts `json:"contrasts"`
}

type (
	storedEffects   []Effect
	storedContrasts []Contrast
)

func (rows *storedEffects) UnmarshalJSON(data []byte) (err error) {
	*rows, err = decodeRows(data, func(c Contrast) Effect { return Effect{c.Do, c.Given, c.Outcome, c.Value, c.Naive} })
	return err
}

func (rows *storedContrasts) UnmarshalJSON(data []byte) (err error) {
	*rows, err = decodeRows(data, func(c Contrast) Contrast { return c })
	return err
}

// decodeRows reads each row of a list as a contrast, which has all the keys of an effect.
func decodeRows[Row any](data []byte, convert func(Contrast) Row) (rows []Row, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, _ := decoder.Token(); first != json.Delim('[') {
		err = json.Unmarshal(data, &rows) // null, or a fault
		return rows, err
	}
	rows, shared := []Row{}, map[string]Levels{"": nil}
	levels := func(text json.RawMessage) Levels {
		if _, seen := shared[string(text)]; !seen {
			var l Levels
			err = cmp.Or(err, json.Unmarshal(text, &l))
			shared[string(text)] = l
		}
		return shared[string(text)]
	}
	var stored struct {
		Contrast
		Do      json.RawMessage `json:"do"`
		Versus  json.RawMessage `json:"versus"`
		Given   json.RawMessage `json:"given"`
		Outcome json.RawMessage `json:"outcome"`
	}
	for err == nil && decoder.More() {
		stored.Contrast, stored.Do, stored.Versus, stored.Given, stored.Outcome = Contrast{}, nil, nil, nil, nil
		err = decoder.Decode(&stored)
		c := stored.Contrast
		c.Do, c.Versus, c.Given, c.Outcome = levels(stored.Do), levels(stored.Versus), levels(stored.Given), levels(stored.Outcome)
		rows = append(rows, convert(c))
	}
	return rows, err
}

// Spell writes the levels as in `A=1, B="x,y"`. It quotes what could be read two ways, so equal texts mean equal levels.
func (l Levels) Spell() string {
	quote := func(text string) string {
		if strings.ContainsAny(text, `,="|`) {
			return strconv.Quote(text)
		}
		return text
	}
	parts := make([]string, 0, len(l))
	for _, name := range slices.Sorted(maps.Keys(l)) {
		parts = append(parts, quote(name)+"="+quote(l[name]))
	}
	return strings.Join(parts, ", ")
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
