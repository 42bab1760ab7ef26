package discovery

import (
	"slices"

	"github.com/dopag/dopag/pag"
)

// skeleton removes every edge whose ends some of their neighbours separate.
// Neighbours are fixed for a whole depth, so the order of the edges does not
// matter (Colombo and Maathuis 2014).
func (s *search) skeleton() error {
	n := s.g.Len()
	err := s.each(Skeleton, 0, n, func(a *asker, i int) {
		y := pag.Node(n - 1 - i)
		for x := range y {
			r := a.test(x, y)
			s.marginal[pairIndex(x, y)], *s.sepset(x, y) = r, sepset{Result: r}
		}
	})
	var open []*inquiry
	for x := range s.g.Nodes() {
		for y := x + 1; int(y) < n; y++ {
			if s.adjacent(x, y) {
				s.g.Add(x, "o-o", y)
			}
			if !s.sepset(x, y).separates() {
				open = append(open, s.seek(pag.Pair{A: x, B: y}))
			}
		}
	}
	for depth := 1; err == nil && len(open) > 0 && depth <= s.MaxDepth; depth++ {
		if depth == 1 {
			open, err = s.firstDepth(open)
		} else {
			for _, q := range open {
				q.pools = s.neighbourPools(q.Pair)
			}
			open, err = s.sweep(Skeleton, depth, open)
		}
		s.prune()
	}
	return err
}

// firstDepth builds each pair's pools only while it is tested: the graph is
// still dense, and all of them at once would take memory cubic in its size.
func (s *search) firstDepth(open []*inquiry) ([]*inquiry, error) {
	const batch = 1 << 12
	var left []*inquiry
	for some := range slices.Chunk(open, batch) {
		err := s.each(Skeleton, 1, len(some), func(_ *asker, i int) { some[i].pools = s.neighbourPools(some[i].Pair) })
		if err != nil {
			return nil, err
		}
		kept, err := s.sweep(Skeleton, 1, slices.Clone(some))
		if err != nil {
			return nil, err
		}
		for _, q := range some {
			q.pools = nil
		}
		left = append(left, kept...)
	}
	return left, nil
}

func (s *search) neighbourPools(p pag.Pair) [][]pag.Node {
	return [][]pag.Node{s.pool(p, s.g.Neighbours(p.A)), s.pool(p, s.g.Neighbours(p.B))}
}

// adjacent says whether a pair has an edge, as things stand. Knowledge overrules the tests.
func (s *search) adjacent(x, y pag.Node) bool {
	return s.required(x, y) || !s.sepset(x, y).separates() && !s.Knowledge.NotAdjacent(x, y)
}

func (s *search) required(x, y pag.Node) bool {
	return s.Knowledge.DirectCause(x, y) || s.Knowledge.DirectCause(y, x)
}

func (s *search) prune() {
	for _, e := range s.g.Edges() {
		if !s.adjacent(e.From, e.To) {
			s.g.Remove(e.From, e.To)
		}
	}
}
