package report

import (
	"html/template"
	"slices"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/report/picture"
	"github.com/dopag/dopag/pipelines/report/words"
)

// A picture is cut to the nearest variables when it would pass either size.
type capacity struct{ nodes, edges int }

var (
	besideAnswer = capacity{10, 16}
	overview     = capacity{40, 60}
	wholeGraph   = capacity{250, mostEdges}
)

type figure struct {
	SVG     template.HTML
	Width   int
	Least   int // the width below which its text is too small, and it scrolls instead
	Shown   int // variables
	Of      int // all variables, if the picture was cut
	Doubted bool
	Legend  string // the id of its edges' legend, if that is elsewhere
	Roles   []roleKey
	Fault   string // why there is no picture
}

type roleKey struct{ Class, Name string }

// figures are the pictures of a whole graph.
type figures struct {
	Figure figure
	Whole  figure // folded away, if Figure could not hold it
	Alone  []string
	Legend []legendEntry
	ID     string // of the legend
}

type legendEntry struct {
	Sample  template.HTML
	Meaning string
}

// whole draws the variables in the given order, as far as there is room.
func (d *drawable) whole(order []string, f focus, legend func(picture.Graph) []legendEntry) figures {
	v := figures{ID: d.legend}
	var linked []string
	for _, name := range order {
		if len(d.neighbours[name]) > 0 {
			linked = append(linked, name)
		} else {
			v.Alone = append(v.Alone, name)
		}
	}
	if len(linked) > 0 {
		g := d.cut(linked, f, overview)
		if v.Figure = d.draw(g, len(linked)); len(g.Nodes) < len(linked) {
			g = d.cut(linked, f, wholeGraph)
			v.Whole = d.draw(g, len(linked))
		}
		v.Legend = legend(g)
	}
	return v
}

func (d *drawable) neighbourhood(answer words.Answer) figure {
	f := focusOn(answer)
	order, related := d.nearest(f)
	g := d.cut(order[:related], f, besideAnswer)
	drawn := d.draw(g, len(order))
	if len(g.Edges) > 0 {
		drawn.Legend = d.legend
	}
	return drawn
}

// cut returns the graph among as many of the first variables as there is room for.
func (d *drawable) cut(names []string, f focus, room capacity) picture.Graph {
	kept, edges := map[string]bool{}, 0
	for _, name := range names {
		for _, other := range d.neighbours[name] {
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
	for _, name := range d.nodes {
		if kept[name] {
			nodes[name] = pag.Node(len(g.Nodes))
			g.Nodes = append(g.Nodes, picture.Node{Name: name, Role: f.role(name), Doubted: f.doubts(name, name)})
		}
	}
	for _, e := range d.edges {
		if kept[e.from] && kept[e.to] {
			e.From, e.To, e.Doubted = nodes[e.from], nodes[e.to], e.Doubted || f.doubts(e.from, e.to)
			g.Edges = append(g.Edges, e.Edge)
		}
	}
	return g
}

// draw draws what was cut from so many variables. It reports a failure in the
// figure, since a page without a picture is still worth having.
func (d *drawable) draw(g picture.Graph, from int) figure {
	p, err := picture.Draw(g)
	if err != nil {
		return figure{Fault: err.Error()}
	}
	f := figure{SVG: template.HTML(p.SVG), Width: int(p.Width), Least: int(0.7 * p.Width), Shown: len(g.Nodes)}
	if f.Shown < from {
		f.Of = len(d.nodes)
	}
	for role, key := range []roleKey{picture.Action: {"action", "set"}, picture.Outcome: {"outcome", "outcome"}, picture.Context: {"context", "given"}} {
		if key.Name != "" && slices.ContainsFunc(g.Nodes, func(n picture.Node) bool { return n.Role == picture.Role(role) }) {
			f.Roles = append(f.Roles, key)
		}
	}
	f.Doubted = slices.ContainsFunc(g.Nodes, func(n picture.Node) bool { return n.Doubted })
	return f
}

// explaining returns the legend's entry for a kind of edge, if the picture has one of that kind.
func explaining(g picture.Graph, sample picture.Edge, meaning string, is func(picture.Edge) bool) []legendEntry {
	if !slices.ContainsFunc(g.Edges, is) {
		return nil
	}
	return []legendEntry{{template.HTML(picture.Sample(sample).SVG), meaning}}
}
