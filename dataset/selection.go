package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/internal/suggest"
)

// rowIndexName matches the names under which R and pandas save a row index.
var rowIndexName = regexp.MustCompile(`^(|Unnamed: 0|__index_level_\d+__)$`)

// An UnknownColumnError is a setting that names a column which the data lack.
type UnknownColumnError struct {
	Setting string // its key in a job file, such as data.columns
	Column  string
	Hint    string // a clause to follow the message, which starts with its punctuation; or empty
}

func (e *UnknownColumnError) Error() string {
	return fmt.Sprintf("%s: there is no column %q%s", e.Setting, e.Column, e.Hint)
}

// A header has the names of a file's columns.
type header struct {
	names     []string
	positions map[string][]int
}

func newHeader(names []string) header {
	h := header{cleanAll(names), make(map[string][]int, len(names))}
	for i, name := range h.names {
		h.positions[name] = append(h.positions[name], i)
	}
	return h
}

// variables returns the names of the variables to load. A one-hot variable takes the place of its first column.
func (h header) variables(o Options) ([]string, error) {
	if len(h.names) == 0 || len(h.names) > MaxFileColumns {
		return nil, fmt.Errorf("there are %d columns, and the limit is from 1 to %d", len(h.names), MaxFileColumns)
	}
	if err := h.checkNamed(o); err != nil {
		return nil, err
	}
	listed := cleanAll(o.Columns)
	if len(listed) == 0 {
		for i, name := range h.names {
			if name == "" && i > 0 {
				return nil, fmt.Errorf("column %d has no name; name it, choose the others in data.columns, or set data.skip_lines if the header is a later line", i+1)
			}
			if !rowIndexName.MatchString(name) {
				listed = append(listed, name)
			}
		}
	}
	passed, joined := setOf(o.Exclude), map[string]string{}
	for _, s := range o.roles() {
		maps.Copy(passed, setOf(s.columns))
	}
	for name, indicators := range byCleanName(o.OneHot) {
		for _, indicator := range cleanAll(indicators) {
			joined[indicator] = name
		}
	}
	for _, name := range cleanAll(slices.Concat(o.Segments, o.keptTime())) {
		listed = append(listed, name)
		delete(passed, name)
	}
	var names []string
	for _, name := range listed {
		if name = cmp.Or(joined[name], name); !passed[name] {
			names, passed[name] = append(names, name), true
		}
	}
	if len(names) == 0 {
		return nil, errors.New("no column is left to load; see data.columns and data.exclude")
	}
	return names, nil
}

// position returns the one place of a name that is in the header.
func (h header) position(name string) (int, error) {
	at := h.positions[name]
	if len(at) > 1 {
		return 0, fmt.Errorf("duplicate header: columns %d and %d are both named %q; rename one, or leave them out with data.exclude", at[0]+1, at[1]+1, name)
	}
	if err := checkText(name); err != nil {
		return 0, fmt.Errorf("the name of column %d: %w", at[0]+1, err)
	}
	return at[0], nil
}

// variableSettings lists the settings that say how to read variables.
func (o Options) variableSettings() []setting {
	return []setting{
		{"by", o.Segments},
		{"data.bins", slices.Sorted(maps.Keys(o.Bins))},
		{"data.levels", slices.Sorted(maps.Keys(o.Levels))},
		{"data.numeric", o.Numeric},
		{"data.time", o.keptTime()},
	}
}

// checkNamed requires every column that o names to be in the header, or to be a one-hot variable.
func (h header) checkNamed(o Options) error {
	joins := byCleanName(o.OneHot)
	for _, name := range slices.Sorted(maps.Keys(joins)) {
		if h.positions[name] != nil {
			return fmt.Errorf("data.one_hot: there is already a column %q; give the joined variable another name", name)
		}
	}
	ofVariables := append(o.variableSettings(), setting{"data.columns", o.Columns}, setting{"data.exclude", o.Exclude},
		setting{"data.nominal", o.Nominal}, setting{"data.recode", slices.Sorted(maps.Keys(o.Recode))})
	for i, s := range slices.Concat(ofVariables, o.roles(), []setting{{"data.where", slices.Sorted(maps.Keys(o.Where))}, {"data.where", slices.Sorted(maps.Keys(o.Mark))}}) {
		for _, name := range cleanAll(s.columns) {
			if (name == "" || h.positions[name] == nil) && (joins[name] == nil || i >= len(ofVariables)) {
				return &UnknownColumnError{s.key, name, h.hint(name)}
			}
		}
	}
	return nil
}

func (h header) hint(name string) string {
	switch {
	case !utf8.ValidString(strings.Join(h.names, "")):
		return ", and the header " + errEncoding.Error()
	case len(h.names) == 1:
		return fmt.Sprintf("; the only one is %.60q, so data.delimiter may need setting", h.names[0])
	case slices.Contains(h.names[1:], ""):
		return suggest.Hint(name, h.names) + "; if the header is a later line, set data.skip_lines"
	}
	return suggest.Hint(name, h.names)
}

var errEncoding = errors.New("is not UTF-8; save the file as UTF-8, or name its encoding in data.encoding, such as windows-1252")

// checkText refuses a name or a label that could not be shown.
func checkText(text string) error {
	if len(text) > MaxLabelBytes {
		return fmt.Errorf("%.20q... has %d bytes, over the limit of %d; leave the column out with data.exclude", text, len(text), MaxLabelBytes)
	}
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return fmt.Errorf("%.40q %w", text, errEncoding)
	}
	return nil
}

// byCleanName returns settings under the names that the header would have.
func byCleanName[T any](settings map[string]T) map[string]T {
	cleaned := make(map[string]T, len(settings))
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		cleaned[cells.Clean(name)] = settings[name]
	}
	return cleaned
}

// setOf returns names as the header would have them.
func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[cells.Clean(name)] = true
	}
	return set
}
