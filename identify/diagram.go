package identify

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/pag"
)

// diagram is a causal diagram, or the union of several. A union may have
// cycles, and then the ends of each edge on a cycle are siblings. Whatever the
// methods rule out in a union is ruled out in every diagram within it.
type diagram struct {
	pag.Diagram
	children []pag.Set
	all      pag.Set
}

func newDiagram(d pag.Diagram) *diagram {
	children := make([]pag.Set, len(d.Parents))
	nodes := make([]pag.Node, len(d.Parents))
	for child, parents := range d.Parents {
		nodes[child] = pag.Node(child)
		for parent := range parents.All() {
			children[parent] = children[parent].With(pag.Node(child))
		}
	}
	return &diagram{d, children, pag.SetOf(nodes...)}
}

// ancestors returns s and its ancestors in the subgraph on within.
func (d *diagram) ancestors(s, within pag.Set) pag.Set { return follow(d.Parents, s, within) }

// descendants returns s and its descendants in the subgraph on within.
func (d *diagram) descendants(s, within pag.Set) pag.Set { return follow(d.children, s, within) }

func follow(links []pag.Set, from, within pag.Set) pag.Set {
	seen := make([]bool, len(links))
	found := from.Nodes()
	for i := 0; i < len(found); i++ {
		for n := range links[found[i]].All() {
			if !seen[n] && within.Has(n) {
				seen[n] = true
				found = append(found, n)
			}
		}
	}
	return pag.SetOf(found...)
}

// connected returns the nodes that an m-connecting walk within the subgraph
// reaches from s. That includes the given nodes at which such a walk ends.
func (d *diagram) connected(s, given, within pag.Set) pag.Set {
	return d.walk(s, d.childrenOf(s), given, given, within)
}

// backDoors is connected for the walks that do not start along an edge out of s.
func (d *diagram) backDoors(s, given, within pag.Set) pag.Set {
	return d.walk(s, pag.Set{}, given, given, within)
}

func (d *diagram) childrenOf(s pag.Set) (children pag.Set) {
	for n := range s.All() {
		children = children.Union(d.children[n])
	}
	return children
}

// walk returns the nodes reached by walks that leave s against an arrowhead, or to one of the given
// children. A walk passes a non-collider unless it is given, and a collider only if it is open.
func (d *diagram) walk(s, children, given, open, within pag.Set) pag.Set {
	type way uint8
	const byTail, byArrowhead way = 1, 2
	within = within.Minus(s)
	seen := make([]way, len(d.Parents))
	found, ways := make([]pag.Node, 0, 32), make([]way, 0, 32)
	visit := func(nodes pag.Set, by way) {
		for n := range nodes.All() {
			if seen[n]&by == 0 && within.Has(n) {
				seen[n] |= by
				found, ways = append(found, n), append(ways, by)
			}
		}
	}
	leave := func(n pag.Node, down, up bool) {
		if down {
			visit(d.children[n], byArrowhead)
		}
		if up {
			visit(d.Parents[n], byTail)
			visit(d.Siblings[n], byArrowhead)
		}
	}
	visit(children, byArrowhead)
	for n := range s.All() {
		leave(n, false, true)
	}
	for i := 0; i < len(found); i++ { //nolint:intrange // the list grows on the way
		if n := found[i]; ways[i] == byArrowhead {
			leave(n, !given.Has(n), open.Has(n))
		} else if !given.Has(n) {
			leave(n, true, true)
		}
	}
	return pag.SetOf(found...)
}

// blocks splits s into single nodes and cycles of the subgraph on within, causes first.
func (d *diagram) blocks(s, within pag.Set) []pag.Set {
	if s.Len() == 1 {
		return []pag.Set{s}
	}
	type block struct{ nodes, ancestors pag.Set }
	var found []block
	for n := range s.All() {
		ancestors := d.ancestors(pag.SetOf(n), within)
		if i := slices.IndexFunc(found, func(b block) bool { return b.ancestors == ancestors }); i >= 0 {
			found[i].nodes = found[i].nodes.With(n)
		} else {
			found = append(found, block{pag.SetOf(n), ancestors})
		}
	}
	slices.SortStableFunc(found, func(a, b block) int { return cmp.Compare(a.ancestors.Len(), b.ancestors.Len()) })
	ordered := make([]pag.Set, len(found))
	for i, b := range found {
		ordered[i] = b.nodes
	}
	return ordered
}
