package dataset

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A cellValue is a number, an instant or a truth value, in the one spelling that all its spellings share.
type cellValue string

// valueOf returns what a text spells. It reports false for a word, a padded code such as 007, and a number in doubt.
func (n notation) valueOf(text string) (cellValue, bool) {
	if truth, ok := parseTruth(text); ok {
		return map[bool]cellValue{true: "true", false: "false"}[truth], true
	}
	x, style, err := parseQuantity(text, n.decimal)
	switch whole, fraction, _ := strings.Cut(text, "."); {
	case err != nil, style == padded, style == infinite, style == commaOrGroup, style == pointOrGroup && n.semicolons:
		return "", false
	case len(whole) > 15 && strings.Trim(whole, "-"+digits) == "" && strings.Trim(fraction, "0") == "":
		return cellValue(whole), true // distinct ids can share a float
	}
	return cellValue(spellNumber(x+0, style == dated)), true
}

// spelling returns the one spelling of a label's value, or the label if it has none.
func (n notation) spelling(label string) string {
	if v, ok := n.valueOf(label); ok {
		return string(v.asNumber())
	}
	return label
}

func parseTruth(text string) (truth, ok bool) {
	truth = strings.EqualFold(text, "true")
	return truth, truth || strings.EqualFold(text, "false")
}

// asNumber makes 1 of true and 0 of false, as programs do when they save a table.
func (v cellValue) asNumber() cellValue {
	switch v {
	case "true":
		return "1"
	case "false":
		return "0"
	}
	return v
}

// day returns the date of an instant, and any other value as it is.
func (v cellValue) day() cellValue {
	date, _, _ := strings.Cut(string(v), " ")
	return cellValue(date)
}

// written returns the value of a text in a job, whose numbers have a point whatever the file's have.
func (n notation) written(text string) (cellValue, bool) {
	if v, ok := (notation{}).valueOf(text); ok {
		return v, true
	}
	return n.valueOf(text)
}

// SameValue reports whether a level in a job spells the value of a label, as 1 does those of 1.0 and true.
func SameValue(level, label string) bool {
	want, wanted := notation{}.valueOf(Clean(level))
	got, valued := notation{}.valueOf(label)
	return Clean(level) == label || wanted && valued && want.asNumber() == got.asNumber()
}

// IsDay reports whether a text is a date without a time.
func IsDay(text string) bool {
	_, ok := parseDate(text)
	return ok && len(text) == len(time.DateOnly)
}

// areDates reports whether some levels are dates, and none is anything else.
func areDates(levels []string) bool {
	levels = slices.DeleteFunc(slices.Clone(levels), func(level string) bool { return level == MissingLabel })
	return len(levels) > 0 && !slices.ContainsFunc(levels, func(level string) bool {
		_, isDate := parseDate(level)
		return !isDate
	})
}

// checkDates refuses a label that is to be compared with dates, and is none. It would silently match nothing.
func (in *intake) checkDates(labels []sighting) error {
	for _, s := range labels {
		if _, isDate := parseDate(s.text); !isDate && s.text != "" && s.text != MissingLabel && !slices.Contains(usualMarkers, s.text) {
			return in.errNoDate(&s)
		}
	}
	return nil
}

func (in *intake) errNoDate(s *sighting) error {
	return in.errorf("%v is not a date such as 2026-12-31 or 2026-12-31 23:59:59, but is compared with one; other forms can be read in two ways", s)
}

// A meaning is the label that the job gives to some cells, which is "" if they are missing.
type meaning struct {
	label string
	used  *atomic.Bool // of a marker
}

// meanings has what the job says of a column's cells. One that is spelled as the job spells it needs no more thought.
type meanings struct {
	bySpelling map[string]meaning
	byValue    map[cellValue]meaning
	byFolding  map[string]meaning // only for the levels of a log, in the rows of a later day
}

// add gives a meaning to a text and to its value, unless they have one.
func (m *meanings) add(n notation, text string, means meaning) {
	if m.bySpelling == nil {
		m.bySpelling, m.byValue = map[string]meaning{}, map[cellValue]meaning{}
	}
	if _, taken := m.bySpelling[text]; !taken {
		m.bySpelling[text] = means
	}
	if v, ok := n.written(text); ok {
		if means.used == nil { // a marker holds for all columns, so 0 must not take every false
			v = v.asNumber()
		}
		if _, taken := m.byValue[v]; !taken {
			m.byValue[v] = means
		}
	}
}

// know adds the levels that a log had.
func (m *meanings) know(n notation, levels []string) {
	m.byFolding = map[string]meaning{}
	for _, level := range slices.Backward(levels) {
		m.byFolding[foldLabel(level)] = meaning{label: level}
	}
	for _, level := range levels {
		m.add(n, level, meaning{label: level})
	}
}

func (m *meanings) find(n notation, text string) (meaning, bool) {
	if means, ok := m.bySpelling[text]; ok || len(m.byValue)+len(m.byFolding) == 0 {
		return means, ok
	}
	if v, ok := n.valueOf(text); ok {
		if means, ok := m.byValue[v]; ok {
			return means, true
		}
		if means, ok := m.byValue[v.asNumber()]; ok && means.used == nil {
			return means, true
		}
		means, ok := m.byFolding[string(v.day())]
		return means, ok
	}
	if len(m.byFolding) == 0 {
		return meaning{}, false
	}
	means, ok := m.byFolding[foldLabel(text)]
	return means, ok
}

// numbers lists those that have a meaning in any spelling.
func (m *meanings) numbers(n notation) (numbers []float64) {
	for _, text := range slices.Sorted(maps.Keys(m.bySpelling)) {
		for _, decimal := range []rune{0, n.decimal} {
			if x, _, err := parseNumber(text, decimal); err == nil && !slices.Contains(numbers, x) {
				numbers = append(numbers, x)
			}
		}
	}
	return numbers
}

// markers are the texts that the job calls missing, each with whether a cell has matched it.
type markers map[string]*atomic.Bool

func newMarkers(texts []string) markers {
	if texts == nil {
		return nil
	}
	m := markers{}
	for _, text := range cleanAll(texts) {
		m[text] = new(atomic.Bool)
	}
	return m
}

// unused names the markers that no cell has matched. Two of one value count as one.
func (m markers) unused() []Notice {
	texts := slices.Sorted(maps.Keys(m))
	absent := slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		return text == "" || slices.ContainsFunc(texts, func(other string) bool { return m[other].Load() && SameValue(text, other) })
	})
	if len(absent) == 0 {
		return nil
	}
	return []Notice{{UnusedMarker, []string{}, "no cell in use has the markers " + quoteFew(absent) + " of data.missing_markers"}}
}
