package identify

import (
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// marked is a PAG with the marks that knowledge implies.
type marked struct {
	*pag.Graph
	// disputed holds the edges on which the knowledge and the PAG cannot both be right.
	disputed map[pag.Pair]bool
}

// mark adds to p what k implies. Where they disagree, p keeps its marks.
// separator returns a set that separates two nodes in the class.
func mark(p *pag.Graph, k *knowledge.Knowledge, separator func(a, b pag.Node) pag.Set) marked {
	if k == nil {
		return marked{Graph: p}
	}
	// A path that knowledge makes discriminating need not be so in other members
	// of the class, so R4 must ask a separating set, and not a member's marks.
	o := &pag.Orienter{Graph: p.Clone(), Collider: func(θ, _, β, γ pag.Node) bool { return !separator(θ, γ).Has(β) }}
	if k.Mark(o); len(o.Trace) > 0 {
		o.Close()
	}
	m := marked{o.Graph, map[pag.Pair]bool{}}
	declared := &pag.Orienter{Graph: p.Skeleton()}
	k.Mark(declared)
	for _, known := range declared.Trace {
		if m.Mark(known.Other, known.At) != known.Mark {
			m.disputed[pag.PairOf(known.Other, known.At)] = true
		}
	}
	for a := range m.Nodes() {
		for _, b := range m.Neighbours(a) {
			if k.NotAdjacent(a, b) || m.Is(a, "--*", b) && !m.Is(a, "-->", b) {
				m.disputed[pag.PairOf(a, b)] = true
			}
		}
	}
	for t := range m.Unshielded() {
		if m.IsCollider(t.A, t.B, t.C) && !p.IsCollider(t.A, t.B, t.C) {
			m.disputed[pag.PairOf(t.A, t.B)], m.disputed[pag.PairOf(t.B, t.C)] = true, true
		}
	}
	return m
}

// envelope returns a diagram that has every edge of every causal diagram that
// fits both m and k. On a disputed edge, it leaves every possibility open.
func (m marked) envelope(k *knowledge.Knowledge) pag.Diagram {
	d := pag.NewDiagram(m.Len())
	for a := range m.Nodes() {
		for _, b := range m.Neighbours(a) {
			open := m.disputed[pag.PairOf(a, b)]
			if open || !m.Is(a, "<-*", b) && !k.NotDirectCause(a, b) {
				d.Parents[b] = d.Parents[b].With(a)
			}
			if a < b && (open || !m.Visible(a, b) && !m.Visible(b, a) && !k.Unconfounded(a, b)) {
				d.Add(pag.Edge{From: a, Marks: "<->", To: b})
			}
		}
	}
	confoundCycles(d)
	return d
}

// confoundCycles keeps the nodes of a cycle in one district, since their order is unknown.
func confoundCycles(d pag.Diagram) {
	component := components(d.Parents)
	for b, parents := range d.Parents {
		for a := range parents.All() {
			if component[a] == component[b] {
				d.Add(pag.Edge{From: a, Marks: "<->", To: pag.Node(b)})
			}
		}
	}
}

// components numbers the strongly connected components of a directed graph (Tarjan 1972).
func components(links []pag.Set) []int {
	index, component := make([]int, len(links)), make([]int, len(links)) // both count from 1
	var stack []pag.Node
	var visited int
	var visit func(a pag.Node) int
	visit = func(a pag.Node) (low int) {
		visited++
		depth := len(stack)
		index[a], low, stack = visited, visited, append(stack, a)
		for b := range links[a].All() {
			if index[b] == 0 {
				low = min(low, visit(b))
			} else if component[b] == 0 {
				low = min(low, index[b])
			}
		}
		if low == index[a] {
			for _, b := range stack[depth:] {
				component[b] = low
			}
			stack = stack[:depth]
		}
		return low
	}
	for a := range pag.Node(len(links)) {
		if index[a] == 0 {
			visit(a)
		}
	}
	return component
}

// path returns a chain of possible hidden causes from a node outside the wanted ones to a possible child among them.
func (h *hedge) path(g *pag.Graph, d *admg, q Query) []pag.Node {
	return blame(g, q, h.within.Minus(h.wanted), h.wanted, func(from pag.Node) []pag.Node {
		ends := d.children[from].Intersect(h.wanted)
		return shortestPath(g, from, ends, func(a, b pag.Node) bool { return h.within.Has(b) && d.Siblings[a].Has(b) })
	})
}
