package discovery

import (
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/pag"
)

// votes counts the sets that separate the ends of some unshielded triples.
type votes struct {
	sets               int
	holding            map[pag.Node]int
	minDepth, maxDepth int
}

func (v *votes) count(given []pag.Node, r citest.Result) {
	if r.Verdict == citest.Independent {
		v.sets++
		for _, z := range given {
			v.holding[z]++
		}
	}
}

// colliders decides each unshielded triple. Under MaxP the set that decides becomes the pair's stored one.
func (s *search) colliders() (colliders []pag.Triple, ambiguous map[pag.Triple]bool, err error) {
	triples := slices.Collect(s.g.Unshielded())
	byPair, err := s.vote(triples)
	ambiguous = map[pag.Triple]bool{}
	for _, t := range triples {
		collider := !s.sepset(t.A, t.C).given.Has(t.B)
		if v := byPair[pag.Pair{A: t.A, B: t.C}]; v != nil && v.sets > 0 && s.Colliders != MaxP {
			with := v.holding[t.B]
			collider = 2*with < v.sets
			ambiguous[t] = 2*with == v.sets || s.Colliders == Conservative && 0 < with && with < v.sets
		}
		if collider && !ambiguous[t] {
			colliders = append(colliders, t)
		}
	}
	return colliders, ambiguous, err
}

// vote tests the subsets of the neighbours of each triple's ends.
func (s *search) vote(triples []pag.Triple) (byPair map[pag.Pair]*votes, err error) {
	byPair = map[pag.Pair]*votes{}
	var open []pairSearch
	for _, t := range triples {
		p := pag.Pair{A: t.A, B: t.C}
		if byPair[p] != nil || s.Colliders == Stored || s.byChance(t.A, t.B) || s.byChance(t.B, t.C) {
			continue
		}
		v := &votes{holding: map[pag.Node]int{}, maxDepth: s.MaxDepth}
		if s.Colliders == MaxP {
			// The stored set is a smallest one. Much larger ones have p-values that are large by chance.
			size := s.sepset(p.A, p.B).given.Len()
			v.minDepth, v.maxDepth = max(size, 1), min(v.maxDepth, size+1)
		}
		byPair[p], open = v, append(open, pairSearch{Pair: p, votes: v})
	}
	for depth := 0; err == nil && len(open) > 0; depth++ {
		open, err = s.sweep(Colliders, depth, open)
		open = slices.DeleteFunc(open, func(q pairSearch) bool { return depth >= q.votes.maxDepth })
	}
	return byPair, err
}
