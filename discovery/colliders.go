package discovery

import (
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/pag"
)

// ballot gathers the sets that separate the ends of some unshielded triples.
type ballot struct {
	best    sepset
	sets    int
	holding map[pag.Node]int
	largest int // the largest set to try
}

func (b *ballot) count(given []pag.Node, r citest.Result) bool {
	if r.Verdict == citest.Independent {
		b.sets++
		for _, z := range given {
			b.holding[z]++
		}
		if r.P > b.best.P {
			b.best = sepset{pag.SetOf(given...), r}
		}
	}
	return false
}

// colliders rules on each unshielded triple. Under MaxP the set that decides becomes the pair's stored one.
func (s *search) colliders() (colliders []pag.Triple, ambiguous map[pag.Triple]bool, err error) {
	triples := slices.Collect(s.g.Unshielded())
	ballots, err := s.poll(triples)
	ambiguous = map[pag.Triple]bool{}
	for _, t := range triples {
		stored, b := s.sepset(t.A, t.C), ballots[pag.Pair{A: t.A, B: t.C}]
		if s.Colliders == MaxP {
			*stored = b.best
		}
		collider := !stored.given.Has(t.B)
		if with := b.holding[t.B]; b.sets > 0 && s.Colliders != MaxP {
			collider = 2*with < b.sets
			ambiguous[t] = 2*with == b.sets || s.Colliders == Conservative && 0 < with && with < b.sets
		}
		if collider && !ambiguous[t] {
			colliders = append(colliders, t)
		}
	}
	return colliders, ambiguous, err
}

// poll tests the subsets of the neighbours of each triple's ends.
func (s *search) poll(triples []pag.Triple) (map[pag.Pair]*ballot, error) {
	ballots := map[pag.Pair]*ballot{}
	var open []*inquiry
	for _, t := range triples {
		p := pag.Pair{A: t.A, B: t.C}
		if ballots[p] != nil {
			continue
		}
		b := &ballot{best: *s.sepset(p.A, p.B), holding: map[pag.Node]int{}, largest: s.MaxDepth}
		ballots[p] = b
		if s.Colliders == MaxP {
			// The stored set is a smallest one. Much larger ones have p-values that are large by chance.
			b.largest = min(b.largest, b.best.given.Len()+1)
		}
		if s.Colliders != Stored {
			open = append(open, &inquiry{Pair: p, pools: s.neighbourPools(p), found: b.count})
		}
	}
	var err error
	for depth := 0; err == nil && len(open) > 0; depth++ {
		open, err = s.sweep(Colliders, depth, open)
		open = slices.DeleteFunc(open, func(q *inquiry) bool { return depth >= ballots[q.Pair].largest })
	}
	return ballots, err
}
