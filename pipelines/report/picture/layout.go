package picture

import (
	"fmt"
	"strconv"

	"github.com/d2lang/dagro"

	"github.com/dopag/dopag/pag"
)

// Layout takes time that grows faster than the graph, and a picture past these sizes is of no use.
const (
	mostNodes = 1000
	mostEdges = 1500
)

const (
	portGap = 15.0 // between the ends of two edges at one node
	margin  = 14.0 // holds half a label
	// comfortable is the width past which a layout is tried sideways too.
	comfortable = 760.0
)

type layout struct {
	size   point
	boxes  []box
	routes []route
}

func arrange(g Graph) (layout, error) {
	switch {
	case len(g.Nodes) > mostNodes || len(g.Edges) > mostEdges:
		return layout{}, fmt.Errorf("a picture holds at most %d variables and %d edges, and this graph has %d and %d", mostNodes, mostEdges, len(g.Nodes), len(g.Edges))
	case len(g.Nodes) == 0:
		return layout{size: point{2 * margin, 2 * margin}}, nil
	case len(g.Nodes) > 60, len(g.byLag()) > 1:
		return layered(g, true)
	}
	l, err := layered(g, false)
	if err == nil && l.size.x > comfortable {
		if sideways, err := layered(g, true); err == nil && sideways.size.x < l.size.x {
			return sideways, nil
		}
	}
	return l, err
}

// downwards returns an edge's ends with the one that is more of a cause first.
func (g Graph) downwards(e Edge) (upper, lower pag.Node) {
	depth := [...]int{pag.Tail: 0, pag.Circle: 1, pag.Arrow: 2}
	from, to := e.Marks.Ends()
	if a, b := g.Nodes[e.From].lag(), g.Nodes[e.To].lag(); a > b {
		return e.From, e.To
	} else if a < b || depth[from] > depth[to] || from == to && (g.Nodes[e.To].Role == Action || g.Nodes[e.From].Role == Outcome) {
		return e.To, e.From
	}
	return e.From, e.To
}

// layered works from top to bottom. For a sideways layout it swaps x and y on the way in and out.
func layered(g Graph, sideways bool) (layout, error) {
	turn := func(p point) point {
		if sideways {
			return point{p.y, p.x}
		}
		return p
	}
	var placed dagro.LayoutOutput
	if err := dagro.LayoutTyped(dagreInput(g, turn), &placed); err != nil {
		return layout{}, fmt.Errorf("the graph could not be laid out: %w", err)
	}
	l := layout{routes: routes(g, placed)}
	// Dagre's own extent leaves out edges that swing round the outermost nodes.
	left, right := 0.0, placed.Width
	for _, r := range l.routes {
		for _, p := range r.points {
			left, right = min(left, p.x-margin), max(right, p.x+margin)
		}
	}
	settle := func(p point) point { return turn(point{p.x - left, p.y}) }
	l.size = settle(point{right, placed.Height})
	for _, n := range placed.Nodes[:len(g.Nodes)] {
		l.boxes = append(l.boxes, box{settle(point{n.X, n.Y}), turn(point{n.Width, n.Height})})
	}
	for _, r := range l.routes {
		for j, p := range r.points {
			r.points[j] = settle(p)
		}
	}
	return l, nil
}

func dagreInput(g Graph, turn func(point) point) *dagro.LayoutInput {
	in := dagro.DefaultLayoutInput()
	in.RankSep, in.NodeSep, in.EdgeSep, in.MarginX, in.MarginY = 64, 18, 16, margin, 3
	above, below := make([]float64, len(g.Nodes)), make([]float64, len(g.Nodes))
	for i, e := range g.Edges {
		upper, lower := g.downwards(e)
		below[upper]++
		above[lower]++
		edge := dagro.NewLayoutEdge(int(upper), int(lower))
		edge.Name, edge.HasName = strconv.Itoa(i), true // a diagram can have two edges between one pair
		in.Edges = append(in.Edges, edge)
	}
	for i, n := range g.Nodes {
		size := turn(nameSize(n.Name))
		in.Nodes = append(in.Nodes, dagro.LayoutNode{ID: "n" + strconv.Itoa(i), Parent: -1, Width: max(size.x, portGap*(max(above[i], below[i])+1)), Height: size.y})
	}
	if times := g.byLag(); len(times) > 1 {
		in.RankSep *= 0.8
		orderInTime(&in, times)
	}
	return &in
}
