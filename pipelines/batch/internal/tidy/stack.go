package tidy

import (
	"fmt"
	"slices"
)

// Append adds the rows of the same table of another job of the file.
func (t *Table) Append(more Table) error {
	if !slices.EqualFunc(t.columns, more.columns, func(a, b column) bool { return a.name == b.name }) {
		return fmt.Errorf("the jobs' tables of %s have different columns, so they are not of one run", t.Name)
	}
	t.rows += more.rows
	for i, c := range more.columns {
		own := &t.columns[i]
		own.texts, own.numbers, own.integers = append(own.texts, c.texts...), append(own.numbers, c.numbers...), append(own.integers, c.integers...)
	}
	return nil
}
