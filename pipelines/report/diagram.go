package report

import (
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/report/picture"
	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// diagramView is the job's own diagram, and what speaks against it.
type diagramView struct {
	Pictures      figures
	Fit           string
	Violations    excerpt[result.Test]
	Disagreements excerpt[result.Change]
}

func newDiagramView(diagram *result.Diagram, answers []words.Answer) (*diagramView, *drawable) {
	// An edge too many only makes the diagram more cautious, so those come last.
	var disagreements, spare []result.Change
	for _, c := range diagram.Disagreements {
		if c.After == "" {
			spare = append(spare, c)
		} else {
			disagreements = append(disagreements, c)
		}
	}
	v := &diagramView{
		Fit: words.DiagramFit(diagram), Violations: first(diagram.Fit.Violations, mostItems), Disagreements: first(append(disagreements, spare...), mostItems),
	}
	d := newDrawable(diagram.Graph, "diagram-legend")
	for _, e := range diagram.Edges {
		d.edges = append(d.edges, styledEdge{e.From, e.To, picture.Edge{Edge: pag.Edge{Marks: e.Marks}, Tip: words.DrawnMeaning(e)}})
	}
	for _, t := range v.Violations.Items {
		d.join(t.A, t.B)
		lacking := picture.Edge{Edge: pag.Edge{Marks: "---"}, Dashed: true, Doubted: true, Tip: t.A + " and " + t.B + " are dependent, against the diagram."}
		d.edges = append(d.edges, styledEdge{t.A, t.B, lacking})
	}
	order, _ := d.nearest(focusOn(answers...))
	v.Pictures = d.whole(order, rolesIn(answers), diagramLegend)
	return v, d
}

func diagramLegend(g picture.Graph) (entries []legendEntry) {
	for _, marks := range []pag.Marks{"-->", "<->", "---"} {
		sample, meaning := picture.Edge{Edge: pag.Edge{Marks: marks}}, words.DrawnMeaning(result.Edge{From: "A", Marks: marks, To: "B"})
		if marks == "---" {
			sample.Dashed, sample.Doubted, meaning = true, true, "Not in the diagram, which says that A and B can be separated. The data reject that."
		}
		entries = append(entries, explaining(g, sample, meaning, func(e picture.Edge) bool { return e.Marks == marks })...)
	}
	return entries
}
