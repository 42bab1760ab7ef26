package terminal

import (
	"slices"

	"github.com/dopag/dopag/pipelines/report/words"
)

// numbers prints some tables, and then each of their notes once.
func (p *page) numbers(tables []words.Table) {
	var notes []string
	for _, t := range joinSingles(tables) {
		p.gap()
		p.paragraph(plain, "  ", t.Title)
		p.table(columnsOf(t))
		p.more(t.Omitted, "row")
		for _, note := range t.Notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	for _, note := range notes {
		p.paragraph(faint, "  ", note)
	}
}

// joinSingles puts a policy's lift under its value. They are apart only for the sake of their plots' axes.
func joinSingles(tables []words.Table) []words.Table {
	single := func(t words.Table) bool { return slices.Equal(t.Columns, []string{""}) }
	if len(tables) < 2 || !single(tables[0]) || !single(tables[1]) {
		return tables
	}
	value, lift := tables[0], tables[1].Rows[0]
	lift.Labels = []string{tables[1].Title}
	value.Rows = []words.Row{value.Rows[0], lift}
	return append([]words.Table{value}, tables[2:]...)
}

func columnsOf(t words.Table) (columns []column, rows [][]string) {
	for _, heading := range t.Columns {
		columns = append(columns, column{heading: heading})
	}
	cells := func(c words.Cells) []string { return []string{c.Estimate, c.Range, c.Ratio, c.Naive} }
	headings := cells(t.Headings)
	for _, heading := range headings {
		if heading != "" {
			columns = append(columns, column{heading, true})
		}
	}
	for _, r := range t.Rows {
		row := slices.Clone(r.Labels)
		for j, cell := range cells(r.Text) {
			if headings[j] != "" {
				row = append(row, cell)
			}
		}
		rows = append(rows, row)
	}
	return columns, rows
}
