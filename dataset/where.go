package dataset

import (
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
	found     map[string]bool // the labels met, and a few others for a hint
}

// A match is what a filter found in a block.
type match struct {
	labels []string
	spelling
}

func newFilter(in *intake, c Condition) *filter {
	span, _ := c.Range() // Options.Validate has seen it
	c.Levels = cleanAll(c.Levels)
	return &filter{in, c, span, map[string]bool{}}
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
		label := f.label(entry.Text)
		if label == "" {
			label = MissingLabel
		}
		wanted[code], m.labels = slices.Contains(f.condition.Levels, label), append(m.labels, label)
	}
	for row, code := range column.Codes {
		dropped[row] = dropped[row] || !wanted[code]
	}
	return m, nil
}

// checkKind refuses to compare dates with numbers.
func (f *filter) checkKind(p piece) error {
	if f.span.Dates && p.stray != nil {
		return f.errorf("%v is not a date such as 2026-12-31 or 2026-12-31 23:59:59, which data.where needs; other forms can be read in two ways", p.stray)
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
	for _, label := range m.labels {
		if !f.found[label] && (len(f.found) < MaxFoundLevels || slices.Contains(f.condition.Levels, label)) {
			f.found[strings.Clone(label)] = true
		}
	}
}

// unused names the levels that no row has.
func (f *filter) unused() []Notice {
	absent := slices.DeleteFunc(slices.Clone(f.condition.Levels), func(level string) bool { return f.found[level] })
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
