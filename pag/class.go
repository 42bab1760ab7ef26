package pag

import (
	"fmt"
	"iter"
	"slices"
)

// Triple is a path ⟨A, B, C⟩ with A < C.
type Triple struct{ A, B, C Node }

// Unshielded yields the triples whose ends are not adjacent.
func (g *Graph) Unshielded() iter.Seq[Triple] {
	return func(yield func(Triple) bool) {
		for b := range g.Nodes() {
			for i, a := range g.neighbours[b] {
				for _, c := range g.neighbours[b][i+1:] {
					if !g.Adjacent(a, c) && !yield(Triple{a, b, c}) {
						return
					}
				}
			}
		}
	}
}

// IsCollider reports whether a *-> b <-* c.
func (g *Graph) IsCollider(a, b, c Node) bool { return g.Is(a, "*->", b) && g.Is(b, "<-*", c) }

// HasSelection reports whether an edge is --- or --o, which only selection bias explains.
func (g *Graph) HasSelection() bool {
	return slices.ContainsFunc(g.ends, func(row []ends) bool {
		return slices.ContainsFunc(row, func(e ends) bool { return e.near == Tail && e.far != Arrow })
	})
}

// Class returns the PAG of the MAGs that are equivalent to mag, which may be a
// DAG. It allows for selection bias only if mag has undirected edges.
func Class(mag *Graph) *Graph { return OrientClass(mag).Graph }

// OrientClass is [Class] with the reason for each mark. Marks that are added
// to the result can be followed up with [Orienter.Close].
func OrientClass(mag *Graph) *Orienter {
	o := &Orienter{
		Graph:     mag.Skeleton(),
		Collider:  func(_, α, β, γ Node) bool { return mag.IsCollider(α, β, γ) },
		Selection: mag.HasSelection(),
	}
	for t := range mag.Unshielded() {
		if mag.IsCollider(t.A, t.B, t.C) {
			o.Orient(t.A, "*->", t.B, R0, t.C)
			o.Orient(t.C, "*->", t.B, R0, t.A)
		}
	}
	o.Close()
	return o
}

// Member returns a MAG of the class that a legal PAG stands for, with as few
// bidirected edges as any has (Zhang 2008, theorem 2). Within a bucket, edges
// point away from the nodes in first as far as possible, and then away from lower nodes.
func Member(p *Graph, first ...Node) *Graph {
	mag := p.Clone()
	for a := range p.Nodes() {
		for b := range p.Each(a, "o->") {
			mag.Add(a, "-->", b)
		}
		for b := range p.Each(a, "--o") {
			mag.Add(a, "-->", b)
		}
	}
	// Maximum cardinality search directs a chordal graph without unshielded colliders.
	parents := make([]int, p.Len())
	for _, bucket := range p.Within(p.All()).Buckets() {
		left := slices.DeleteFunc(slices.Clone(first), func(n Node) bool { return !bucket.Has(n) })
		left = append(left, bucket.Without(first...).Nodes()...)
		for len(left) > 0 {
			a := slices.MaxFunc(left, func(m, n Node) int { return parents[m] - parents[n] })
			left = slices.DeleteFunc(left, func(n Node) bool { return n == a })
			for b := range mag.Each(a, "o-o") {
				mag.Add(a, "-->", b)
				parents[b]++
			}
		}
	}
	return mag
}

// IllegalError says why a graph is not of the kind that it should be.
type IllegalError struct {
	Kind  string // "DAG", "MAG" or "PAG"
	Why   string
	Nodes []Node // the cycle, path or edge at fault
}

func (e *IllegalError) Error() string { return fmt.Sprintf("not a legal %s: %s", e.Kind, e.Why) }

// CheckDAG returns an [IllegalError] unless g is a directed acyclic graph.
func CheckDAG(g *Graph) error {
	for _, e := range g.Edges() {
		if e.Marks != "-->" {
			return &IllegalError{"DAG", g.Describe(e.From, e.To) + " is not a directed edge", []Node{e.From, e.To}}
		}
	}
	return g.checkAcyclic("DAG")
}

// CheckMAG returns an [IllegalError] unless g is a maximal ancestral graph.
func CheckMAG(g *Graph) error { return g.checkMAG("MAG", g) }

// CheckPAG returns an [IllegalError] unless p is the PAG of some MAG.
func CheckPAG(p *Graph) error {
	if err := p.checkAcyclic("PAG"); err != nil {
		return err
	}
	mag := Member(p)
	if err := mag.checkMAG("PAG", p); err != nil {
		return err
	}
	class := Class(mag)
	differences := p.Differences(class)
	if len(differences) == 0 {
		return nil
	}
	a, b := differences[0].A, differences[0].B
	why := fmt.Sprintf("it has %s where its adjacencies and colliders give %s", p.Describe(a, b), class.Describe(a, b))
	return &IllegalError{"PAG", why, []Node{a, b}}
}

func (g *Graph) checkAcyclic(kind string) error {
	if _, cycle := g.CausalOrder(); cycle != nil {
		return &IllegalError{kind, "it has the cycle " + g.DescribePath(cycle), cycle}
	}
	return nil
}

// checkMAG quotes paths with the marks that they have in shown.
func (g *Graph) checkMAG(kind string, shown *Graph) error {
	illegal := func(format string, path ...Node) error {
		return &IllegalError{kind, fmt.Sprintf(format, shown.DescribePath(path)), path}
	}
	if _, cycle := g.CausalOrder(); cycle != nil {
		return illegal("it has the cycle %s", cycle...)
	}
	for a := range g.Nodes() {
		for b := range g.Each(a, "o-*") {
			return illegal("%s has a circle", a, b)
		}
		for b := range g.Each(a, "---") {
			for c := range g.Each(a, "<-*") {
				return illegal("in %s an arrowhead meets an undirected edge", c, a, b)
			}
		}
		for b := range g.Each(a, "<->") {
			if path := g.DirectedPath(a, b); path != nil {
				return illegal("it has the almost directed cycle %s", append(path, a)...)
			}
		}
	}
	// In an ancestral graph, an inducing path between non-adjacent nodes is all bidirected.
	for a := range g.Nodes() {
		for b := range g.reach(SetOf(a), "<->").All() {
			if b <= a || g.Adjacent(a, b) {
				continue
			}
			ancestors := g.Ancestors(SetOf(a, b))
			inducing := func(from, to Node) bool { return g.Is(from, "<->", to) && ancestors.Has(to) }
			if path := g.shortestPath(a, b, inducing); path != nil {
				return illegal("no set separates the ends of the inducing path %s, so they need an edge", path...)
			}
		}
	}
	return nil
}

// Project returns the MAG over the nodes of a DAG or MAG that are neither
// hidden nor selected on. They keep their order and are numbered afresh.
func Project(g *Graph, hidden, selection Set) *Graph {
	observed := g.All().Minus(hidden).Minus(selection)
	nodes := observed.Nodes()
	mag := New(observed.Names(g.names))
	anteriors := make([]Set, len(nodes))
	for i, a := range nodes {
		anteriors[i] = g.anteriors(selection.With(a))
		for j, b := range nodes[:i] {
			// If any set separates two nodes, their observed anteriors do.
			given := anteriors[i].Union(anteriors[j]).Minus(hidden).Without(a, b)
			if g.Separated(SetOf(a), SetOf(b), given) {
				continue
			}
			mag.Add(Node(i), MarksOf(tailIf(anteriors[j].Has(a)), tailIf(anteriors[i].Has(b))), Node(j))
		}
	}
	return mag
}

func tailIf(ancestor bool) Mark {
	if ancestor {
		return Tail
	}
	return Arrow
}
