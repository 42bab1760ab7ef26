package discovery

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pag"
)

// search is the working state of FCI. It numbers the variables in the test's
// own order, so that every tie is broken by the data and none by a name or a
// column's position.
type search struct {
	Options
	ctx         context.Context
	tester      citest.Test
	order, rank []pag.Node // from the search's numbers to the caller's, and back

	g          *pag.Graph
	sepsets    []sepset        // by pair
	marginal   []citest.Result // by pair
	unfinished map[pag.Pair]bool
	tests      atomic.Int64
	reporting  sync.Mutex
}

// sepset is the set that separated a pair, or else the one that came nearest.
type sepset struct {
	given pag.Set
	citest.Result
}

func (s sepset) separates() bool { return s.Verdict == citest.Independent }

func newSearch(ctx context.Context, test citest.Test, o Options) *search {
	order := test.Order()
	n := len(order)
	s := &search{
		Options: o, ctx: ctx, tester: test, order: order, rank: make([]pag.Node, n),
		sepsets: make([]sepset, n*(n-1)/2), marginal: make([]citest.Result, n*(n-1)/2),
		unfinished: map[pag.Pair]bool{},
	}
	names := make([]string, n)
	for i, v := range order {
		s.rank[v], names[i] = pag.Node(i), test.Names()[v]
	}
	s.g, s.Knowledge = pag.New(names), o.Knowledge.Relabel(s.rank)
	if s.MaxDepth == Unlimited {
		s.MaxDepth = n
	}
	if s.MaxPathLength == Unlimited {
		s.MaxPathLength = n * n
	}
	return s
}

func pairIndex(a, b pag.Node) int {
	p := pag.PairOf(a, b)
	return int(p.B*(p.B-1)/2 + p.A)
}

func (s *search) sepset(a, b pag.Node) *sepset { return &s.sepsets[pairIndex(a, b)] }

// asker runs tests for one worker.
type asker struct {
	*search
	scratch []pag.Node
	asked   int64
}

func (a *asker) test(x, y pag.Node, given ...pag.Node) citest.Result {
	a.scratch = a.scratch[:0]
	for _, z := range given {
		a.scratch = append(a.scratch, a.order[z])
	}
	a.asked++
	return a.tester.Test(a.order[x], a.order[y], a.scratch)
}

// each runs n pieces of work on the workers, and reports on them.
func (s *search) each(phase Phase, depth, n int, do func(a *asker, i int)) error {
	askers := make([]*asker, parallel.Workers(s.Workers))
	var done atomic.Int64
	return parallel.For(s.ctx, s.Workers, n, func(worker, i int) error {
		if askers[worker] == nil {
			askers[worker] = &asker{search: s, scratch: make([]pag.Node, 0, 16)}
		}
		a := askers[worker]
		do(a, i)
		s.tests.Add(a.asked)
		a.asked = 0
		s.report(phase, depth, int(done.Add(1)), n)
		return nil
	})
}

func (s *search) report(phase Phase, depth, done, total int) {
	if s.Progress != nil && s.reporting.TryLock() {
		defer s.reporting.Unlock()
		s.Progress(Progress{phase, depth, s.tests.Load(), done, total})
	}
}

// restore returns a graph of the search in the caller's numbers.
func (s *search) restore(g *pag.Graph) *pag.Graph { return g.Relabel(s.tester.Names(), s.order) }
