package words

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

// Drivers is the answer to "what drives this outcome?" in words.
type Drivers struct {
	Name, Question, Sentence string
	Table                    Table
	Next                     []result.Reason // one, or none
	// Queries names the answers that it sums up.
	Queries []string
}

// DriversOf words each of a result's rankings, with at most so many rows.
func DriversOf(r *result.Result, rows int) (all []Drivers) {
	for _, d := range r.Drivers {
		worded := Drivers{Name: d.Name, Question: "What drives " + d.Outcome + "?", Sentence: driversSentence(d), Table: driversTable(d, r.Level, rows)}
		for _, c := range d.Columns {
			worded.Queries = append(worded.Queries, c.Query)
		}
		if d.Next != nil {
			worded.Next = []result.Reason{*d.Next}
		}
		all = append(all, worded)
	}
	return all
}

func driversSentence(d result.Drivers) string {
	var causes, linked []string
	ruledOut := 0
	for _, c := range d.Columns {
		switch {
		case c.Role == result.Cause:
			causes = append(causes, c.Variable)
		case c.Role == result.NotACause:
			ruledOut++
		case c.Interval != nil && (c.Interval[0] > 0 || c.Interval[1] < 0):
			linked = append(linked, c.Variable)
		}
	}
	shown, possible, rest := "No column is shown to cause "+d.Outcome+".", "", ""
	if causes != nil {
		shown = d.Outcome + " is caused by " + List(causes) + "."
	}
	if linked != nil {
		possible = "It goes with " + few(linked) + ", but nothing shows that to be an effect."
	}
	if ruledOut > 0 {
		rest = fmt.Sprintf("Any but a slight effect is ruled out for %d of the %s.", ruledOut, Count(len(d.Columns), "other column"))
	}
	return sentences(shown, possible, rest)
}

func driversTable(d result.Drivers, level float64, most int) Table {
	var levels []string
	size := 0.0
	for _, c := range d.Columns {
		if size = max(size, magnitude(c.Value)); !slices.Contains(levels, c.Level) {
			levels = append(levels, c.Level)
		}
	}
	t, unit := Table{Columns: []string{"Column", "Role", "Change", "Effect is"}}, Chance().Difference()
	switch {
	case slices.Equal(levels, []string{result.Mean}):
		t.Title, unit = "Change in the mean of "+d.Outcome, Amount(size).Difference()
	case len(levels) == 1:
		t.Title = "Change in the chance that " + d.Outcome + " is " + quoted(levels[0]) + unit.suffix()
	default:
		t.Title, t.Columns = "Change in the chance of a level of "+d.Outcome+unit.suffix(), append(t.Columns, d.Outcome)
	}
	conditional := false
	for i, c := range d.Columns {
		change := c.Do + " vs " + c.Versus
		if c.Step > 0 {
			change = "+" + strconv.FormatFloat(c.Step, 'f', max(0, -Amount(c.Step).lastDigit(c.Step, 2)), 64)
		}
		labels := []string{c.Variable, strings.ReplaceAll(string(c.Role), "_", " "), change, string(c.Measure), c.Level}
		row := Row{Labels: labels[:len(t.Columns)], Value: c.Value, Unit: unit, Index: i, Status: result.Identified}
		if c.Measure != result.IdentifiedEffect {
			row.Status, conditional = result.Uncertain, true
		}
		t.Rows = append(t.Rows, row)
	}
	if t = t.finish("", level, most); conditional {
		t.Notes = append(t.Notes, "A number in brackets is an effect only if the column came first, and nothing that it is not adjusted for drives both.")
	}
	note := fmt.Sprintf("The intervals hold for all %s at once.", Count(d.Comparisons, "comparison"))
	if slices.ContainsFunc(d.Columns, func(c result.Driver) bool { return c.Step > 0 }) {
		note += " A number is raised by its standard deviation."
	}
	if d.LeftOut != nil {
		note += " Dates and columns of many labels are left out: " + List(d.LeftOut) + "."
	}
	t.Notes = append(t.Notes, note)
	return t
}
