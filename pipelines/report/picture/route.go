package picture

import (
	"cmp"
	"math"
	"slices"

	"github.com/d2lang/dagro"

	"github.com/dopag/dopag/pag"
)

// route is an edge's way from its From to its To. It runs straight from each even point
// to the next, through a layer of nodes, and swerves from each odd one, between two layers.
type route struct {
	points []point
	label  point
}

// swerve returns the control points of the Bézier curve that starts at the odd point i.
func (r route) swerve(i int) [4]point {
	from, to := r.points[i], r.points[i+1]
	along := r.points[i-1].towards(from)
	pull := 0.55 * to.plus(from, -1).dot(along)
	return [4]point{from, from.plus(along, pull), to.plus(along, -pull), to}
}

func bezier(c [4]point, t float64) point {
	s := 1 - t
	return point{}.plus(c[0], s*s*s).plus(c[1], 3*s*s*t).plus(c[2], 3*s*t*t).plus(c[3], t*t*t)
}

// port is one end of an edge.
type port struct {
	tip, bend *point
	heading   float64 // where the edge is in the next layer
	ideal     float64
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
	ports := map[side][]port{}
	all := make([]route, len(g.Edges))
	for i, e := range g.Edges {
		from, to := placed.Nodes[e.From], placed.Nodes[e.To]
		down := float64(cmp.Compare(to.Y, from.Y))
		bends := slices.SortedFunc(slices.Values(placed.Edges[i].Points), func(a, b dagro.Point) int { return cmp.Compare(down*a.Y, down*b.Y) })
		p := []point{{}, {x: from.X}}
		for _, b := range bends[1 : len(bends)-1] {
			if r := reach[b.Y]; r > 0 {
				p = append(p, point{b.X, b.Y - down*r}, point{b.X, b.Y + down*r})
			}
		}
		p = append(p, point{x: to.X}, point{})
		last := len(p) - 1
		start, end := port{&p[0], &p[1], p[2].x, p[2].x}, port{&p[last], &p[last-1], p[last-2].x, p[last-2].x}
		if len(p) == 4 {
			start.ideal, end.ideal = (from.X+to.X)/2, (from.X+to.X)/2
		}
		ports[side{e.From, down}], ports[side{e.To, -down}] = append(ports[side{e.From, down}], start), append(ports[side{e.To, -down}], end)
		all[i].points = p
	}
	for s, ends := range ports {
		n := placed.Nodes[s.node]
		slices.SortStableFunc(ends, func(a, b port) int { return cmp.Compare(a.heading, b.heading) })
		least, most := n.X-n.Width/2+portGap, n.X+n.Width/2-portGap*float64(len(ends))
		for _, end := range ends {
			x := min(max(end.ideal, least), most)
			*end.tip, *end.bend = point{x, n.Y + s.down*n.Height/2}, point{x, n.Y + s.down*(reach[n.Y]+markLength)}
			least, most = x+portGap, most+portGap
		}
	}
	return all
}

// placeLabels puts each label where its edge is clearest of other edges and labels.
func (l layout) placeLabels(edges []Edge) {
	if !slices.ContainsFunc(edges, func(e Edge) bool { return e.Label != "" }) {
		return
	}
	const cell, samples, covered = 6, 40, 100
	crowding := map[[2]int]int{}
	cells := func(centre, size point, visit func([2]int)) {
		for x := int(centre.x-size.x/2) / cell; x <= int(centre.x+size.x/2)/cell; x++ {
			for y := int(centre.y-size.y/2) / cell; y <= int(centre.y+size.y/2)/cell; y++ {
				visit([2]int{x, y})
			}
		}
	}
	trace := func(r route, weight int) {
		for i := 1; i < len(r.points)-1; i += 2 {
			for curve, s := r.swerve(i), 0.0; s <= samples; s++ {
				cells(bezier(curve, s/samples), point{}, func(c [2]int) { crowding[c] += weight })
			}
		}
	}
	for _, r := range l.routes {
		trace(r, 1)
	}
	for k, e := range edges {
		if e.Label == "" {
			continue
		}
		r, size, least := &l.routes[k], labelSize(e.Label), math.MaxInt
		trace(*r, -1)
		for _, t := range []float64{0.5, 0.35, 0.65, 0.2, 0.8} {
			for i := 1; i < len(r.points)-1; i += 2 {
				at, cost := bezier(r.swerve(i), t), 0
				cells(at, size, func(c [2]int) { cost += crowding[c] })
				if cost < least {
					r.label, least = at, cost
				}
			}
		}
		trace(*r, 1)
		cells(r.label, size, func(c [2]int) { crowding[c] += covered })
	}
}
