package discovery

import (
	"context"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// FCI learns a PAG from independence tests alone. With an oracle it is the true
// PAG. With a sample, tests can contradict each other, and it need not be legal:
// [Learn] goes on from there.
func FCI(ctx context.Context, test citest.Test, o Options) (*Result, error) {
	s := newSearch(ctx, test, o)
	found, err := s.fci()
	if err != nil {
		return nil, err
	}
	return s.result(found.informed, found.plain.Graph), nil
}

// oriented is FCI's graph without the marks of knowledge, and with them.
type oriented struct{ plain, informed *pag.Orienter }

func (s *search) fci() (oriented, error) {
	if err := s.skeleton(); err != nil {
		return oriented{}, err
	}
	if err := s.possibleDSep(); err != nil {
		return oriented{}, err
	}
	colliders, ambiguous, err := s.colliders()
	if err != nil {
		return oriented{}, err
	}
	orient := func(k *knowledge.Knowledge) *pag.Orienter {
		o := &pag.Orienter{
			Graph: s.g.Skeleton(), Selection: s.SelectionBias, Ambiguous: ambiguous,
			Collider: func(θ, _, β, γ pag.Node) bool { return !s.sepset(θ, γ).given.Has(β) },
		}
		k.Mark(o)
		for _, t := range colliders {
			o.Orient(t.A, "*->", t.B, pag.R0, t.C)
			o.Orient(t.C, "*->", t.B, pag.R0, t.A)
		}
		o.Close()
		return o
	}
	plain := orient(nil)
	if s.Knowledge == nil {
		return oriented{plain, plain}, nil
	}
	return oriented{plain, orient(s.Knowledge)}, nil
}

// result returns the final graph in the caller's numbers. plain is what the data alone make of it.
func (s *search) result(final *pag.Orienter, plain *pag.Graph) *Result {
	r := &Result{Graph: s.restore(final.Graph), Tests: s.tests.Load(), Conflicts: s.conflicts(plain), search: s}
	for _, o := range final.Trace {
		o.Other, o.At, o.Because = s.order[o.Other], s.order[o.At], slices.Clone(o.Because)
		for i, n := range o.Because {
			o.Because[i] = s.order[n]
		}
		r.Marks = append(r.Marks, o)
	}
	for p := range s.unfinished {
		r.Unfinished = append(r.Unfinished, pag.PairOf(s.order[p.A], s.order[p.B]))
	}
	slices.SortFunc(r.Unfinished, pag.Pair.Compare)
	return r
}

func (s *search) conflicts(plain *pag.Graph) []Conflict {
	if s.Knowledge == nil {
		return nil
	}
	clashes := s.Knowledge.Clashes(plain)
	var conflicts []Conflict
	for i, a := range s.rank {
		for _, b := range s.rank[i+1:] {
			set := s.sepset(a, b)
			c := Conflict{Marks: plain.Between(a, b)}
			switch {
			case s.required(a, b) && set.separates():
				c.Kind = Separated
			case s.Knowledge.NotAdjacent(a, b) && set.Verdict == citest.Dependent:
				c.Kind = Inseparable
			case slices.Contains(clashes, pag.PairOf(a, b)):
				c.Kind = Reversed
			default:
				continue
			}
			c.Separation = Separation{pag.Pair{A: s.order[a], B: s.order[b]}, set.given.Relabel(s.order), set.Result}
			conflicts = append(conflicts, c)
		}
	}
	return conflicts
}
