package report

import (
	"html/template"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// answerView is one answer's section.
type answerView struct {
	summaryLine
	Why            excerpt[result.Reason]
	Help, MoreHelp excerpt[result.Reason]
	Plots          []plot
	Course         *eventsView
	Narrower       []companionView
	HiddenCause    *sensitivityView
	Checks         *checksView
	Typeset        formulaView
	Agreement      string
	Alternatives   excerpt[rivalView]
	Contested      bool  // a rival is plausible
	Valued         []int // the numbers of the rivals that have values
	Values         excerpt[rivalRow]
	Figure         figure
	shapeView
}

type companionView struct {
	words.Companion
	Plot plot
}

type formulaView struct {
	Markup template.HTML
	Groups []words.Group
}

type rivalView struct {
	result.Rival
	Typeset     formulaView
	Differences string
	Number      int
}

// rivalRow is one number by the answer's formula, and then by each rival's.
type rivalRow struct{ Labels, Values []string }

func detail(r *result.Result, a summaryLine, graph *drawable) answerView {
	help := first(a.Suggestions, mostHelp).Items
	v := answerView{
		summaryLine: a, Why: first(a.Reasons, mostItems),
		Help: excerpt[result.Reason]{Items: help}, MoreHelp: first(a.Suggestions[len(help):], mostItems),
		shapeView:   newShapeView(a.Answer),
		HiddenCause: newSensitivityView(a.Answer), Checks: newChecksView(a.Answer), Course: newEventsView(a.Answer),
		Typeset: typeset(a.Formula), Agreement: words.Agreement(a.Verdict, r.Evidence.HalfSamples),
	}
	if r.Diagram != nil || words.RestsOnGraph(a.Verdict) {
		v.Figure = graph.neighbourhood(a.Answer)
	}
	rivals := first(a.Rivals, mostRivals)
	for i, t := range a.Tables {
		var shown []result.Rival
		if i == 0 {
			shown = rivals.Items
		}
		v.Plots = append(v.Plots, newPlot(t, a.Status, shown))
	}
	for _, c := range a.Companions {
		v.Narrower = append(v.Narrower, companionView{c, newPlot(c.Table, "", nil)})
	}
	v.addRivals(rivals)
	return v
}

func (v *answerView) addRivals(rivals excerpt[result.Rival]) {
	t := v.Tables[0]
	rows := make([]rivalRow, len(t.Rows))
	for i, row := range t.Rows {
		rows[i] = rivalRow{row.Labels, []string{row.Text.Estimate}}
	}
	for i, r := range rivals.Items {
		v.Contested = v.Contested || r.Plausible
		v.Alternatives.Items = append(v.Alternatives.Items, rivalView{r, typeset(r.Formula), words.Changes(r.Changes), i + 1})
		if len(r.Estimates) > 0 {
			v.Valued = append(v.Valued, i+1)
			for j, row := range t.Rows {
				rows[j].Values = append(rows[j].Values, row.Figure.Beside(estimateOf(r, row)))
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

func typeset(f *result.Formula) formulaView {
	if f == nil {
		return formulaView{}
	}
	short := words.Abbreviate(*f)
	return formulaView{template.HTML(short.MathML), short.Groups}
}
