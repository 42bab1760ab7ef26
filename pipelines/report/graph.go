package report

import (
	"html/template"
	"slices"
	"strconv"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/report/picture"
	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// A picture is cut to the nearest variables when it would pass either size.
type capacity struct{ nodes, edges int }

var (
	besideAnswer = capacity{10, 16}
	overview     = capacity{40, 60}
	wholeGraph   = capacity{250, mostEdges}
)

// An edge carries its share of the half-samples below stable, and is dashed below unstable.
const stable, unstable = 0.9, 0.5

type figure struct {
	SVG     template.HTML
	Width   int
	Least   int // the width below which its text is too small, and it scrolls instead
	Shown   int // variables
	Of      int // all variables, if the picture was cut
	Doubted bool
	Legend  bool // it has edges, and their legend is elsewhere
	Roles   []roleKey
	Fault   string // why there is no picture
}

type roleKey struct{ Class, Name string }

type graphView struct {
	Figure         figure
	Whole          figure // folded away, if Figure could not hold it
	Alone          []string
	Legend         []legendEntry
	Edges, Missing excerpt[words.Pair]
	Violations     excerpt[result.Test]
	Repairs        excerpt[result.Change]
	Conflicts      excerpt[result.Reason]
}

type legendEntry struct {
	Sample  template.HTML
	Meaning string
}

func (x *graphIndex) view() graphView {
	e, n := &x.result.Evidence, len(x.order)
	v := graphView{
		Edges: first(x.edges, mostEdges), Missing: excerpt[words.Pair]{Items: x.missing},
		Violations: first(e.Fit.Violations, mostItems), Repairs: first(e.Repairs, mostItems), Conflicts: first(e.Conflicts, mostItems),
	}
	if e.Learned {
		v.Missing.Omitted = n*(n-1)/2 - len(x.edges) - len(x.missing)
	}
	var linked []string
	for _, name := range x.order {
		if len(x.neighbours[name]) > 0 {
			linked = append(linked, name)
		} else {
			v.Alone = append(v.Alone, name)
		}
	}
	// One answer's action may be another's outcome, and its doubts are its own.
	f := focusOn(x.answers...)
	if f.doubted = nil; slices.ContainsFunc(f.do, func(name string) bool { return slices.Contains(f.outcome, name) }) {
		f = focus{}
	}
	if len(linked) > 0 {
		g := x.cut(linked, f, overview)
		if v.Figure = x.draw(g, len(linked)); len(g.Nodes) < len(linked) {
			g = x.cut(linked, f, wholeGraph)
			v.Whole = x.draw(g, len(linked))
		}
		v.Legend = legend(g)
	}
	return v
}

func (x *graphIndex) neighbourhood(answer words.Answer) figure {
	f := focusOn(answer)
	order, related := x.nearest(f)
	g := x.cut(order[:related], f, besideAnswer)
	drawn := x.draw(g, len(order))
	drawn.Legend = len(g.Edges) > 0
	return drawn
}

// cut returns the graph among as many of the first variables as there is room for.
func (x *graphIndex) cut(names []string, f focus, room capacity) picture.Graph {
	kept, edges := map[string]bool{}, 0
	for _, name := range names {
		for _, other := range x.neighbours[name] {
			if kept[other] {
				edges++
			}
		}
		if len(kept) == room.nodes || edges > room.edges {
			break
		}
		kept[name] = true
	}
	var g picture.Graph
	nodes := map[string]pag.Node{}
	// The result's order gives the same variables the same layout under every answer.
	for _, name := range x.result.Graph.Nodes {
		if kept[name] {
			nodes[name] = pag.Node(len(g.Nodes))
			g.Nodes = append(g.Nodes, picture.Node{Name: name, Role: f.role(name), Doubted: f.doubts(name, name)})
		}
	}
	for i, p := range x.edges {
		if !kept[p.A] || !kept[p.B] {
			continue
		}
		e := picture.Edge{
			Edge:    pag.Edge{From: nodes[p.A], Marks: p.Marks, To: nodes[p.B]},
			Visible: p.Visible, Doubted: f.doubts(p.A, p.B), Tip: p.Meaning(),
		}
		if share, known := p.StableShare(); known && share < stable {
			e.Label, e.Dashed = words.Share(share), share < unstable
		}
		if i < mostEdges {
			e.Link = "#edge-" + strconv.Itoa(i)
		}
		g.Edges = append(g.Edges, e)
	}
	return g
}

func (f focus) role(name string) picture.Role {
	switch {
	case slices.Contains(f.do, name):
		return picture.Action
	case slices.Contains(f.outcome, name):
		return picture.Outcome
	case slices.Contains(f.given, name):
		return picture.Context
	}
	return picture.Other
}

func (f focus) doubts(a, b string) bool {
	return slices.ContainsFunc(f.doubted, func(names []string) bool { return slices.Contains(names, a) && slices.Contains(names, b) })
}

// draw draws what was cut from so many variables. It reports a failure in the
// figure, since a page without a picture is still worth having.
func (x *graphIndex) draw(g picture.Graph, from int) figure {
	p, err := picture.Draw(g)
	if err != nil {
		return figure{Fault: err.Error()}
	}
	f := figure{SVG: template.HTML(p.SVG), Width: int(p.Width), Least: int(0.7 * p.Width), Shown: len(g.Nodes)}
	if f.Shown < from {
		f.Of = len(x.order)
	}
	for role, key := range []roleKey{picture.Action: {"action", "set"}, picture.Outcome: {"outcome", "outcome"}, picture.Context: {"context", "given"}} {
		if key.Name != "" && slices.ContainsFunc(g.Nodes, func(n picture.Node) bool { return n.Role == picture.Role(role) }) {
			f.Roles = append(f.Roles, key)
		}
	}
	f.Doubted = slices.ContainsFunc(g.Nodes, func(n picture.Node) bool { return n.Doubted })
	return f
}

// legend explains the kinds of edge that a picture has.
func legend(g picture.Graph) (entries []legendEntry) {
	add := func(sample picture.Edge, meaning string, is func(picture.Edge) bool) {
		if slices.ContainsFunc(g.Edges, is) {
			entries = append(entries, legendEntry{template.HTML(picture.Sample(sample).SVG), meaning})
		}
	}
	for i, marks := range []pag.Marks{"-->", "-->", "o->", "o-o", "<->", "--o", "---"} {
		visible := i == 0
		meaning := words.Meaning(result.Edge{From: "A", Marks: marks, To: "B", Visible: visible})
		if visible {
			meaning += " The edge is called visible."
		}
		add(picture.Edge{Edge: pag.Edge{Marks: marks}, Visible: visible}, meaning, func(e picture.Edge) bool { return e.Marks == marks && e.Visible == visible })
	}
	line := pag.Edge{Marks: "---"}
	add(picture.Edge{Edge: line, Label: "70%"}, "How often half of the rows gave this edge with these marks, if under "+words.Share(stable)+".",
		func(e picture.Edge) bool { return e.Label != "" })
	add(picture.Edge{Edge: line, Dashed: true}, "Unstable: that share is under "+words.Share(unstable)+".", func(e picture.Edge) bool { return e.Dashed })
	return entries
}
