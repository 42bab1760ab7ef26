package refine

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/dopag/dopag/discovery/internal/work"
	"github.com/dopag/dopag/pag"
)

// Rival is a diagram with what it adds to the score.
type Rival struct {
	pag.Diagram
	Delta float64
	Moved pag.Set // the nodes whose links changed
}

// rivalRounds is the number of equivalent diagrams from which rivals are sought.
const rivalRounds = 4

// Rivals returns the variants that move a node of near and add at most margin to the score, leaving out most of those
// that are equivalent to the current diagram or to an earlier one. It leaves the search as it is.
func (s *Search) Rivals(ctx context.Context, margin float64, near pag.Set, budget *work.Budget) ([]Rival, error) {
	s = s.fork(budget, near)
	meets := func(m move) bool { return near.Has(m.a) || near.Has(m.b) }
	var rivals []Rival
	seen := map[int64]bool{0: true}
	for range rivalRounds {
		variants, _, err := s.round(ctx, true)
		if err != nil {
			return nil, err
		}
		variants = slices.DeleteFunc(variants, func(v variant) bool { return v.delta > margin || !slices.ContainsFunc(v.moves, meets) })
		_, err = s.inTurn(ctx, len(variants), func(d *diagram, i int) {
			// Equivalent diagrams with as many edges score the same.
			v := variants[i]
			key := int64(math.Round(v.delta / d.tolerance))
			if seen[key] {
				return
			}
			defer d.rewind(0)
			if delta := d.follow(v.moves); delta <= margin {
				var moved pag.Set
				for _, m := range v.moves {
					moved = moved.With(m.a, m.b)
				}
				seen[key], rivals = true, append(rivals, Rival{d.export(), delta, moved})
			}
		})
		if err == nil {
			err = s.moveSideways(ctx, variants, func(move) bool { return true })
		}
		if err != nil {
			return nil, err
		}
	}
	return rivals, nil
}

// UnscoredReversals returns the edges at near, as cause and effect, that could be turned round, and about which the score
// says little. Turning them enlarges the tables by so much that the penalty, and the noise in the likelihood, outweigh a margin.
func (s *Search) UnscoredReversals(near pag.Set) (edges []pag.Pair) {
	d := s.copies[0].clone()
	for effect, causes := range s.copies[0].parents {
		for _, cause := range causes {
			m := move{pag.Node(effect), cause, forward}
			if !near.Has(m.a) && !near.Has(m.b) || !d.permits(m) {
				continue
			}
			before := d.expand(m.a, m.b)
			if d.apply(m); d.sound(m) {
				if after := d.expand(m.a, m.b); after > before+reach && after < unlimited {
					edges = append(edges, pag.Pair{A: cause, B: m.a})
				}
			}
			d.rewind(0)
		}
	}
	return edges
}

// fork returns a search of its own at the same diagram, in which only nodes of near are still stale.
func (s *Search) fork(budget *work.Budget, near pag.Set) *Search {
	f := &Search{distant: s.distant, variants: cloneRows(s.variants), stale: make([]bool, len(s.stale))}
	for v := range near.All() {
		f.stale[v] = s.stale[v]
	}
	d := s.copies[0].clone()
	d.shared = maps.Clone(d.shared)
	f.begin(d, budget)
	return f
}
