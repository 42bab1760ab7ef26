package plan

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/config"
)

// addUnitAsBlock makes the column of data.unit a variable too, if some treatment was assigned within its units.
func (b *binder) addUnitAsBlock() (err error) {
	unit := dataset.Clean(b.job.Data.Unit)
	within := func(a config.Assignment) bool {
		return slices.ContainsFunc(a.DependsOn, func(name string) bool { return dataset.Clean(name) == unit })
	}
	if _, is := b.table.Var(unit); !is && b.table.HasUnits() && slices.ContainsFunc(b.job.Knowledge.Assignments, within) {
		b.table, err = b.table.WithUnitsAs(unit)
	}
	return err
}
