package dataset

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/dataset/internal/delimited"
)

// Any text can be a label, so a line of a text file that is not data would pass
// unnoticed. These checks look for the usual ones, once all labels are known.

// commonRows is how often labels must occur for one that occurs once to stand out.
const commonRows = 5

func checkTotals(end delimited.Ending, columns []*intake) error {
	label := end.Totals
	if label == "" || slices.ContainsFunc(columns, func(in *intake) bool {
		_, recoded := in.recode[label]
		return recoded || slices.Contains(in.declared, label)
	}) {
		return nil
	}
	return fmt.Errorf("%s: the last row starts with %q and looks like a row of totals; delete it, or list the label in data.levels", end.At(end.TotalsLine), label)
}

// checkHeader refuses a file in which every name is also a label of its column.
func (l *loader) checkHeader() error {
	numbered := true // as pandas names columns by default
	for i, in := range l.variables {
		if _, seen := in.index[in.name]; !seen || in.declared != nil {
			return nil
		}
		numbered = numbered && in.name == strconv.Itoa(i)
	}
	if len(l.variables) == 1 || numbered {
		return nil
	}
	first := l.variables[0]
	return fmt.Errorf("every column's name is also one of its values, as is %v: the header is repeated or absent; "+
		"mend the file, set data.skip_lines, or list the labels in data.levels", &first.labels[first.index[first.name]])
}

// checkFirstRow refuses a first row that has only texts that no other row has.
func (l *loader) checkFirstRow() error {
	line := int64(math.MaxInt64)
	for _, in := range l.variables {
		if len(in.labels) > 0 {
			line = min(line, in.labels[0].position)
		}
		if in.missing.rows > 0 {
			line = min(line, in.missing.position)
		}
	}
	var odd []string
	for _, in := range l.variables {
		if in.missing.rows > 0 && (in.missing.position == line || len(in.labels) == 0 && !in.measured.Load()) {
			continue
		}
		if l.count != nil || in.measured.Load() || in.declared != nil {
			return nil // these refuse such a text themselves
		}
		first := in.labels[0]
		if _, number := plainNumber(first.text); number || first.rows > 1 {
			return nil
		}
		if l.total >= commonRows*int64(len(in.labels)) {
			odd = append(odd, first.text)
		}
	}
	if len(odd) < 2 {
		return nil
	}
	return fmt.Errorf("line %d: no other row has any of its labels (%s), so it looks like a row of units or a second header; "+
		"delete it, set data.skip_lines if it is the true header, or list the labels in data.levels", line, quoteFew(odd))
}

// checkLastCell refuses a file that stops in the middle of a common label.
func (l *loader) checkLastCell(end delimited.Ending) error {
	cell := end.LastCell
	last := slices.IndexFunc(l.variables, func(in *intake) bool { return in.name == end.LastColumn })
	if !end.Unended || last < 0 || l.count != nil {
		return nil
	}
	in := l.variables[last]
	seen := append(slices.Clip(in.labels), in.missing)
	at := slices.IndexFunc(seen, func(s sighting) bool {
		return s.position == end.LastLine && s.text == cell && s.origin.File == end.File
	})
	if at < 0 || slices.Contains(in.declared, cell) || cell != "" && in.kind() == KindMeasurement {
		return nil
	}
	for _, whole := range in.labels {
		if whole.rows >= commonRows && strings.HasPrefix(whole.text, cell) {
			return in.errorf("the file stops at %v, which no other row has, so it seems cut short; if it is whole, end it with a line break", &seen[at])
		}
	}
	return nil
}

// checkDrift refuses text files that spell one value in two ways, as pandas turns 1 into 1.0 on a day with a gap.
func (l *loader) checkDrift() error {
	for _, in := range l.variables {
		if in.measured.Load() {
			continue
		}
		firsts := map[cellValue]*sighting{}
		for i := range in.labels {
			s := &in.labels[i]
			value, number := in.valueOf(s.text)
			value = value.asNumber()
			switch first := firsts[value]; {
			case !number:
			case first == nil:
				firsts[value] = s
			case first.origin.File != s.origin.File && in.declared == nil && !in.numeric && in.kind() == KindCategorical:
				return in.errorf("the files spell one value as %v and as %v; merge them with data.recode, as in {%s: {%q: %q}}, "+
					"or list both in data.levels to keep them apart", first, s, in.name, s.text, first.text)
			}
		}
	}
	return nil
}
