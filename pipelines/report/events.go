package report

import (
	"fmt"
	"html/template"
	"strings"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// eventsView is an event-study plot: time runs across, and the effect up.
type eventsView struct {
	*words.EventStudy
	Picture template.HTML
	Numbers plot
}

func newEventsView(a words.Answer) *eventsView {
	s := a.Events
	if s == nil {
		return nil
	}
	rows := make([]words.Row, len(s.Events))
	for i, e := range s.Events {
		rows[i] = words.Row{Value: e.Value, Unit: s.Unit}
	}
	first, last := s.Events[0], s.Events[len(s.Events)-1]
	width := first.To - first.From + 1
	from, to := min(first.From, -width), max(last.To+1, width)
	across := func(step float64) float64 { return 100 * (step - float64(from)) / float64(to-from) }
	effect := axisOf(rows, nil)
	height := func(y float64) float64 { return 100 - effect.share(y) }

	var svg strings.Builder
	line := func(class string, x1, y1, x2, y2 float64) {
		fmt.Fprintf(&svg, `<line class="%s" x1="%.1f%%" y1="%.1f%%" x2="%.1f%%" y2="%.1f%%"/>`, class, x1, y1, x2, y2)
	}
	effect.labelsUp(&svg, height, true)
	line("zero", 0, height(0), 100, height(0))
	line("threshold", across(0), 0, across(0), 100)
	const mostLabels = 10
	every := width * ((to-from)/width/mostLabels + 1)
	for step := from / every * every; step < to; step += every {
		fmt.Fprintf(&svg, `<text class="step" x="%.1f%%" y="100%%" dy="18">%s</text>`, across(float64(step)+0.5), words.Steps(result.Event{From: step, To: step}))
	}
	fmt.Fprintf(&svg, `<circle class="base" cx="%.1f%%" cy="%.1f%%" r="4"/>`, across(-float64(width)/2), height(0))
	for _, e := range s.Events {
		x, class := across(float64(e.From+e.To+1)/2), "after"
		if e.From < 0 {
			class = "before"
		}
		fmt.Fprintf(&svg, `<g class="%s">`, class)
		if span := words.Span(e.Value); span != nil {
			line("interval", x, height(span[0]), x, height(span[1]))
		}
		if e.Estimate != nil {
			fmt.Fprintf(&svg, `<circle class="estimate" cx="%.1f%%" cy="%.1f%%" r="4.5"/>`, x, height(*e.Estimate))
		}
		svg.WriteString("</g>")
	}
	return &eventsView{s, template.HTML(`<svg aria-hidden="true">` + svg.String() + "</svg>"), newPlot(s.Table, a.Status, nil)}
}
