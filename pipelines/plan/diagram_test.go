package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

func TestColumnsOutsideTheDiagramAreLeftOutWithANotice(t *testing.T) {
	for job, want := range map[string]string{
		"data: {path: d.csv, exclude: [S]}":          "B F K Z",
		"data: {path: d.csv, columns: [Y, B, X, A]}": "B",
	} {
		p := prepare(t, expand(t, job+"\nknowledge: {diagram: [X --> Y, (U) --> X, U --> Y, A --> X]}", nil)[0])
		i := slices.IndexFunc(p.Notices, func(n result.Reason) bool { return n.Code == plan.OutsideDiagram })
		if i < 0 || strings.Join(p.Notices[i].Variables, " ") != want || p.Table.Width() != 3 || len(p.Diagram.Drawn().Edges()) != 3 {
			t.Errorf("%s: got %v with the notices %v", job, p.Table.Names(), p.Notices)
		}
	}
}

func TestSelectingByAColliderConfoundsItsCauses(t *testing.T) {
	const job = "queries: [{do: X, outcome: Y}]\nknowledge: {diagram: [X --> Y, X <-> Z <-> Y]}\n"
	for selection, identified := range map[string]bool{"": true, "by: [Z]": false, "data: {path: d.csv, where: {Z: [z0, z1]}}": false} {
		p := prepare(t, expand(t, job+selection, nil)[0])
		answer, err := p.Diagram.Identify(p.Queries[0].Query)
		if err != nil || (answer.Basis == identify.ByDiagram) != identified {
			t.Errorf("with %q: got %+v, %v", selection, answer, err)
		}
	}
}

func TestFaultsOfADiagram(t *testing.T) {
	for job, want := range map[string]string{
		"knowledge: {diagram: [X --> Y, U --> X]}":                                               "job.yaml:2:*hidden variable, mark it so: (U)",
		"knowledge:\n  diagram:\n    - X --> Y\n    - A o-> X":                                   "job.yaml:5:*no edge of a diagram",
		"knowledge: {diagram: [X --> Y --> A --> X]}":                                            "the cycle",
		"knowledge: {diagram: [X --> A]}":                                                        `"Y" is not a node of the diagram`,
		"knowledge: {diagram: absent.txt}":                                                       "absent.txt",
		"knowledge: {diagram: [X --> A --> Y], tiers: [[Y], [X]]}":                               "the diagram says that X causes Y, which another statement",
		"knowledge: {diagram: [X --> Y, X <-> Y], assignments: [{variable: X, depends_on: []}]}": "the diagram has X <-> Y, which another statement",
		"knowledge: {diagram: [X, Y], direct_causes: [[X, Y]]}":                                  "the diagram lacks that edge",
		"knowledge: {diagram: [X --> Y --> A]}\nby: [A]":                                         "the diagram says that X causes A, so splitting",
		"knowledge: {diagram: [X --> Y --> Z]}\ndata: {path: d.csv, where: {Z: [z0, z1]}}":       "the diagram says that X causes Z, so choosing",
		"knowledge: {diagram: [X --> Y]}\ndiscovery: {selection_bias: true}":                     "selection bias",
	} {
		_, err := plan.Prepare(t.Context(), expand(t, "queries: [{do: X, outcome: Y}]\n"+job, nil)[0], &plan.Loader{})
		for part := range strings.SplitSeq(want, "*") {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%s: got %v, want %q", job, err, part)
			}
		}
	}
}
