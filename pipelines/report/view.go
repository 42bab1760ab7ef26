package report

import (
	"cmp"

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
	mostHelp     = 3  // suggestions that are not folded away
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
	Drivers     []driversView
	Scorecards  []scorecardView
	Comparisons []plot
	Graph       graphView
	Diagram     *diagramView
	Notices     excerpt[result.Reason]
	Variables   excerpt[result.Variable]
	Files       excerpt[Input]
}

type summaryLine struct {
	words.Answer
	Number int // of its section, or 0
}

func view(page Page) pageView {
	r := page.Result
	v := pageView{
		Page: page, Failed: failed(page.Gates), Drivers: driversViews(r),
		Notices: first(r.Notices, mostItems), Variables: first(r.Data.Variables, mostListed), Files: first(page.Inputs, mostItems),
	}
	v.Title = cmp.Or(v.Title, "Causal effects")
	detailed := min(len(r.Queries)+len(r.Policies), mostDetailed)
	answers := words.Answers(r, min(mostRows, rowBudget/max(detailed, 1)))
	var graph *drawable // that the answers are shown in
	if v.Graph, graph = newGraphView(r, answers); r.Diagram != nil {
		v.Diagram, graph = newDiagramView(r.Diagram, answers)
	}
	lines, statuses := make([]summaryLine, len(answers)), make([]result.Status, len(answers))
	for i, a := range answers {
		lines[i].Answer, statuses[i] = a, a.Status
		if i < detailed {
			lines[i].Number = i + 1
			v.Answers.Items = append(v.Answers.Items, detail(r, lines[i], graph))
		}
	}
	v.Answers.Omitted = len(answers) - detailed
	v.Scorecards, lines = scorecardViews(r, lines)
	v.Tally, v.Summary = tally(statuses), first(lines, mostAnswers)
	for _, t := range first(words.Comparisons(r, mostRows), mostItems).Items {
		v.Comparisons = append(v.Comparisons, newPlot(t, "", nil))
	}
	return v
}
