package words

import (
	"fmt"

	"github.com/dopag/dopag/pipelines/result"
)

// betweenGroups words a contrast at a condition that the treatments may change. It compares different units, so it is no effect.
func (q *query) betweenGroups(row *result.Contrast, f Figure) string {
	_, _, object := q.phrases(row)
	text := fmt.Sprintf("Setting %s may change %s, so the units where %s differ from one setting to another, and no effect is given. Between those groups, %s differs by ",
		List(q.Do), List(q.Moved), each(row.Given, q.Given, " is "), object)
	unit := ""
	if f.unit.points() {
		unit = " percentage points"
	}
	switch span := Span(row.Value); {
	case row.Estimate == nil && span == nil:
		return text + "an amount that no rows show."
	case row.Estimate == nil:
		return text + fmt.Sprintf("anything from %s%s (%s).", f.Range(), unit, q.versus(row))
	case span == nil:
		return text + fmt.Sprintf("%s%s (%s).", f.Point(), unit, q.versus(row))
	}
	return text + fmt.Sprintf("%s%s (%s; %s %s).", f.Point(), unit, q.versus(row), rangeHeading(row.Value, q.Status, q.level), f.Range())
}
