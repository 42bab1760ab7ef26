package terminal

import (
	"io"
	"slices"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// drivers prints a result's rankings, and returns the answers that are in none.
func (p *page) drivers(r *result.Result, answers []words.Answer) []words.Answer {
	for _, d := range words.DriversOf(r, mostAnswers) {
		p.ranking(d)
		answers = slices.DeleteFunc(answers, func(a words.Answer) bool { return slices.Contains(d.Queries, a.Name) })
	}
	return answers
}

func (p *page) ranking(d words.Drivers) {
	p.gap()
	p.WriteString(p.paint(bold, words.Printable(d.Name)) + "   " + p.paint(faint, words.Printable(d.Question)) + "\n")
	p.paragraph(plain, "  ", d.Sentence)
	p.numbers([]words.Table{d.Table})
	p.gap()
	p.reasons("Would help", d.Next, 1, "suggestion")
	p.paragraph(faint, "  ", "For one column in full, run `dopag explain DIR "+d.Name+"/COLUMN`.")
}

// Drivers prints the whole of a result's i-th ranking.
func Drivers(w io.Writer, r *result.Result, i int, o Options) error {
	p := page{Options: o}
	p.ranking(words.DriversOf(r, len(r.Drivers[i].Columns))[i])
	return p.flush(w)
}
