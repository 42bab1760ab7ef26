package dataset

import (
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

// selectColumns returns the positions in header of the variables to load,
// followed by that of the count column if there is one.
func selectColumns(header []string, o Options) ([]int, error) {
	if len(header) == 0 || len(header) > MaxFileColumns {
		return nil, fmt.Errorf("there are %d columns, and the limit is from 1 to %d", len(header), MaxFileColumns)
	}
	positions := make(map[string][]int, len(header))
	for i, name := range header {
		positions[name] = append(positions[name], i)
	}
	if err := checkNamed(header, positions, o); err != nil {
		return nil, err
	}

	names := cleanAll(o.Columns)
	if len(names) == 0 {
		for i, name := range header {
			if name == "" && i > 0 {
				return nil, fmt.Errorf("column %d has no name; name it, choose the others in data.columns, or set data.skip_lines if the header is a later line", i+1)
			}
			if !rowIndexName.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	count, excluded := cells.Clean(o.Count), cleanAll(o.Exclude)
	names = slices.DeleteFunc(names, func(name string) bool { return name == count || slices.Contains(excluded, name) })
	for _, name := range cleanAll(o.Segments) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("no column is left to load; see data.columns and data.exclude")
	}
	if o.Count != "" {
		names = append(names, count)
	}

	selected := make([]int, len(names))
	for i, name := range names {
		at := positions[name]
		if len(at) > 1 {
			return nil, fmt.Errorf("duplicate header: columns %d and %d are both named %q; rename one, or leave them out with data.exclude", at[0]+1, at[1]+1, name)
		}
		if err := checkText(name); err != nil {
			return nil, fmt.Errorf("the name of column %d: %w", at[0]+1, err)
		}
		selected[i] = at[0]
	}
	return selected, nil
}

// checkNamed requires every column that o names to be in the header.
func checkNamed(header []string, positions map[string][]int, o Options) error {
	var count []string
	if o.Count != "" {
		count = []string{o.Count}
	}
	for _, setting := range []struct {
		key   string
		names []string
	}{
		{"data.columns", o.Columns},
		{"data.exclude", o.Exclude},
		{"data.count", count},
		{"by", o.Segments},
		{"data.bins", slices.Sorted(maps.Keys(o.Bins))},
		{"data.levels", slices.Sorted(maps.Keys(o.Levels))},
		{"data.recode", slices.Sorted(maps.Keys(o.Recode))},
	} {
		for _, name := range cleanAll(setting.names) {
			if name != "" && positions[name] != nil {
				continue
			}
			if all := strings.Join(header, ""); !utf8.ValidString(all) {
				return fmt.Errorf("%s: there is no column %q, and the header %w", setting.key, name, errEncoding)
			}
			hint := suggest.Hint(name, header)
			if len(header) == 1 {
				hint = fmt.Sprintf("; the only one is %.60q, so data.delimiter may need setting", header[0])
			} else if slices.Contains(header[1:], "") {
				hint += "; if the header is a later line, set data.skip_lines"
			}
			return fmt.Errorf("%s: there is no column %q%s", setting.key, name, hint)
		}
	}
	return nil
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
