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
	"sync/atomic"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// Tests returns a pair's marginal test, and the one that came nearest to separating it.
// They tell the search which trials cannot succeed.
type Tests func(a, b pag.Node) (marginal, nearest citest.Result)

// Search holds the current diagram. Its results do not depend on the number of workers.
type Search struct {
	// Report, if set, is told how many of a round's nodes have been tried. It is called from every worker.
	Report func(done, total int)

	copies   []*diagram // one for each worker, all alike between rounds
	tests    Tests
	variants [][]variant // by the higher node of the forced pair
	stale    []bool      // the nodes near which the diagram has changed since their trials
	coin     *rand.Rand
}

// New returns a search at the diagram that has only the edges that knowledge requires.
func New(data Data, k *knowledge.Knowledge, tests Tests, workers int) *Search {
	n := len(data.Levels)
	s := &Search{tests: tests, variants: make([][]variant, n), stale: make([]bool, n), coin: rand.New(rand.NewPCG(2, 2))}
	tables := newTables(data)
	for range parallel.Workers(workers) {
		s.copies = append(s.copies, newDiagram(tables, k))
	}
	var required []move
	for _, l := range k.Statements().DirectCauses {
		required = append(required, move{l.From, l.To, forward})
	}
	s.commit(required)
	return s
}

// Adopt adds an edge of a MAG. Where that would make a cycle, go against the knowledge or need far
// larger tables than another link, it adds the cheapest link instead. It adds none whose tables the data could not fill.
func (s *Search) Adopt(e pag.Edge) {
	d := s.copies[0]
	if d.link(e.From, e.To) != absent {
		return
	}
	before := d.price(unlimited, e.From, e.To)
	var changes [hidden + 1]price
	choices := []link{forward, backward, hidden}
	for _, l := range choices {
		changes[l] = d.change(move{e.From, e.To, l}, before, sparePenalty+d.tables.Rows)
	}
	chosen, cheapest := forward, slices.MinFunc(choices, func(l, m link) int { return cmp.Compare(changes[l].total(), changes[m].total()) })
	if e.Marks == "<->" {
		chosen = hidden
	}
	if changes[chosen].penalty > changes[cheapest].penalty+sparePenalty {
		chosen = cheapest
	}
	if moves := []move{{e.From, e.To, chosen}}; changes[chosen].penalty < unlimited && s.delta(moves) < unlimited {
		s.commit(moves)
	}
}

// delta returns what the moves would add to the cost of the current diagram.
func (s *Search) delta(moves []move) float64 {
	defer s.copies[0].rewind(0)
	return s.copies[0].follow(moves)
}

// commit makes the moves, and returns the nodes whose trials they outdate.
func (s *Search) commit(moves []move) []pag.Node {
	for _, d := range s.copies {
		for _, m := range moves {
			d.apply(m)
		}
		d.commit()
	}
	var near []pag.Node
	for _, m := range moves {
		near = s.copies[0].neighbours(s.copies[0].neighbours(appendNew(near, m.a, m.b), m.a), m.b)
	}
	for _, v := range near {
		s.stale[v] = true
	}
	return near
}

// Diagram returns the current diagram.
func (s *Search) Diagram() pag.Diagram { return s.copies[0].export() }

// patience is the number of rounds for which the search drifts near its last improvement.
const patience = 3

// Improve lowers the cost, first by single moves and then by whole trials. If it
// has worked out more costs than the budget first, it returns the nodes left unsettled.
func (s *Search) Improve(ctx context.Context, budget int64) (unsettled pag.Set, err error) {
	for _, deep := range []bool{false, true} {
		for v := range s.stale {
			s.stale[v] = true
		}
		if unsettled, err = s.settle(ctx, budget, deep); err != nil || !unsettled.Empty() {
			break
		}
	}
	return unsettled, err
}

// Keep adds edges as Adopt does, but for good, and lets the diagram around them adapt.
func (s *Search) Keep(ctx context.Context, budget int64, edges []pag.Edge) (unsettled pag.Set, err error) {
	for _, e := range edges {
		if s.Adopt(e); s.copies[0].link(e.From, e.To) != absent {
			s.copies[0].tables.kept[pag.PairOf(e.From, e.To)] = true
		}
	}
	return s.settle(ctx, budget, true)
}

// Level returns the p-value below which an edge between two binary nodes pays for itself.
func (s *Search) Level() float64 {
	return portable.ChiSquaredSurvival(2*s.copies[0].tables.lonePenalty(2, 2), 1)
}

