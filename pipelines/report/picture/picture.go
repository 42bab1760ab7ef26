// Package picture draws a mixed graph as SVG, with causes before their effects.
package picture

import (
	"fmt"
	"html"
	"strings"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/report/words"
)

// Graph is what to draw. It need not be legal.
type Graph struct {
	Nodes []Node
	Edges []Edge
}

// Node is a variable.
type Node struct {
	Name    string
	Role    Role
	Doubted bool // it is part of an obstruction or a doubt
}

// Role is a variable's part in a question or a diagram.
type Role uint8

// The roles.
const (
	Other Role = iota
	Action
	Outcome
	Context
	Hidden
	Selection
)

// Edge joins two of [Graph.Nodes].
type Edge struct {
	pag.Edge
	Visible, Doubted, Dashed bool
	Faint                    bool   // the graph does not fit the data there
	Label                    string // a few characters on the edge
	Tip                      string // shown under the pointer
	Link                     string
}

// Picture is an <svg> element, which is also a whole SVG file.
type Picture struct {
	SVG           string
	Width, Height float64
}

const (
	ink   = "#2b3440"
	doubt = "#c2410c"
	faint = "#a3abb8"

	markLength = 10.0
)

type paint struct{ fill, stroke, text, shape string }

var paints = [...]paint{
	Other:     {"#fff", "#8791a0", ink, `rx="6"`},
	Action:    {"#1d4ed8", "#1d4ed8", "#fff", `rx="6"`},
	Outcome:   {ink, ink, "#fff", `rx="15"`},
	Context:   {"#dbe6fe", "#1d4ed8", ink, `rx="6"`},
	Hidden:    {"#fff", "#8791a0", ink, `rx="15" stroke-dasharray="4 3"`},
	Selection: {"#e2e6ec", ink, ink, `rx="0"`},
}

// Draw lays a graph out and draws it. The same graph gives the same bytes.
func Draw(g Graph) (Picture, error) {
	l, err := arrange(g)
	if err != nil {
		return Picture{}, err
	}
	l.placeLabels(g.Edges)
	var c canvas
	c.open(l.size, "A graph of "+words.Count(len(g.Nodes), "variable")+" and "+words.Count(len(g.Edges), "edge"))
	for i, e := range g.Edges {
		c.edge(e, l.routes[i])
	}
	for i, e := range g.Edges {
		c.label(e, l.routes[i].label)
	}
	for i, n := range g.Nodes {
		c.node(n, l.boxes[i])
	}
	return c.close(l.size), nil
}

// Sample draws one edge without its ends, for a legend.
func Sample(e Edge) Picture {
	size := point{56, 16}
	var c canvas
	c.open(size, string(e.Marks))
	c.edge(e, route{points: []point{{1, 8}, {20, 8}, {36, 8}, {55, 8}}})
	c.label(e, point{28, 8})
	return c.close(size)
}

type canvas struct{ strings.Builder }

func text(s string) string { return html.EscapeString(words.Printable(s)) }

func (c *canvas) open(size point, description string) {
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0[1]f" height="%.0[2]f" viewBox="0 0 %.0[1]f %.0[2]f" role="img" aria-label="%[3]s" `+
		`font-family="Menlo,Consolas,'Liberation Mono',monospace" font-size="13" text-anchor="middle" style="background:#fff">`+"\n", size.x, size.y, text(description))
}

func (c *canvas) close(size point) Picture {
	c.WriteString("</svg>\n")
	return Picture{c.String(), size.x, size.y}
}

func (c *canvas) node(n Node, b box) {
	p, width := paints[n.Role], 1.0
	if n.Doubted {
		p.stroke, width = doubt, 2.5
	}
	fmt.Fprintf(c, `<g class="node"><title>%s</title><rect x="%.1f" y="%.1f" width="%.0f" height="%.0f" %s fill="%s" stroke="%s" stroke-width="%g"/>`,
		text(n.Name), b.centre.x-b.size.x/2, b.centre.y-b.size.y/2, b.size.x, b.size.y, p.shape, p.fill, p.stroke, width)
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" fill="%s">%s</text></g>`+"\n", b.centre.x, b.centre.y+4.5, p.text, text(shortened(n.Name)))
}

func (e Edge) colour() string {
	switch {
	case e.Doubted:
		return doubt
	case e.Faint:
		return faint
	}
	return ink
}

// edge draws the marks as shapes. SVG's own markers need ids, which would clash among a page's pictures.
func (c *canvas) edge(e Edge, r route) {
	width, dashes := 1.2, ""
	if e.Visible {
		width = 2.8
	}
	if e.Dashed {
		dashes = ` stroke-dasharray="5 3"`
	}
	if e.Link != "" {
		fmt.Fprintf(c, `<a href="%s" tabindex="-1">`, text(e.Link))
		defer c.WriteString("</a>")
	}
	fmt.Fprintf(c, `<g class="edge" stroke="%s" stroke-width="1.2" fill="none">`, e.colour())
	if e.Tip != "" {
		fmt.Fprintf(c, "<title>%s</title>", text(e.Tip))
	}
	p, last := r.points, len(r.points)-1
	from, to := e.Marks.Ends()
	start, end := c.mark(from, p[0], p[1], e.colour()), c.mark(to, p[last], p[last-1], e.colour())
	fmt.Fprintf(c, `<path stroke-width="%g"%s d="M%s`, width, dashes, start)
	for i := 1; i < last; i += 2 {
		curve := r.swerve(i)
		fmt.Fprintf(c, "L%sC%s %s %s", curve[0], curve[1], curve[2], curve[3])
	}
	fmt.Fprintf(c, `L%s"/></g>`+"\n", end)
}

// mark draws a mark that touches tip and faces away from next, and returns where the line meets it.
func (c *canvas) mark(m pag.Mark, tip, next point, colour string) point {
	along := tip.towards(next)
	base := tip.plus(along, markLength)
	switch m {
	case pag.Circle:
		centre := tip.plus(along, markLength/2)
		fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="4.2" fill="#fff"/>`, centre.x, centre.y)
	case pag.Arrow:
		across := point{-along.y, along.x}
		fmt.Fprintf(c, `<polygon points="%s %s %s" fill="%s" stroke="none"/>`, tip, base.plus(across, 4.8), base.plus(across, -4.8), colour)
	default:
		return tip
	}
	return tip.plus(along, markLength-0.8)
}

func (c *canvas) label(e Edge, at point) {
	if e.Label != "" {
		size := labelSize(e.Label)
		fmt.Fprintf(c, `<rect x="%.1f" y="%.1f" width="%.0f" height="%.0f" rx="4" fill="#fff"/><text x="%.1f" y="%.1f" font-size="11" fill="%s">%s</text>`+"\n",
			at.x-size.x/2, at.y-size.y/2, size.x, size.y, at.x, at.y+3.5, e.colour(), text(e.Label))
	}
}
