package discovery

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/pag"
)

// inquiry is the search for sets that separate one pair, by increasing size.
type inquiry struct {
	pag.Pair
	pools  [][]pag.Node // a set is drawn from one of them
	tried  []pag.Set    // subsets of these were tested in an earlier phase
	useful map[pag.Node]bool
	// found takes each tested set, and says whether the search is over.
	found func(given []pag.Node, r citest.Result) bool
	done  bool
}

// seek returns an inquiry that ends at the first separating set, and stores it.
func (s *search) seek(p pag.Pair) *inquiry {
	best := s.sepset(p.A, p.B)
	return &inquiry{Pair: p, found: func(given []pag.Node, r citest.Result) bool {
		if r.Verdict == citest.Independent || r.Verdict == citest.Dependent && r.P > best.P {
			*best = sepset{pag.SetOf(given...), r}
		}
		return best.separates()
	}}
}

// pool returns the candidates that could be in a minimal set that separates p,
// those most strongly tied to both ends first. Each member of such a set causes an end.
func (s *search) pool(p pag.Pair, candidates []pag.Node) []pag.Node {
	pool := make([]pag.Node, 0, len(candidates))
	for _, w := range candidates {
		later := !s.SelectionBias && s.Knowledge.NotCause(w, p.A) && s.Knowledge.NotCause(w, p.B)
		if w != p.A && w != p.B && !later {
			pool = append(pool, w)
		}
	}
	tie := func(w pag.Node) float64 { return min(s.strength(w, p.A), s.strength(w, p.B)) }
	slices.SortStableFunc(pool, func(v, w pag.Node) int { return cmp.Compare(tie(w), tie(v)) })
	return pool
}

func (s *search) strength(a, b pag.Node) float64 {
	r := s.marginal[pairIndex(a, b)]
	return r.Statistic - float64(r.DF)
}

// Below this size, trying every subset of a pool costs no more than screening it.
const screenFrom = 6

// screen drops the nodes that no minimal separating set needs. If W is in one,
// it is an ancestor of X or Y, and in the moral graph of those ancestors it has
// a path to Y that avoids X. So W depends on Y given X, and likewise on X given Y.
// This keeps the search around a hub polynomial.
func (q *inquiry) screen(a *asker, pool []pag.Node) []pag.Node {
	if q.useful == nil {
		q.useful = map[pag.Node]bool{}
	}
	return slices.DeleteFunc(pool, func(w pag.Node) bool {
		useful, seen := q.useful[w]
		if !seen {
			far, near := q.A, q.B
			if a.strength(w, far) > a.strength(w, near) {
				far, near = near, far
			}
			useful = a.test(w, far, near).Verdict != citest.Independent && a.test(w, near, far).Verdict != citest.Independent
			q.useful[w] = useful
		}
		return !useful
	})
}

// cost is the most tests that the inquiry can ask for at one depth.
func (q *inquiry) cost(depth int) float64 {
	total := 0.0
	for _, pool := range q.pools {
		sets := 1.0
		for i := range depth {
			sets *= float64(max(len(pool)-i, 0)) / float64(i+1)
		}
		total += sets
	}
	return total
}

// run tests the sets of one size. Larger sets are pointless once none could be tested.
func (q *inquiry) run(a *asker, depth int) {
	tried := slices.Clone(q.tried)
	asked, testable := 0, false
	for _, pool := range q.pools {
		for given := range subsets(pool, depth) {
			if slices.ContainsFunc(tried, func(s pag.Set) bool { return within(given, s) }) {
				testable = testable || len(q.tried) > 0
				continue
			}
			r := a.test(q.A, q.B, given...)
			asked, testable = asked+1, testable || r.Verdict != citest.Untestable
			if q.found(given, r) || asked%64 == 0 && a.ctx.Err() != nil {
				q.done = true
				return
			}
		}
		tried = append(tried, pag.SetOf(pool...))
	}
	q.done = !testable
}

func within(nodes []pag.Node, s pag.Set) bool {
	return !slices.ContainsFunc(nodes, func(n pag.Node) bool { return !s.Has(n) })
}

// subsets yields the subsets of one size in lexicographic order, reusing one slice.
func subsets(pool []pag.Node, size int) func(yield func([]pag.Node) bool) {
	return func(yield func([]pag.Node) bool) {
		subset := make([]pag.Node, size)
		var fill func(at, from int) bool
		fill = func(at, from int) bool {
			if at == size {
				return yield(subset)
			}
			for i := from; i <= len(pool)-size+at; i++ {
				if subset[at] = pool[i]; !fill(at+1, i+1) {
					return false
				}
			}
			return true
		}
		fill(0, 0)
	}
}

// sweep takes the inquiries through one depth and returns those that go on.
func (s *search) sweep(phase Phase, depth int, open []*inquiry) ([]*inquiry, error) {
	if depth > 1 {
		err := s.each(phase, depth, len(open), func(a *asker, i int) {
			for j, pool := range open[i].pools {
				if len(pool) >= screenFrom {
					open[i].pools[j] = open[i].screen(a, pool)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	open = s.afford(depth, open)
	err := s.each(phase, depth, len(open), func(a *asker, i int) { open[i].run(a, depth) })
	return slices.DeleteFunc(open, func(q *inquiry) bool { return q.done }), err
}

// afford returns the cheapest inquiries that the budget allows at one depth,
// dearest first so that the workers finish together. The others stay unfinished.
func (s *search) afford(depth int, open []*inquiry) []*inquiry {
	slices.SortStableFunc(open, func(p, q *inquiry) int { return cmp.Compare(p.cost(depth), q.cost(depth)) })
	left := float64(s.Budget - s.tests.Load())
	var afforded []*inquiry
	for _, q := range open {
		cost := q.cost(depth)
		switch {
		case cost == 0:
		case cost > left:
			s.unfinished[q.Pair] = true
		default:
			afforded = append(afforded, q)
			// At depth 1 the graph is still dense, and nearly every inquiry ends at its first set.
			if depth > 1 {
				left -= cost
			}
		}
	}
	slices.Reverse(afforded)
	return afforded
}
