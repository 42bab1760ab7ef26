package report

import (
	"html/template"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// scorecardView draws the relative changes, since only those share an axis.
type scorecardView struct {
	words.Scorecard
	Axis   template.HTML
	Strips []template.HTML // beside the lines
	Notes  excerpt[result.Reason]
}

func scorecardViews(r *result.Result) (views []scorecardView) {
	for _, card := range first(words.Scorecards(r, mostRows), mostItems).Items {
		rows := make([]words.Row, len(card.Lines))
		for i, line := range card.Lines {
			rows[i] = line.Relative
		}
		a := axisOf(rows, nil)
		v := scorecardView{Scorecard: card, Axis: a.labels(), Notes: first(card.Reasons, mostItems)}
		for _, row := range rows {
			v.Strips = append(v.Strips, a.interval(row, nil))
		}
		views = append(views, v)
	}
	return views
}
