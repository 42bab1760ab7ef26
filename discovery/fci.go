package discovery

import (
	"context"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// FCI learns a PAG from independence tests alone. With an oracle it is the true
// PAG. With a sample, tests can contradict each other, and it need not be legal:
// [Learn] goes on from there.
func FCI(ctx context.Context, test citest.Test, o Options) (*Result, error) {
	s, err := newSearch(ctx, test, o)
	if err != nil {
		return nil, err
	}
	found, err := s.fci()
	if err != nil {
		return nil, err
	}
	return s.unrefined(found), nil
}

// oriented is FCI's graph without the marks of knowledge, and with them.
type oriented struct{ plain, informed *pag.Orienter }

// fci holds back part of the budget in each phase, so that a few hard pairs do not leave the next phase none.
func (s *search) fci() (oriented, error) {
	release := s.budget.Reserve(3)
	whole, err := s.skeleton()
	if release(); err != nil {
		return oriented{}, err
	}
	if !whole || !s.budget.Spend(s.orientationWork()) {
		return s.unoriented(), nil
	}
	release = s.budget.Reserve(5)
	err = s.possibleDSep()
	if release(); err != nil {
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

// orientationWork reckons with a few passes over the paths of two edges.
func (s *search) orientationWork() (work dataset.Work) {
	for v := range s.g.Nodes() {
		degree := len(s.g.Neighbours(v))
		work += visitWork(10 * degree * (degree - 1))
	}
	return work
}

// unoriented returns the skeleton with only the marks of knowledge, and counts every edge as unfinished.
func (s *search) unoriented() oriented {
	for a := range s.g.Nodes() {
		for _, b := range s.g.Neighbours(a) {
			s.cutShort(a, b)
		}
	}
	informed := &pag.Orienter{Graph: s.g.Clone(), Selection: s.SelectionBias}
	s.Knowledge.Mark(informed)
	return oriented{&pag.Orienter{Graph: s.g}, informed}
}

func (s *search) unrefined(found oriented) *Result {
	return s.result(found.informed, s.conflicts(found.plain.Graph, s.Knowledge.Clashes(found.plain.Graph)))
}

// result returns the final graph in the caller's numbers.
func (s *search) result(final *pag.Orienter, conflicts []Conflict) *Result {
	r := &Result{Graph: s.restore(final.Graph), Tests: s.tests.Load(), Conflicts: conflicts, search: s}
	for _, o := range final.Trace {
		o.Other, o.At, o.Because = s.order[o.Other], s.order[o.At], slices.Clone(o.Because)
		for i, n := range o.Because {
			o.Because[i] = s.order[n]
		}
		r.Marks = append(r.Marks, o)
	}
	if slices.Contains(s.unfinished, true) {
		for a, x := range s.rank {
			for b := a + 1; b < len(s.rank); b++ {
				if s.unfinished[pairIndex(x, s.rank[b])] {
					r.Unfinished = append(r.Unfinished, pag.Pair{A: pag.Node(a), B: pag.Node(b)})
				}
			}
		}
	}
	return r
}
