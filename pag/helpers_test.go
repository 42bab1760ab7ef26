package pag

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func parse(t testing.TB, text string) *Graph {
	t.Helper()
	g, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func lookup(t testing.TB, g *Graph, names ...string) Set {
	t.Helper()
	s, err := g.Lookup(names...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("V", i)
	}
	return names
}

// randomDiagram also returns the diagram as a DAG, whose nodes from n on are hidden.
func randomDiagram(rng *rand.Rand, n int) (Diagram, *Graph, Set) {
	const hiddenCauses = 3
	d, dag, order := NewDiagram(n), New(numbered(n+hiddenCauses)), rng.Perm(n)
	for i, b := range order {
		for _, a := range order[:i] {
			if rng.Float64() < 0.3 {
				d.Parents[b] = d.Parents[b].With(Node(a))
				dag.Add(Node(a), "-->", Node(b))
			}
		}
	}
	var hidden Set
	for h := Node(n); int(h) < dag.Len(); h++ {
		pair := rng.Perm(n)
		a, b := Node(pair[0]), Node(pair[1])
		d.Siblings[a], d.Siblings[b], hidden = d.Siblings[a].With(b), d.Siblings[b].With(a), hidden.With(h)
		dag.Add(h, "-->", a)
		dag.Add(h, "-->", b)
	}
	return d, dag, hidden
}

func subsetsOf(s Set) []Set {
	all := []Set{{}}
	for n := range s.All() {
		for _, smaller := range all {
			all = append(all, smaller.With(n))
		}
	}
	return all
}

// separatedByPaths applies the definition of m-separation to every path.
func separatedByPaths(g *Graph, x, y Node, z Set) bool {
	opened := g.Ancestors(z)
	var open func(before, at Node, seen Set) bool
	open = func(before, at Node, seen Set) bool {
		if at == y {
			return true
		}
		for _, next := range g.Neighbours(at) {
			collider := g.IsCollider(before, at, next)
			passes := at == x || collider && opened.Has(at) || !collider && !z.Has(at)
			if passes && !seen.Has(next) && open(at, next, seen.With(next)) {
				return true
			}
		}
		return false
	}
	return !open(x, x, SetOf(x))
}

// independencies lists every separation among the first n nodes.
func independencies(g *Graph, n int, selection Set) string {
	var list []byte
	observed := New(numbered(n)).All()
	for y := range Node(n) {
		for x := range y {
			for _, z := range subsetsOf(observed.Without(x, y)) {
				list = fmt.Append(list, g.Separated(SetOf(x), SetOf(y), z.Union(selection)))
			}
		}
	}
	return string(list)
}
