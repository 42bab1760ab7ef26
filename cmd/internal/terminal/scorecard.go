package terminal

import (
	"slices"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// scorecards prints those of a result, and returns the answers that are on none.
func (p *page) scorecards(r *result.Result, answers []words.Answer) []words.Answer {
	for _, card := range words.Scorecards(r, mostAnswers) {
		p.scorecard(card)
		answers = slices.DeleteFunc(answers, func(a words.Answer) bool { return card.Shows(a.Name) })
	}
	return answers
}

func (p *page) scorecard(card words.Scorecard) {
	title := words.Printable(card.Treatment + ", each arm vs " + card.Reference)
	if !card.Arms {
		title = words.Printable(card.Treatment + ", " + card.Lines[0].Arm + " vs " + card.Reference)
	}
	status := card.Lines[0].Status
	alike := !slices.ContainsFunc(card.Lines, func(l words.ScoreLine) bool { return l.Status != status })
	if title = p.paint(bold, title); alike {
		title += ": " + p.status(status)
	}
	p.gap()
	p.WriteString(title + "\n")
	p.paragraph(plain, "  ", card.Split)
	interval := card.Level + " interval"
	columns := []column{{"Metric", false}, {"Arm", false}, {"Status", false}, {card.Reference, true}, {"Change", true}, {interval, true}, {"Relative", true}, {interval, true}}
	rows := make([][]string, len(card.Lines))
	for i, l := range card.Lines {
		rows[i] = []string{l.Metric, l.Arm, words.Status(l.Status), l.Reference, l.Change.Text.Estimate, l.Change.Text.Range, l.Relative.Text.Estimate, l.Relative.Text.Range}
	}
	for j := 2; j > 0; j-- { // the title has the status and the arm, if all lines share them
		if j == 2 && alike || j == 1 && !card.Arms {
			columns = slices.Delete(columns, j, j+1)
			for i := range rows {
				rows[i] = slices.Delete(rows[i], j, j+1)
			}
		}
	}
	p.gap()
	p.table(columns, rows)
	p.more(card.Omitted, "row")
	p.paragraph(faint, "  ", card.Note+" For one metric in full, run `dopag explain DIR NAME`.")
	if len(card.Reasons) > 0 {
		p.gap()
	}
	if alike && status == result.Identified {
		p.reasons("Note", card.Reasons, brief.reasons, "note")
	} else {
		p.reasons("Why", card.Reasons, brief.reasons, "reason")
	}
	p.reasons("Would help", card.Suggestions, brief.suggestions, "suggestion")
}
