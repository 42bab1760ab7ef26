package report

import (
	"cmp"
	"html/template"

	"github.com/dopag/dopag/pipelines/report/mathml"
	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// A page stays small whatever the result's size. It says what it leaves to result.json.
const (
	mostAnswers  = 1000 // in the summary
	mostDetailed = 100
	mostRows     = 60   // in one table
	rowBudget    = 1200 // shared among the answers
	mostRivals   = 5
	mostItems    = 20 // in a list of reasons or tests
	mostEdges    = 400
	mostListed   = 200 // missing edges or variables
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
	Contested    bool  // a rival is plausible
	Valued       []int // the numbers of the rivals that have values
	Values       excerpt[rivalRow]
	Figure       figure
}

type rivalView struct {
	result.Rival
	Typeset     template.HTML
	Differences string
	Number      int
}

// rivalRow is one number by the answer's formula, and then by each rival's.
type rivalRow struct{ Labels, Values []string }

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
	v.addRivals(rivals)
	return v
}

func (v *answerView) addRivals(rivals excerpt[result.Rival]) {
	t := v.Tables[0]
	rows := make([]rivalRow, len(t.Rows))
	for i, row := range t.Rows {
		rows[i] = rivalRow{row.Labels, []string{row.Point()}}
	}
	for i, r := range rivals.Items {
		v.Contested = v.Contested || r.Plausible
		v.Alternatives.Items = append(v.Alternatives.Items, rivalView{r, typeset(r.Formula), words.Changes(r.Changes), i + 1})
		if len(r.Estimates) > 0 {
			v.Valued = append(v.Valued, i+1)
			for j, row := range t.Rows {
				rows[j].Values = append(rows[j].Values, row.Figure().Beside(estimateOf(r, row)))
			}
		}
	}
	v.Alternatives.Omitted, v.Values = rivals.Omitted, first(rows, mostItems)
	v.Values.Omitted += t.Omitted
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
