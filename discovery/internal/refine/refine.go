// Package refine improves a causal diagram by its penalised likelihood, and
// finds the diagrams that explain the data nearly as well.
//
// Both come from one step, the trial: force another link on a pair, and let the
// links around it adapt. A trial that lowers the cost is kept. One that raises
// it a little is a rival. One that leaves it equal leads to an equivalent
// diagram, from which other trials succeed.
package refine

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// Search holds the current diagram. Its results do not depend on the number of workers.
type Search struct {
	// Report, if set, is told how many of a round's pairs have been tried. It is called from every worker.
	Report func(done, total int)

	copies    []*diagram // one for each worker, all alike between rounds
	dependent func(a, b pag.Node) bool
	coin      *rand.Rand
}

// New returns a search at the diagram that has only the edges that knowledge
// requires. Distant pairs are tried only if they are dependent.
func New(data Data, k *knowledge.Knowledge, dependent func(a, b pag.Node) bool, workers int) *Search {
	s := &Search{dependent: dependent, coin: rand.New(rand.NewPCG(2, 2))}
	tables := newTables(data)
	for range parallel.Workers(workers) {
		d := newDiagram(tables, k)
		for _, l := range k.Statements().DirectCauses {
			d.apply(move{l.From, l.To, forward})
		}
		s.copies = append(s.copies, d)
	}
	return s
}

// Adopt adds an edge of a MAG. Where that would make a cycle or go against
// the knowledge, it adds the cheapest other link that does not, if there is one.
func (s *Search) Adopt(e pag.Edge) {
	d := s.copies[0]
	if d.link(e.From, e.To) != absent {
		return
	}
	anyway := math.MaxFloat64
	asked := move{e.From, e.To, forward}
	if e.Marks == "<->" {
		asked.link = hidden
	}
	if s.keep([]move{asked}, anyway) < anyway {
		return
	}
	others := []move{{e.From, e.To, forward}, {e.From, e.To, backward}, {e.From, e.To, hidden}}
	cheapest := slices.MinFunc(others, func(m, n move) int { return cmp.Compare(d.costAfter(m), d.costAfter(n)) })
	s.keep([]move{cheapest}, anyway)
}

// keep makes the moves if they add less than limit to the cost, and returns what they add.
func (s *Search) keep(moves []move, limit float64) float64 {
	first := s.copies[0]
	if !first.permits(moves[0]) {
		return math.Inf(1)
	}
	delta, undos := first.follow(moves)
	if !(delta < limit) {
		first.undo(undos)
		return delta
	}
	for _, d := range s.copies[1:] {
		for _, m := range moves {
			d.apply(m)
		}
	}
	return delta
}

// Diagram returns the current diagram.
func (s *Search) Diagram() pag.Diagram { return s.copies[0].export() }

// Cost returns the cost of the current diagram.
func (s *Search) Cost() float64 {
	d := s.copies[0]
	all := make([]pag.Node, len(d.parents))
	for i := range all {
		all[i] = pag.Node(i)
	}
	return d.cost(all...)
}

var (
	// Patience is the number of rounds for which a node is tried after the last improvement near it.
	Patience  = 4
	MaxRounds = 100
)

// Improve goes on until no trial has lowered the cost for a few rounds.
func (s *Search) Improve(ctx context.Context) error {
	d := s.copies[0]
	heat := slices.Repeat([]int{Patience}, len(d.parents))
	for round := 0; round < MaxRounds && slices.Max(heat) > 0; round++ {
		variants, err := s.round(ctx, d.tolerance(), func(v pag.Node) bool { return heat[v] > 0 })
		if err != nil {
			return err
		}
		for v := range heat {
			heat[v]--
		}
		for _, v := range variants {
			if v.delta >= -d.tolerance() || s.keep(v.moves, -d.tolerance()) >= -d.tolerance() {
				continue
			}
			for _, m := range v.moves {
				for _, near := range d.neighbours(d.neighbours([]pag.Node{m.a, m.b}, m.a), m.b) {
					heat[near] = Patience
				}
			}
		}
		s.drift(variants)
	}
	return nil
}

// drift moves to an equivalent diagram, by about half of the variants that cost nothing.
func (s *Search) drift(variants []variant) {
	d := s.copies[0]
	for _, v := range variants {
		if math.Abs(v.delta) > d.tolerance() || s.coin.IntN(2) == 0 {
			continue
		}
		delta, undos := d.follow(v.moves)
		d.undo(undos)
		if math.Abs(delta) <= d.tolerance() {
			s.keep(v.moves, math.MaxFloat64)
		}
	}
}

// round runs the trials of every pair with an active node. It returns the
// variants that add at most limit to the cost, cheapest first.
func (s *Search) round(ctx context.Context, limit float64, active func(pag.Node) bool) ([]variant, error) {
	n := len(s.copies[0].parents)
	found := make([][]variant, n)
	err := parallel.For(ctx, len(s.copies), n, func(worker, i int) error {
		d, b := s.copies[worker], pag.Node(n-1-i)
		var near []pag.Node
		for _, v := range d.neighbours(nil, b) {
			near = d.neighbours(append(near, v), v)
		}
		for a := range b {
			close := slices.Contains(near, a)
			if !active(a) && !active(b) || !close && !s.dependent(a, b) || ctx.Err() != nil {
				continue
			}
			now := d.link(a, b)
			for _, l := range links {
				if l == now || now == absent && l > hidden {
					continue
				}
				if v := d.trial(move{a, b, l}); v.delta <= limit {
					found[b] = append(found[b], v)
				}
			}
		}
		if s.Report != nil {
			s.Report(i+1, n)
		}
		return nil
	})
	variants := slices.Concat(found...)
	slices.SortStableFunc(variants, func(v, w variant) int { return cmp.Compare(v.delta, w.delta) })
	return variants, err
}

// Rival is a diagram with what it adds to the cost.
type Rival struct {
	pag.Diagram
	Delta float64
	Moved pag.Set // the nodes whose links changed
}

var RivalRounds = 4

// Rivals calls found with each variant that adds at most margin to the cost, leaving out
// most of those that are equivalent to the current diagram or to an earlier one.
func (s *Search) Rivals(ctx context.Context, margin float64, found func(Rival)) error {
	d := s.copies[0]
	seen := map[int64]bool{}
	for range RivalRounds {
		variants, err := s.round(ctx, margin, func(pag.Node) bool { return true })
		if err != nil {
			return err
		}
		for _, v := range variants {
			// Equivalent diagrams with as many edges cost the same.
			if key := int64(math.Round(v.delta / d.tolerance())); key != 0 && !seen[key] {
				seen[key] = true
				delta, undos := d.follow(v.moves)
				if delta <= margin {
					var moved pag.Set
					for _, m := range v.moves {
						moved = moved.With(m.a, m.b)
					}
					found(Rival{d.export(), delta, moved})
				}
				d.undo(undos)
			}
		}
		s.drift(variants)
	}
	return nil
}
