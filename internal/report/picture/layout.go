package picture

import (
	"cmp"
	"fmt"
	"slices"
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
	stub    = 17.0 // the straight end of an edge, which carries its mark
	margin  = 6.0
	// comfortable is the width past which a layout is tried sideways too.
	comfortable = 760.0
)

type layout struct {
	size   point
	boxes  []box
	routes []route
}

// route is the control points of an edge, from its From to its To.
type route struct {
	points []point
	label  point
}

func arrange(g Graph) (layout, error) {
	switch {
	case len(g.Nodes) > mostNodes || len(g.Edges) > mostEdges:
		return layout{}, fmt.Errorf("a picture holds at most %d variables and %d edges, and this graph has %d and %d", mostNodes, mostEdges, len(g.Nodes), len(g.Edges))
	case len(g.Nodes) == 0:
		return layout{size: point{2 * margin, 2 * margin}}, nil
	case len(g.Nodes) > 60:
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
func downwards(e Edge) (upper, lower pag.Node) {
	depth := [...]int{pag.Tail: 0, pag.Circle: 1, pag.Arrow: 2}
	if from, to := e.Marks.Ends(); depth[from] > depth[to] {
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
	for _, n := range placed.Nodes {
		l.boxes = append(l.boxes, box{settle(point{n.X, n.Y}), turn(point{n.Width, n.Height})})
	}
	for i, r := range l.routes {
		l.routes[i].label = settle(r.label)
		for j, p := range r.points {
			r.points[j] = settle(p)
		}
	}
	return l, nil
}

func dagreInput(g Graph, turn func(point) point) *dagro.LayoutInput {
	in := dagro.DefaultLayoutInput()
	in.RankSep, in.NodeSep, in.EdgeSep, in.MarginX, in.MarginY = 62, 18, 14, margin, margin
	above, below := make([]float64, len(g.Nodes)), make([]float64, len(g.Nodes))
	for _, e := range g.Edges {
		upper, lower := downwards(e)
		below[upper]++
		above[lower]++
		edge, size := dagro.NewLayoutEdge(int(upper), int(lower)), turn(captionSize(e.caption()))
		edge.Width, edge.Height, edge.LabelPos = size.x, size.y, "c"
		in.Edges = append(in.Edges, edge)
	}
	for i, n := range g.Nodes {
		size := turn(nameSize(n.Name))
		in.Nodes = append(in.Nodes, dagro.LayoutNode{ID: "n" + strconv.Itoa(i), Parent: -1, Width: max(size.x, portGap*(max(above[i], below[i])+1)), Height: size.y})
	}
	return &in
}

// routes gives each end of an edge a place of its own on its node. Dagre aims them all
// at the centre, where a circle and an arrowhead can hide each other.
func routes(g Graph, placed dagro.LayoutOutput) []route {
	reach := map[float64]float64{} // from the middle of a layer of nodes to its rim
	for _, n := range placed.Nodes {
		reach[n.Y] = max(reach[n.Y], n.Height/2)
	}
	type side struct {
		node pag.Node
		down float64 // 1 for the bottom, -1 for the top
	}
	type port struct {
		tip, bend *point
		aim, far  float64
	}
	ports := map[side][]port{}
	all := make([]route, len(g.Edges))
	for i, e := range g.Edges {
		bends := placed.Edges[i].Points
		bends = slices.Clone(bends[1 : len(bends)-1])
		if upper, _ := downwards(e); upper != e.From {
			slices.Reverse(bends)
		}
		from, to := placed.Nodes[e.From], placed.Nodes[e.To]
		down := float64(cmp.Compare(to.Y, from.Y))
		p := make([]point, 2, 2*len(bends)+4)
		for _, b := range bends {
			if r := reach[b.Y]; r > 0 {
				p = append(p, point{b.X, b.Y - down*(r+margin)}, point{b.X, b.Y + down*(r+margin)})
			} else {
				p = append(p, point{b.X, b.Y})
			}
		}
		p = append(p, point{}, point{})
		last := len(p) - 1
		ports[side{e.From, down}] = append(ports[side{e.From, down}], port{&p[0], &p[1], p[2].x, to.X})
		ports[side{e.To, -down}] = append(ports[side{e.To, -down}], port{&p[last], &p[last-1], p[last-2].x, from.X})
		all[i] = route{p, point{placed.Edges[i].X, placed.Edges[i].Y}}
	}
	for s, ends := range ports {
		n := placed.Nodes[s.node]
		slices.SortStableFunc(ends, func(a, b port) int { return cmp.Or(cmp.Compare(a.aim, b.aim), cmp.Compare(a.far, b.far)) })
		for i, end := range ends {
			// As near to its aim as leaves room for the others.
			room := n.Width/2 - portGap
			least := n.X - room
			if i > 0 {
				least = ends[i-1].tip.x + portGap
			}
			x := min(max(end.aim, least), n.X+room-portGap*float64(len(ends)-1-i))
			*end.tip, *end.bend = point{x, n.Y + s.down*n.Height/2}, point{x, n.Y + s.down*(reach[n.Y]+stub)}
		}
	}
	for i, r := range all {
		// The curve passes a control point at a distance, and its label must follow.
		if j := slices.Index(r.points, r.label); j > 0 && j < len(r.points)-1 {
			all[i].label = between(r.label, between(between(r.points[j-1], r.label), between(r.label, r.points[j+1])))
		}
	}
	return all
}
