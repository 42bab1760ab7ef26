package discovery

import (
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/pag"
)

// possibleDSep removes the edges that only a set with a non-neighbour separates.
//
// If X and Y are not adjacent in the true MAG, then D-SEP(X, Y) separates them:
// the nodes on collider paths from X that stay among the ancestors of X and Y.
// So does D-SEP(Y, X). An edge is therefore searched only if both could hold a
// non-neighbour, and then only from the side with fewer candidates.
func (s *search) possibleDSep() error {
	colliders, ancestry, err := s.provisionalMarks()
	if err != nil {
		return err
	}
	edges, blocks := s.g.Edges(), blocksOf(s.g)
	open := make([]pairSearch, len(edges))
	unfinished, err := s.each(s.ctx, PossibleDSep, 0, len(edges), func(w *worker, i int) {
		p := pag.PairOf(edges[i].From, edges[i].To)
		if !s.sepset(p.A, p.B).separates() && !s.unfinished[pairIndex(p.A, p.B)] && w.visit(8*blocks[p].Len()) {
			open[i] = s.dSepSearch(w, p, colliders, ancestry.Within(blocks[p]))
		}
	})
	for _, i := range unfinished {
		s.cutShort(edges[i].From, edges[i].To)
		open[i].pools = nil
	}
	open = slices.DeleteFunc(open, func(q pairSearch) bool { return q.pools == nil })
	for depth := 1; err == nil && len(open) > 0 && depth <= s.MaxDepth; depth++ {
		open, err = s.sweep(PossibleDSep, depth, open)
	}
	s.prune()
	return err
}

// provisionalMarks orients the skeleton's unshielded colliders twice. The first
// graph has them all. The second has only the arrowheads that hold even if an
// edge of their triple is still to go (Colombo et al. 2012, lemma 3.1).
func (s *search) provisionalMarks() (colliders, ancestry *pag.Graph, err error) {
	var triples []pag.Triple
	for t := range s.g.Unshielded() {
		if !s.sepset(t.A, t.C).given.Has(t.B) {
			triples = append(triples, t, pag.Triple{A: t.C, B: t.B, C: t.A})
		}
	}
	sound := make([]bool, len(triples))
	_, err = s.each(s.ctx, PossibleDSep, 0, len(triples), func(w *worker, i int) {
		t := triples[i]
		given := s.sepset(t.A, t.C).given
		sound[i] = given.Empty() || w.test(t.B, t.C, given.Nodes()...).Verdict == citest.Dependent
	})
	colliders, ancestry = s.g.Clone(), s.g.Clone()
	for i, t := range triples {
		colliders.Add(t.A, "*->", t.B)
		// Under selection bias, D-SEP may also hold ancestors of what was selected on.
		if sound[i] && !s.SelectionBias {
			ancestry.Add(t.A, "*->", t.B)
		}
	}
	return colliders, ancestry, err
}

// dSepSearch returns the search that an edge still needs, which has no pools if it needs none.
// block is the edge's biconnected component, outside which no path joins its ends.
func (s *search) dSepSearch(w *worker, p pag.Pair, colliders *pag.Graph, block pag.Subgraph) pairSearch {
	q := pairSearch{Pair: p}
	ends := [2]pag.Node{p.A, p.B}
	var pools [2][]pag.Node
	beyond := func(side int) bool { return !within(pools[side], q.tried[side]) }
	for side, x := range ends {
		q.tried = append(q.tried, pag.SetOf(s.g.Neighbours(x)...))
		if pools[side] = s.pool(w, p, s.dSepCandidates(w, x, ends[1-side], colliders, block)); !beyond(side) {
			return q
		}
	}
	for side := range ends {
		if pools[side] = s.screen(w, &q, pools[side]); !beyond(side) {
			return q
		}
	}
	q.pools = [][]pag.Node{slices.MinFunc(pools[:], func(p, q []pag.Node) int { return len(p) - len(q) })}
	return q
}

// dSepCandidates returns Possible-D-SEP(x, y), less what cannot be an ancestor of x or y.
func (s *search) dSepCandidates(w *worker, x, y pag.Node, colliders *pag.Graph, block pag.Subgraph) []pag.Node {
	allowed := block.PossibleAncestors(pag.SetOf(x, y)).Without(x, y)
	// A collider next to x is no ancestor of x, so it is one of y.
	firstColliders := block.Without(x).PossibleAncestors(pag.SetOf(y))
	type step struct{ from, to pag.Node }
	var frontier []step
	var found []pag.Node
	seen := map[step]bool{}
	for _, u := range s.g.Neighbours(x) {
		if allowed.Has(u) {
			found = append(found, u)
			if firstColliders.Has(u) {
				frontier = append(frontier, step{x, u})
			}
		}
	}
	for length := 2; length <= s.MaxPathLength && len(frontier) > 0; length++ {
		var further []step
		for _, last := range frontier {
			if !w.visit(len(s.g.Neighbours(last.to))) {
				return nil
			}
			for _, v := range s.g.Neighbours(last.to) {
				next := step{last.to, v}
				if v != last.from && allowed.Has(v) && !seen[next] &&
					(colliders.IsCollider(last.from, last.to, v) || s.g.Adjacent(last.from, v)) {
					seen[next] = true
					found, further = append(found, v), append(further, next)
				}
			}
		}
		frontier = further
	}
	return pag.SetOf(found...).Nodes()
}

// blocksOf returns the nodes of each edge's biconnected component (Hopcroft and Tarjan 1973).
func blocksOf(g *pag.Graph) map[pag.Pair]pag.Set {
	blocks := map[pag.Pair]pag.Set{}
	depth := make([]int, g.Len())
	var stack []pag.Pair
	var visit func(v, parent pag.Node) int
	visit = func(v, parent pag.Node) (low int) {
		low = depth[v]
		for _, w := range g.Neighbours(v) {
			switch {
			case depth[w] == 0:
				start := len(stack)
				stack, depth[w] = append(stack, pag.PairOf(v, w)), depth[v]+1
				below := visit(w, v)
				if low = min(low, below); below >= depth[v] {
					var nodes pag.Set
					for _, p := range stack[start:] {
						nodes = nodes.With(p.A, p.B)
					}
					for _, p := range stack[start:] {
						blocks[p] = nodes
					}
					stack = stack[:start]
				}
			case w != parent && depth[w] < depth[v]:
				stack, low = append(stack, pag.PairOf(v, w)), min(low, depth[w])
			}
		}
		return low
	}
	for v := range g.Nodes() {
		if depth[v] == 0 {
			depth[v] = 1
			visit(v, v)
		}
	}
	return blocks
}
