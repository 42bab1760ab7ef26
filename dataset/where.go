package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/internal/suggest"
)

// A filter is one condition of data.where.
type filter struct {
	*intake
	condition Condition
	span      Range
	onDates   bool // its levels are dates
	// The condition's levels by their spelling, their value and their folded spelling, and those that some row has met.
	levels      map[string][]string
	byValue     map[cellValue][]string
	folded, met map[string]bool
	found       map[string]sighting // the labels met, and a few others for a hint
}

// A match is what a filter found in a block.
type match struct {
	labels []sighting
	met    []string
	spelling
}

func newFilter(in *intake, c Condition) *filter {
	span, _ := c.Range() // Options.Validate has seen it
	c.Levels = cleanAll(c.Levels)
	f := &filter{
		intake: in, condition: c, span: span, onDates: areDates(c.Levels), levels: map[string][]string{}, byValue: map[cellValue][]string{},
		folded: map[string]bool{}, met: map[string]bool{}, found: map[string]sighting{},
	}
	for _, level := range c.Levels {
		f.levels[level], f.folded[foldLabel(level)] = []string{level}, true
		if v, ok := in.written(level); ok && !slices.Contains(in.declared, level) {
			f.byValue[v.asNumber()] = append(f.byValue[v.asNumber()], level)
		}
	}
	return f
}

// apply marks the rows of a block that fail the condition.
func (f *filter) apply(block cells.Block, dropped []bool) (m match, err error) {
	column := block.Columns[f.at]
	if f.condition.IsRange() {
		p, err := f.readStrictly(column, block.Origin)
		if err := f.checkKind(p); err != nil {
			return m, err
		}
		for row, x := range p.numbers {
			dropped[row] = dropped[row] || !f.span.Contains(x)
		}
		return match{spelling: p.spelling}, err
	}
	wanted := make([]bool, len(column.Entries))
	for code, entry := range column.Entries {
		label := cmp.Or(f.label(entry.Text), MissingLabel)
		levels := f.selecting(label)
		wanted[code], m.met = len(levels) > 0, append(m.met, levels...)
		m.labels = append(m.labels, sighting{text: label, origin: block.Origin, position: entry.First})
	}
	for row, code := range column.Codes {
		dropped[row] = dropped[row] || !wanted[code]
	}
	if f.onDates && f.declared == nil {
		return m, f.checkDates(m.labels)
	}
	return m, nil
}

// selecting returns the levels of the condition that select a label. Declared levels are told apart by their spelling.
func (f *filter) selecting(label string) []string {
	levels := f.levels[label]
	if len(f.byValue) == 0 {
		return levels
	}
	if v, ok := f.valueOf(label); ok {
		if levels = slices.Concat(levels, f.byValue[v.asNumber()]); v != v.day() {
			levels = append(levels, slices.DeleteFunc(slices.Clone(f.byValue[v.day()]), func(level string) bool { return !IsDay(level) })...)
		}
	}
	return levels
}

func (f *filter) wants(label string) bool { return len(f.selecting(label)) > 0 }

// checkSpellings refuses a label that is wanted beside one that differs from it only in case, as a variable would.
func (f *filter) checkSpellings() error {
	for _, twins := range spellings(slices.Sorted(maps.Keys(f.found)), foldLabel) {
		if slices.ContainsFunc(twins, f.wants) && f.declared == nil {
			return f.errTwins(new(f.found[twins[0]]), new(f.found[twins[1]]))
		}
	}
	return nil
}

// checkKind refuses to compare dates with numbers.
func (f *filter) checkKind(p piece) error {
	if f.span.Dates && p.stray != nil {
		return f.errNoDate(p.stray)
	}
	for style, first := range p.styles {
		if first != nil && (numberStyle(style) == dated) != f.span.Dates {
			return f.errorf("data.where wants it %v, which cannot be said of %v; compare dates with dates, and numbers with numbers", f.condition, first)
		}
	}
	return nil
}

func (f *filter) merge(m match) {
	f.add(m.spelling)
	for _, level := range m.met {
		f.met[level] = true
	}
	for _, s := range m.labels {
		if _, known := f.found[s.text]; !known && (len(f.found) < MaxFoundLevels || f.folded[foldLabel(s.text)]) {
			s.text = strings.Clone(s.text)
			f.found[s.text] = s
		}
	}
}

// unused names the levels that no row has.
func (f *filter) unused() []Notice {
	absent := slices.DeleteFunc(slices.Clone(f.condition.Levels), func(level string) bool { return f.met[level] })
	if len(absent) == 0 {
		return nil
	}
	hint := ""
	if len(f.found) < MaxFoundLevels {
		hint = suggest.Hint(absent[0], slices.Sorted(maps.Keys(f.found)))
	}
	return []Notice{f.notice(UnusedLevels, "no row has the levels %s of data.where%s", quoteFew(absent), hint)}
}

func errNoMatch(filters []*filter) error {
	var conditions []string
	for _, f := range filters {
		if unused := f.unused(); len(unused) > 0 {
			return fmt.Errorf("no row is left: %s", unused[0].Message)
		}
		conditions = append(conditions, fmt.Sprintf("%s is %v", f.name, f.condition))
	}
	return fmt.Errorf("data.where leaves no row: there is none in which %s", strings.Join(conditions, " and "))
}
