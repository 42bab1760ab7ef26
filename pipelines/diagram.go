package pipelines

import (
	"slices"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// diagramResult returns the job's diagram with its tests, and where the learned graph differs from it.
func (a *analysis) diagramResult() *result.Diagram {
	drawn := a.Diagram.Drawn()
	d := &result.Diagram{Graph: result.Graph{Nodes: a.names, Edges: []result.Edge{}}, Fit: result.FitOf(a.evidence.DiagramFit, a.names)}
	for _, e := range drawn.Edges() {
		d.Edges = append(d.Edges, result.Edge{From: a.names[e.From], Marks: e.Marks, To: a.names[e.To]})
	}
	mag, learned := drawn.MAG(a.names), a.learned.Graph
	allows := func(from, at pag.Node) bool {
		return mag.Adjacent(from, at) && (learned.Mark(from, at) == pag.Circle || learned.Mark(from, at) == mag.Mark(from, at))
	}
	d.Disagreements = a.named(slices.DeleteFunc(discovery.Changes(mag, learned), func(c discovery.Change) bool { return allows(c.A, c.B) && allows(c.B, c.A) }))
	return d
}
