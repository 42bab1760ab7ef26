package terminal

import (
	"fmt"
	"io"
	"strings"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

const (
	mostRows     = 12
	mostDetailed = 6 // more answers than this get a sentence each
	mostAnswers  = 40
	labelWidth   = 14
)

// extent is how much of an answer is printed.
type extent struct {
	rows, reasons, suggestions int
	covariates                 int // named where a letter stands for them
	formula                    int // bytes
	everyTable                 bool
}

var (
	brief = extent{rows: mostRows, reasons: 3, suggestions: 2, covariates: 4, formula: 400}
	full  = extent{rows: 1000, reasons: 100, suggestions: 100, covariates: 1000, formula: 10_000, everyTable: true}
)

// Answers prints each query and policy with its status. For a job that asks nothing, it prints the graph.
// Notices are left to the caller's log.
func Answers(w io.Writer, r *result.Result, o Options) error {
	p := page{Options: o}
	all := words.Answers(r, brief.rows)
	if len(all) == 0 {
		p.graph(r.Graph)
		p.gap()
		p.fit(r.Evidence.Fit)
	}
	all = p.drivers(r, p.scorecards(r, all))
	answers, rest := first(all, mostAnswers)
	for _, a := range answers {
		p.headline(a)
		if len(all) <= mostDetailed {
			p.details(a, brief)
			continue
		}
		if len(a.Companions) > 0 {
			p.paragraph(faint, "  ", a.Companions[0].Sentence)
		}
		p.paragraph(faint, "  ", words.RestsOn(a.Basis))
	}
	if len(all) > mostDetailed {
		p.gap()
		p.more(rest, "answer")
		p.paragraph(faint, "  ", "For an answer's numbers, formula and reasons, run `dopag explain DIR NAME`.")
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

// Answer prints all that a result holds about its i-th answer, counting the queries and then the policies.
func Answer(w io.Writer, r *result.Result, i int, o Options) error {
	p, a := page{Options: o}, words.AnswerAt(r, i, full.rows)
	p.headline(a)
	p.details(a, full)
	p.paragraph(faint, "  ", a.Covariates())
	p.paragraph(faint, "  ", words.Agreement(a.Verdict, r.Evidence.HalfSamples))
	if a.Adjustment != nil {
		p.adjustment(a.Adjustment)
	}
	return p.flush(w)
}

func (p *page) headline(a words.Answer) {
	p.gap()
	p.WriteString(p.paint(bold, words.Printable(a.Name)) + ": " + p.status(a.Status) + "   " + p.paint(faint, words.Printable(a.Question)) + "\n")
	p.paragraph(plain, "  ", a.Sentence)
}

// details prints the numbers, and then a few labelled lines.
func (p *page) details(a words.Answer, most extent) {
	tables := a.Tables
	if most.everyTable {
		for _, c := range a.Companions {
			c.Table.Title = c.Title + ". " + c.Table.Title
			tables = append(tables, c.Table)
		}
	} else if len(tables) > 1 && !tables[0].HasEstimates() {
		tables = tables[1:] // bounds on the effects say little beside those on their differences
	}
	if a.Events != nil {
		tables = append(tables, a.Events.Table)
	}
	for _, f := range a.Findings {
		if most.everyTable || len(f.Charts) > 0 {
			tables = append(tables, f.Tables...)
		}
	}
	p.numbers(tables)
	p.gap()
	for _, f := range a.Findings {
		p.labelled(f.Label, f.Sentence)
	}
	if a.Events != nil {
		p.labelled("Trends", a.Events.Sentence)
	}
	for _, c := range a.Companions {
		p.labelled(companionLabels[c.Kind], c.Sentence+" "+c.Caveat)
	}
	p.labelled("Split", words.Split(a.Verdict))
	p.labelled("Hidden cause", a.Sensitivity.Sentence)
	if a.Formula != nil {
		short := words.Abbreviate(*a.Formula)
		for _, g := range short.Groups {
			short.Text += ", where " + g.Legend(most.covariates)
		}
		if len(short.Text) > most.formula {
			short.Text = "too long to show; see " + p.rest()
		}
		p.labelled("Formula", short.Text)
	}
	p.labelled("Rests on", words.Basis(a.Verdict))
	if a.Status == result.Identified {
		p.reasons("Note", a.Reasons, most.reasons, "note")
	} else {
		p.reasons("Why", a.Reasons, most.reasons, "reason")
	}
	p.reasons("Would help", a.Suggestions, most.suggestions, "suggestion")
	method := words.Method(a.Verdict)
	if a.Estimator == result.DoublyRobust && !a.HasAdjusted() && !most.everyTable {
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
