package report

import (
	"cmp"
	"html/template"
	"strings"

	"github.com/dopag/dopag/internal/report/mathml"
	"github.com/dopag/dopag/internal/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// A page stays small whatever the result's size. It says what it leaves to result.json.
const (
	mostAnswers  = 1000 // in the summary
	mostDetailed = 100
	mostRows     = 60   // in one table
	rowBudget    = 1200 // shared among the answers
	mostRivals   = 5
	mostItems    = 20  // in a list of reasons or tests
	mostListed   = 250 // edges, missing edges or variables
)

type pageView struct {
	Page
	Tally       []statusCount
	Failed      []Gate
	Summary     excerpt[summaryLine]
	Answers     excerpt[answerView]
	Comparisons []plot
	Graph       graphView
	Notices     excerpt[result.Reason]
	Variables   excerpt[result.Variable]
	Files       excerpt[Input]
}

type summaryLine struct {
	words.Answer
	Number int // of its section, or 0
}

type answerView struct {
	summaryLine
	Why, Help    excerpt[result.Reason]
	Plots        []plot
	Typeset      template.HTML
	Alternatives excerpt[rivalView]
	Contested    bool // a rival is plausible
	Figure       figure
}

type rivalView struct {
	result.Rival
	Typeset     template.HTML
	Differences string
	Values      excerpt[string]
}

func view(page Page) pageView {
	r := page.Result
	v := pageView{
		Page: page, Failed: failed(page.Gates),
		Notices: first(r.Notices, mostItems), Variables: first(r.Data.Variables, mostListed), Files: first(page.Inputs, mostItems),
	}
	v.Title = cmp.Or(v.Title, "Causal effects")
	detailed := min(len(r.Queries)+len(r.Policies), mostDetailed)
	answers := words.Answers(r, min(mostRows, rowBudget/max(detailed, 1)))
	graph := newAtlas(r, answers)
	lines, statuses := make([]summaryLine, len(answers)), make([]result.Status, len(answers))
	for i, a := range answers {
		lines[i].Answer, statuses[i] = a, a.Status
		if i < detailed {
			lines[i].Number = i + 1
			v.Answers.Items = append(v.Answers.Items, detail(lines[i], graph))
		}
	}
	v.Answers.Omitted = len(answers) - detailed
	v.Tally, v.Summary, v.Graph = tally(statuses), first(lines, mostAnswers), graph.view()
	for _, t := range words.Comparisons(r, mostRows) {
		v.Comparisons = append(v.Comparisons, newPlot(t, "", nil))
	}
	return v
}

func detail(a summaryLine, graph *atlas) answerView {
	v := answerView{
		summaryLine: a, Why: first(a.Reasons, mostItems), Help: first(a.Suggestions, mostItems),
		Typeset: typeset(a.Formula), Figure: graph.neighbourhood(a.Answer),
	}
	rivals := first(a.Rivals, mostRivals)
	for i, t := range a.Tables {
		var shown []result.Rival
		if i == 0 {
			shown = rivals.Items
		}
		v.Plots = append(v.Plots, newPlot(t, a.Status, shown))
	}
	v.Alternatives.Omitted = rivals.Omitted
	for _, r := range rivals.Items {
		v.Contested = v.Contested || r.Plausible
		v.Alternatives.Items = append(v.Alternatives.Items, rival(r, a.Tables[0]))
	}
	return v
}

func rival(r result.Rival, t words.Table) rivalView {
	changes := make([]string, len(r.Changes))
	for i, c := range r.Changes {
		changes[i] = words.Change(c)
	}
	var values []string
	for _, row := range t.Rows {
		if x := estimateOf(r, row); x != nil {
			values = append(values, strings.Join(row.Labels, ", ")+": "+row.Figure().Beside(x))
		}
	}
	return rivalView{r, typeset(r.Formula), words.List(changes), first(values, 8)}
}

func estimateOf(r result.Rival, row words.Row) *float64 {
	if row.Index < len(r.Estimates) {
		return r.Estimates[row.Index]
	}
	return nil
}

func typeset(f *result.Formula) template.HTML {
	if f == nil {
		return ""
	}
	if markup, ok := mathml.FromLaTeX(f.LaTeX); ok {
		return template.HTML(markup)
	}
	return template.HTML("<code>" + template.HTMLEscapeString(f.Text) + "</code>")
}
