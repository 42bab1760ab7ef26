package plan

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// wholeDay makes a range of a condition that names one date, if the column has more to a day than a label.
func (b *binder) wholeDay(n pag.Node, written config.Condition) config.Condition {
	if b.hasTimes(n) {
		return written.WholeDay()
	}
	return written
}

func (b *binder) hasTimes(n pag.Node) bool {
	v := dataset.Var(n)
	return b.table.Dates(v) && b.table.Scale(v) != dataset.Binned &&
		slices.ContainsFunc(b.labels(n), func(label string) bool { return label != dataset.MissingLabel && !dataset.IsDay(label) })
}

// levelsOf returns the levels that have the value of a label. Declared levels are told apart by their spelling.
func (b *binder) levelsOf(at place, n pag.Node, label string) ([]dataset.Level, error) {
	if dataset.IsDay(label) && b.hasTimes(n) {
		return nil, at("%s has times of day, so name one date in each rule, or give a range such as {at_least: %s}", b.name(n), label)
	}
	first, err := b.level(at, n, label)
	levels := []dataset.Level{first}
	for i, other := range b.labels(n) {
		if dataset.Level(i) != first && b.job.Data.Levels[b.name(n)] == nil && dataset.SameValue(label, other) {
			levels = append(levels, dataset.Level(i))
		}
	}
	return levels, err
}
