package words

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// EventStudy is a contrast by the time since the start of a rollout.
type EventStudy struct {
	Table    Table          // of the times nearest to the start
	Events   []result.Event // all of them
	Unit     Unit
	Axis     string // names the time
	Sentence string // what the times before the start show
}

// eventStudy returns that of one contrast, or nil.
func (q *query) eventStudy(contrast int) *EventStudy {
	c := &q.Contrasts[contrast]
	if q.Rollout == nil || len(c.Events) == 0 {
		return nil
	}
	s := &EventStudy{Events: c.Events, Unit: q.unit.Difference(), Axis: capitalised(q.Rollout.Step) + "s since the start", Sentence: earlierTrends(q.Rollout, q.Status)}
	title := "Change by time since the start"
	if labels := q.labels(c.Given, c.Outcome, ""); len(labels) > 1 {
		title += ", for " + List(labels[:len(labels)-1])
	}
	leads := max(0, slices.IndexFunc(c.Events, func(e result.Event) bool { return e.From >= 0 }))
	skipped := max(0, min(leads-q.most/3, len(c.Events)-q.most))
	t := Table{Title: title + s.Unit.suffix(), Columns: []string{capitalised(q.Rollout.Step) + "s", "Units"}, Omitted: skipped}
	for _, e := range c.Events[skipped:] {
		t.Rows = append(t.Rows, Row{Labels: []string{Steps(e), Whole(e.Units)}, Value: e.Value, Unit: s.Unit})
	}
	s.Table = t.finish(q.Status, q.level, q.most)
	return s
}

// Steps writes when an event lies.
func Steps(e result.Event) string {
	write := func(step int64) string {
		if step < 0 {
			return "−" + Whole(-step)
		}
		return Whole(step)
	}
	if e.From == e.To {
		return write(e.From)
	}
	return write(e.From) + " to " + write(e.To)
}

func earlierTrends(r *result.Rollout, status result.Status) string {
	switch {
	case r.P == nil:
		return "No earlier time can be compared, so the data cannot test that the trends were parallel."
	case status == result.Identified:
		return fmt.Sprintf("Before the start the change should be zero, and the data do not reject that (%s).", result.PValue(*r.P))
	}
	return fmt.Sprintf("Before the start the change should be zero. The test of that gives %s.", result.PValue(*r.P))
}

// rolloutMethod says which units were compared.
func rolloutMethod(r *result.Rollout) string {
	text := fmt.Sprintf(" of %s with %s", Count(r.Started, "unit"), Count(r.Starts, "start"))
	if r.Others > 0 {
		text += " and " + Whole(r.Others) + " with none"
	}
	if len(r.Covariates) > 0 {
		text += ", allowing for " + few(r.Covariates)
	}
	if r.Groups != "" {
		text += ", with the units of one " + r.Groups + " counted as one"
	}
	return text
}
