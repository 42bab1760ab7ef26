package words

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

// Table is some numbers of one kind.
type Table struct {
	Title    string
	Columns  []string // the headings of the rows' labels
	Headings Cells    // those of the numbers; empty for a column that has none
	Rows     []Row
	Omitted  int
	Notes    []string
}

// Cells are the columns of numbers, as text.
type Cells struct{ Estimate, Range, Ratio, Naive string }

// Row is one number.
type Row struct {
	Labels []string
	result.Value
	Naive  *float64
	Ratio  *result.Value
	Unit   Unit
	Status result.Status // empty for a companion's value
	Index  int           // in the result's list
	Figure Figure
	// Text has the estimate in brackets if it is provisional, and with a star if some of it rests on no rows.
	Text Cells
}

// finish cuts the rows, writes their numbers and heads the columns.
func (t Table) finish(status result.Status, level float64, most int) Table {
	t.Omitted += max(0, len(t.Rows)-most)
	t.Rows = t.Rows[:min(len(t.Rows), most)]
	unsupported := 0.0
	for i := range t.Rows {
		r := &t.Rows[i]
		r.Status, r.Figure, unsupported = cmp.Or(r.Status, status), r.Unit.Figure(r.Value), max(unsupported, r.Unsupported)
	}
	t.align()
	for i := range t.Rows {
		t.Rows[i].write()
		t.head(&t.Rows[i], level)
	}
	if status == result.Uncertain && t.Headings.Estimate != "" {
		t.Headings.Estimate = "Provisional"
	}
	if unsupported > negligible {
		t.Notes = append(t.Notes, "* For "+strings.Replace("up to "+Share(unsupported), "up to <", "under ", 1)+" of the units, no rows show what the action does. The range allows for any outcome there.")
	}
	return t
}

// align lines the decimal points up where that takes one digit more or, for an amount with a wide interval, one fewer.
func (t Table) align() {
	coarsest, finest := math.MinInt, 0
	for _, r := range t.Rows {
		if Span(r.Value) != nil {
			coarsest = max(coarsest, r.Figure.last)
		}
	}
	for i, r := range t.Rows {
		if span := Span(r.Value); span != nil && !r.Unit.percent && r.Figure.last+1 == coarsest && r.Unit.lastDigit(span[1]-span[0], 2) >= coarsest {
			t.Rows[i].Figure.last++
		}
		finest = min(finest, t.Rows[i].Figure.last)
	}
	for i, r := range t.Rows {
		if r.Figure.last == finest+1 {
			t.Rows[i].Figure.last--
		}
	}
}

func (r *Row) write() {
	r.Text = Cells{r.provisional(r.Figure.Point()), r.Figure.Range(), None, r.Figure.Beside(r.Naive)}
	if r.Unsupported > negligible {
		r.Text.Estimate += "*"
	}
	if r.Ratio != nil && r.Ratio.Estimate != nil {
		f := Amount(1).Figure(*r.Ratio)
		f.last = min(f.last, Amount(1).lastDigit(*f.Estimate, 2))
		if r.Text.Ratio = r.provisional(f.Point()); f.Interval != nil {
			r.Text.Ratio += " [" + f.write(f.Interval[0]) + ", " + f.write(f.Interval[1]) + "]"
		}
	}
}

func (r *Row) provisional(estimate string) string {
	if r.Status == result.Uncertain && estimate != None {
		return "(" + estimate + ")"
	}
	return estimate
}

// head gives a heading to each column in which the row has a number.
func (t *Table) head(r *Row, level float64) {
	if r.Text.Estimate != None {
		t.Headings.Estimate = "Estimate"
	}
	// Among rows of several statuses, "interval" is the word that fits all.
	if r.Text.Range != None && !strings.HasSuffix(t.Headings.Range, "interval") {
		t.Headings.Range = capitalised(rangeHeading(r.Value, r.Status, level))
	}
	if r.Text.Ratio != None {
		t.Headings.Ratio = "Ratio"
		if r.Ratio.Interval != nil {
			t.Headings.Ratio = "Ratio [" + Level(level) + "]"
		}
	}
	if r.Text.Naive != None {
		t.Headings.Naive = "Naive"
	}
}

// figureAt returns that of the row with the given index, so that a sentence can have the table's digits.
func (t Table) figureAt(index int) Figure {
	return t.Rows[slices.IndexFunc(t.Rows, func(r Row) bool { return r.Index == index })].Figure
}

// HasEstimates reports whether the table has more than bounds.
func (t Table) HasEstimates() bool {
	return slices.ContainsFunc(t.Rows, func(r Row) bool { return r.Estimate != nil })
}

func rangeHeading(v result.Value, status result.Status, level float64) string {
	switch {
	case v.Interval == nil:
		return "bounds"
	case status == result.NotIdentified:
		return Level(level) + " bounds"
	}
	return Level(level) + " interval"
}