func (s *Search) settle(ctx context.Context, budget int64, deep bool) (unsettled pag.Set, err error) {
	tolerance := s.copies[0].tolerance()
	heat := make([]int, len(s.stale))
	for v := range s.staleNodes().All() {
		heat[v] = patience
	}
	for slices.Contains(s.stale, true) {
		if s.asked() > budget {
			return s.staleNodes(), nil
		}
		variants, err := s.round(ctx, deep)
		if err != nil {
			return pag.Set{}, err
		}
		for v := range heat {
			heat[v]--
		}
		for _, v := range variants {
			if v.delta < -tolerance && s.delta(v.moves) < -tolerance {
				for _, near := range s.commit(v.moves) {
					heat[near] = patience
				}
			}
		}
		s.drift(variants, func(v pag.Node) bool { return heat[v] > 0 })
	}
	return pag.Set{}, nil
}

// asked returns how many costs have been worked out.
func (s *Search) asked() int64 {
	var asked int64
	for _, d := range s.copies {
		asked += d.asked
	}
	return asked
}

func (s *Search) staleNodes() pag.Set {
	var nodes []pag.Node
	for v, stale := range s.stale {
		if stale {
			nodes = append(nodes, pag.Node(v))
		}
	}
	return pag.SetOf(nodes...)
}

// drift moves to an equivalent diagram, by about half of the variants at warm nodes that cost nothing.
func (s *Search) drift(variants []variant, warm func(pag.Node) bool) {
	tolerance := s.copies[0].tolerance()
	for _, v := range variants {
		if math.Abs(v.delta) <= tolerance && (warm(v.moves[0].a) || warm(v.moves[0].b)) &&
			s.coin.IntN(2) == 0 && math.Abs(s.delta(v.moves)) <= tolerance {
			s.commit(v.moves)
		}
	}
}

// round runs the trials of every pair with a stale node, and returns the variants of all pairs, cheapest first.
func (s *Search) round(ctx context.Context, deep bool) ([]variant, error) {
	n := len(s.stale)
	var done atomic.Int64
	err := parallel.For(ctx, len(s.copies), n, func(worker, i int) error {
		d, b := s.copies[worker], pag.Node(n-1-i)
		var near []pag.Node
		for _, v := range d.neighbours(nil, b) {
			near = d.neighbours(append(near, v), v)
		}
		found := slices.DeleteFunc(s.variants[b], func(v variant) bool { return s.stale[b] || s.stale[v.moves[0].a] })
		for a := range b {
			if !s.stale[a] && !s.stale[b] || ctx.Err() != nil {
				continue
			}
			if marginal, nearest := s.tests(a, b); d.worthTrying(a, b, marginal) || slices.Contains(near, a) {
				found = d.try(found, a, b, nearest, deep)
			}
		}
		if s.variants[b] = found; s.Report != nil {
			s.Report(int(done.Add(1)), n)
		}
		return nil
	})
	clear(s.stale)
	variants := slices.Concat(s.variants...)
	slices.SortStableFunc(variants, func(v, w variant) int { return cmp.Compare(v.delta, w.delta) })
	return variants, err
}

// Rival is a diagram with what it adds to the cost.
type Rival struct {
	pag.Diagram
	Delta float64
	Moved pag.Set // the nodes whose links changed
}

// rivalRounds is the number of equivalent diagrams from which rivals are sought.
const rivalRounds = 4

// Rivals returns the variants that add at most margin to the cost, leaving out most of those
// that are equivalent to the current diagram or to an earlier one. A margin beyond reach finds no more.
func (s *Search) Rivals(ctx context.Context, margin float64) ([]Rival, error) {
	d := s.copies[0]
	var rivals []Rival
	seen := map[int64]bool{0: true}
	for range rivalRounds {
		variants, err := s.round(ctx, true)
		if err != nil {
			return nil, err
		}
		for _, v := range variants {
			// Equivalent diagrams with as many edges cost the same.
			key := int64(math.Round(v.delta / d.tolerance()))
			if v.delta > margin || seen[key] {
				continue
			}
			if delta := d.follow(v.moves); delta <= margin {
				var moved pag.Set
				for _, m := range v.moves {
					moved = moved.With(m.a, m.b)
				}
				seen[key], rivals = true, append(rivals, Rival{d.export(), delta, moved})
			}
			d.rewind(0)
		}
		s.drift(variants, func(pag.Node) bool { return true })
	}
	return rivals, nil
}
