package terminal

import (
	"io"
	"slices"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

const (
	mostRows     = 12
	mostReasons  = 3
	mostDetailed = 6 // more answers than this get a sentence each
	mostAnswers  = 40
)

// Answers prints each query and policy with its status. For a job that asks nothing, it prints the graph.
// Notices are left to the caller's log.
func Answers(w io.Writer, r *result.Result, o Options) error {
	p := page{Options: o}
	all := words.Answers(r, mostRows)
	if len(all) == 0 {
		p.graph(r.Graph)
		p.gap()
		p.fit(r.Evidence.Fit)
	}
	answers, rest := first(all, mostAnswers)
	for _, a := range answers {
		p.gap()
		p.WriteString(p.paint(bold, words.Printable(a.Name)) + ": " + p.status(a.Status) + "   " + p.paint(faint, words.Printable(a.Question)) + "\n")
		p.paragraph(plain, "  ", a.Sentence)
		if len(all) <= mostDetailed {
			p.details(a)
		}
	}
	if len(all) > mostDetailed {
		p.gap()
		p.more(rest, "answer")
		p.paragraph(faint, "  ", "Numbers, formulas and reasons are in "+p.rest()+".")
	}
	if tables := words.Comparisons(r, mostRows); len(tables) > 0 {
		p.gap()
		p.WriteString(p.paint(bold, "Policies compared") + "\n")
		for _, t := range tables {
			p.numbers(t)
		}
	}
	return p.flush(w)
}

func (p *page) details(a words.Answer) {
	for _, t := range a.Tables {
		p.numbers(t)
	}
	p.gap()
	if a.Formula != nil {
		p.paragraph(plain, "  Formula:    ", a.Formula.Text)
	}
	lead := "  Why:        "
	if a.Status == result.Identified {
		lead = "  Note:       "
	}
	p.reasons(lead, a.Reasons, "reason")
	p.reasons("  Would help: ", a.Suggestions, "suggestion")
	p.paragraph(faint, "  ", words.Rows(a.Verdict))
}

func (p *page) reasons(lead string, all []result.Reason, noun string) {
	reasons, rest := first(all, mostReasons)
	for _, r := range reasons {
		p.paragraph(plain, lead, r.Message)
	}
	p.more(rest, noun)
}

func (p *page) numbers(t words.Table) {
	var columns []column
	for _, heading := range t.Columns {
		columns = append(columns, column{heading: heading})
	}
	headings := []string{t.Estimate, t.Range, t.Naive}
	for _, heading := range headings {
		if heading != "" {
			columns = append(columns, column{heading, true})
		}
	}
	rows := make([][]string, len(t.Rows))
	for i, r := range t.Rows {
		rows[i] = slices.Clone(r.Labels)
		for j, cell := range []string{r.Point(), r.Figure().Range(), r.Figure().Beside(r.Naive)} {
			if headings[j] != "" {
				rows[i] = append(rows[i], cell)
			}
		}
	}
	p.gap()
	p.paragraph(plain, "  ", t.Title)
	p.table(columns, rows)
	p.more(t.Omitted, "row")
	for _, note := range t.Notes {
		p.paragraph(faint, "  ", note)
	}
}
