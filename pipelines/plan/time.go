package plan

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/result"
)

// noteGuessedTime says that the time was guessed, if that changes some question's intervals.
func (b *binder) noteGuessedTime(questions []identify.Query) {
	c := b.table.Calendar()
	if c == nil || !c.Guessed || slices.ContainsFunc(b.notices, func(n result.Reason) bool { return n.Code == result.Code(dataset.GuessedTime) }) {
		return
	}
	for _, q := range questions {
		f := b.table.UnloggedFrame(estimate.Columns(q.Do)...)
		for i := range f.Columns {
			if f.TimeClustering(&f.Columns[i]).InSpells() {
				b.adopt([]dataset.Notice{c.Notice()})
				return
			}
		}
	}
}
