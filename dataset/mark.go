package dataset

import (
	"maps"
	"slices"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// ChosenColumn is the variable that [Options.Mark] adds. It is [Chosen] in the rows that meet every condition.
const (
	ChosenColumn = "(chosen)"
	Chosen       = "yes"
)

// A marker is conditions that drop no row.
type marker []*filter

func newMarker(conditions map[string]Condition, open func(name string) *intake) (m marker) {
	conditions = byCleanName(conditions)
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		m = append(m, newFilter(open(name), conditions[name]))
	}
	return m
}

// column returns the [ChosenColumn] of a block.
func (m marker) column(block cells.Block) (column cells.Column, err error) {
	failed := make([]bool, block.Rows)
	for _, f := range m {
		if _, err := f.apply(block, failed); err != nil {
			return column, err
		}
	}
	label := map[bool]string{false: Chosen, true: "no"}
	column.Codes, column.Entries = make([]uint16, block.Rows), []cells.Entry{{Text: label[failed[0]]}}
	for row := range failed {
		if failed[row] != failed[0] {
			column.Codes[row] = 1
		}
	}
	if slices.Contains(column.Codes, 1) {
		column.Entries = append(column.Entries, cells.Entry{Text: label[!failed[0]]})
	}
	return column, nil
}
