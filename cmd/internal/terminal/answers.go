package terminal

import (
	"fmt"
	"io"
	"strings"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

const (
	mostRows        = 12
	mostReasons     = 3
	mostSuggestions = 2
	mostDetailed    = 6 // more answers than this get a sentence each
	mostAnswers     = 40

	labelWidth     = 14
	longestFormula = 400 // bytes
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
		} else if len(a.Companions) > 0 {
			p.paragraph(faint, "  ", a.Companions[0].Sentence)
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
		p.numbers(tables)
	}
	if r.Diagram != nil {
		p.gap()
		p.paragraph(plain, "", words.DiagramFit(r.Diagram))
	}
	return p.flush(w)
}

// details prints the numbers, and then a few labelled lines. The report has the rest.
func (p *page) details(a words.Answer) {
	tables := a.Tables
	if len(tables) > 1 && !tables[0].HasEstimates() {
		tables = tables[1:] // bounds on the effects say little beside those on their differences
	}
	p.numbers(tables)
	p.gap()
	for _, c := range a.Companions {
		p.labelled(companionLabels[c.Kind], c.Sentence+" "+c.Caveat)
	}
	p.labelled("Hidden cause", a.Sensitivity.Sentence)
	if a.Formula != nil {
		short := words.Abbreviate(*a.Formula)
		for _, g := range short.Groups {
			short.Text += ", where " + g.Legend(4)
		}
		if len(short.Text) > longestFormula {
			short.Text = "too long to show; see " + p.rest()
		}
		p.labelled("Formula", short.Text)
	}
	if a.Status == result.Identified {
		p.reasons("Note", a.Reasons, mostReasons, "note")
	} else {
		p.reasons("Why", a.Reasons, mostReasons, "reason")
	}
	p.reasons("Would help", a.Suggestions, mostSuggestions, "suggestion")
	method := words.Method(a.Verdict)
	if a.Estimator == result.DoublyRobust {
		method += " " + words.Checks(a.Adjustment)
	}
	p.paragraph(faint, "  ", strings.TrimSpace(method))
}

var companionLabels = map[words.CompanionKind]string{words.Adjusted: "Adjusted", words.Overlapping: "With overlap", words.Compliers: "Compliers"}

func (p *page) labelled(label, text string) {
	p.paragraph(plain, fmt.Sprintf("  %-*s", labelWidth, label+":"), text)
}

func (p *page) reasons(label string, all []result.Reason, most int, noun string) {
	reasons, rest := first(all, most)
	for _, r := range reasons {
		p.labelled(label, r.Message)
		for _, line := range words.Declaration(r) {
			// Not wrapped, so that it can be pasted.
			p.WriteString(strings.Repeat(" ", labelWidth+4) + words.Printable(line) + "\n")
		}
	}
	p.more(rest, noun)
}
