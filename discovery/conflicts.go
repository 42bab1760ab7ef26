package discovery

import (
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/pag"
)

// ConflictKind says what the data and the knowledge disagree on.
type ConflictKind uint8

// The kinds of conflict.
const (
	// Separated: the data separate a pair that is declared to be cause and effect.
	Separated ConflictKind = iota
	// Inseparable: nothing separates a pair that is declared not to be adjacent.
	Inseparable
	// Reversed: the data alone give an edge a mark that the knowledge rules out.
	// [Learn] lists it only if a test also rejects the knowledge's mark.
	Reversed
)

// Conflict is a disagreement about one pair. The test is set for Separated and
// Inseparable, and the marks from the data alone for Reversed.
type Conflict struct {
	Kind ConflictKind
	Separation
	Marks pag.Marks
}

// conflicts lists the disagreements. plain is FCI's graph without knowledge, and reversed has some of its edges.
func (s *search) conflicts(plain *pag.Graph, reversed []pag.Pair) []Conflict {
	if s.Knowledge == nil {
		return nil
	}
	isReversed := map[pag.Pair]bool{}
	for _, p := range reversed {
		isReversed[p] = true
	}
	var conflicts []Conflict
	for i, a := range s.rank {
		for _, b := range s.rank[i+1:] {
			set := s.sepset(a, b)
			c := Conflict{Marks: plain.Between(a, b)}
			switch {
			case s.required(a, b) && set.separates():
				c.Kind = Separated
			case s.Knowledge.NotAdjacent(a, b) && set.Verdict == citest.Dependent && !s.unfinished[pairIndex(a, b)]:
				c.Kind = Inseparable
			case isReversed[pag.PairOf(a, b)]:
				c.Kind = Reversed
			default:
				continue
			}
			c.Separation = s.separation(a, b, set)
			conflicts = append(conflicts, c)
		}
	}
	return conflicts
}

// rejectedMarks returns the edges of plain at which a test rejects a mark of the knowledge. FCI's own marks rest on tests
// that failed to reject, which a weak dependence passes too. If the knowledge is right about a triple ⟨A, B, C⟩, then A and C
// should be separated by their set with B put in or taken out, or else by their parents in mag, which obeys the knowledge.
func (s *search) rejectedMarks(plain, mag *pag.Graph, level float64) (rejected []pag.Pair, err error) {
	clashes := s.Knowledge.Clashes(plain)
	known := &pag.Orienter{Graph: plain.Skeleton()}
	s.Knowledge.Mark(known)
	rejects := func(w *worker, a, b pag.Node) bool {
		declared := known.Mark(a, b)
		return declared != pag.Circle && slices.ContainsFunc(plain.Neighbours(b), func(c pag.Node) bool {
			if c == a || plain.Adjacent(a, c) {
				return false
			}
			// An arrowhead from a makes b a collider only together with one from c.
			given := s.sepset(a, c).given
			contradicts := declared == pag.Tail && !given.Has(b) ||
				declared == pag.Arrow && given.Has(b) && (plain.Mark(c, b) == pag.Arrow || known.Mark(c, b) == pag.Arrow)
			parents := mag.Parents(a).Union(mag.Parents(c)).Without(a, c)
			return contradicts && w.test(a, c, toggled(given, b).Nodes()...).P <= level && w.test(a, c, parents.Nodes()...).P <= level
		})
	}
	found := make([]bool, len(clashes))
	_, err = s.each(s.ctx, Refinement, 0, len(clashes), func(w *worker, i int) {
		found[i] = rejects(w, clashes[i].A, clashes[i].B) || rejects(w, clashes[i].B, clashes[i].A)
	})
	for i, p := range clashes {
		if found[i] {
			rejected = append(rejected, p)
		}
	}
	return rejected, err
}

// toggled returns the set without v if it has it, and otherwise with it.
func toggled(set pag.Set, v pag.Node) pag.Set {
	if set.Has(v) {
		return set.Without(v)
	}
	return set.With(v)
}
