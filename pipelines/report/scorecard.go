package report

import (
	"html/template"
	"slices"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// scorecardView draws the relative changes, since only those share an axis.
type scorecardView struct {
	words.Scorecard
	Sections map[string]int // by query
	Axis     template.HTML
	Strips   []template.HTML // beside the lines
	Notes    excerpt[result.Reason]
}

// scorecardViews also returns the answers that are on none.
func scorecardViews(r *result.Result, answers []summaryLine) (views []scorecardView, rest []summaryLine) {
	sections := map[string]int{}
	for _, a := range answers {
		sections[a.Name] = a.Number
	}
	for _, card := range first(words.Scorecards(r, mostRows), mostItems).Items {
		rows := make([]words.Row, len(card.Lines))
		for i, line := range card.Lines {
			rows[i] = line.Relative
		}
		a := axisOf(rows, nil)
		v := scorecardView{Scorecard: card, Sections: sections, Axis: a.labels(), Notes: first(card.Reasons, mostItems)}
		for _, row := range rows {
			v.Strips = append(v.Strips, a.interval(row, nil))
		}
		views = append(views, v)
		answers = slices.DeleteFunc(answers, func(a summaryLine) bool { return card.Shows(a.Name) })
	}
	return views, answers
}
