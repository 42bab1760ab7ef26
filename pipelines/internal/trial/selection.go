package trial

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

// checkSelections doubts a choice of rows that the treatment seems to move. The arms are then no longer alike among the chosen.
func (e examination) checkSelections() (*robustness.Doubt, error) {
	for _, s := range e.Selections {
		if doubt, err := e.checkSelection(s); doubt != nil || err != nil {
			return doubt, err
		}
	}
	return nil, nil
}

func (e examination) checkSelection(s Selection) (*robustness.Doubt, error) {
	if s.Table == nil {
		return nil, nil
	}
	if v, ok := s.Table.Var(e.Unit); ok {
		s.Table = s.Table.GroupedBy(v)
	}
	f, chosen := e.marked(s, false)
	d := drawsOf(f, nil)
	sides := d.tallies(2, func(row int) int { return indicator(chosen(row)) })
	rest, kept := sides[0], sides[1]
	worst := kept.versus(rest)
	if worst.p >= level || isWholeTrial(kept, rest) {
		return nil, nil
	}
	if len(e.Inputs) > 0 {
		f, chosen = e.marked(s, true)
		if explained, err := e.explainedByInputs(f, len(f.Columns)-len(s.Levels), chosen, level); explained || err != nil {
			return nil, err
		}
	}
	columns := strings.Join(s.Columns, ", ")
	return e.doubt(LateFilter, s.Columns,
		fmt.Sprintf("%s = %s has %s of the rows that `%s` chooses by %s, and %s of the others (%s). If %[1]s moves %[5]s, the arms are no longer alike among the chosen.",
			e.Treatment, d.labels[worst.arm], percent(kept.share(worst.arm)), s.Setting, columns, percent(rest.share(worst.arm)), result.PValue(worst.p)),
		fmt.Sprintf("If %s was settled before %s, add it to the assignment's depends_on. If not, take it out of `%s`.", columns, e.Treatment, s.Setting)), nil
}

// marked returns the rows of a selection that have one of the job's treatments, and which of them are chosen.
func (e examination) marked(s Selection, inputs bool) (*dataset.Frame, func(row int) bool) {
	names := slices.Sorted(maps.Keys(s.Levels))
	f := *e.frameOf(s.Table, inputs, names...)
	f.Columns = slices.Clone(f.Columns)
	x, labels := &f.Columns[0], e.Table.Labels(e.x)
	recoded := make([]dataset.Level, len(x.Labels))
	for level, label := range x.Labels {
		recoded[level] = dataset.Level(slices.Index(labels, label)) // -1 becomes Missing
	}
	x.Labels, x.Codes = labels, slices.Clone(x.Codes)
	for row, code := range x.Codes {
		if code != dataset.Missing {
			x.Codes[row] = recoded[code]
		}
	}
	marks := f.Columns[len(f.Columns)-len(names):]
	return &f, func(row int) bool {
		return !slices.ContainsFunc(marks, func(c dataset.FrameColumn) bool {
			return c.Codes[row] == dataset.Missing || c.Labels[c.Codes[row]] != s.Levels[c.Name]
		})
	}
}

// isWholeTrial reports whether the chosen rows look like an even trial, and the others like rows that were never in it.
func isWholeTrial(kept, rest tally) bool {
	even := kept.even()
	for arm, share := range even {
		if share > 0 && rest.mass[arm] == 0 {
			return kept.fit(even, 0).p >= level
		}
	}
	return kept.fit(even, 0).p >= 10*level && kept.plus(1, rest).fit(even, 0).p < level
}
