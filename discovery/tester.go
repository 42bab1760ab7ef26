package discovery

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery/internal/work"
	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pag"
)

// tester runs tests on the workers, within a budget, and reports its progress.
type tester struct {
	source   citest.Test
	order    []pag.Node // the source's number for each of the tester's nodes
	work     func(x, y pag.Node, given []pag.Node) dataset.Work
	budget   work.Budget
	walked   int // the nodes and edges that a search for paths visits
	tests    atomic.Int64
	progress func(Progress)
	busy     sync.Mutex // with a report
}

func newTester(test citest.Test, order []pag.Node, o Options) *tester {
	t := &tester{order: order, progress: o.Progress}
	t.use(test)
	const boundless = 1 << 50 // units, which leaves room to add and double
	t.budget = work.Budget{Left: dataset.Work(min(o.Budget, boundless)) * dataset.WorkUnit, Workers: o.Workers}
	if o.Budget == AutoBudget {
		t.budget.Left = t.autoBudget()
	}
	return t
}

// use sets the test, and leaves the budget as it is.
func (t *tester) use(test citest.Test) {
	t.source, t.work = test, func(_, _ pag.Node, _ []pag.Node) dataset.Work { return dataset.WorkUnit }
	if metered, ok := test.(citest.Metered); ok {
		t.work = metered.Work
	}
}

// autoBudget grows with the table as the search of a sparse graph does, and is several times what that needs.
func (t *tester) autoBudget() dataset.Work {
	const base, perVariable, perPair, readings = 3_000_000, 10_000, 6, 10
	n := len(t.order)
	rough, _ := citest.Rough(t.source).(citest.Metered)
	// A test without conditions for each variable. Few of those with numbers read the rows.
	var plain, whole dataset.Work
	for i := 1; i < n; i++ {
		work := t.work(t.order[i-1], t.order[i], nil)
		if whole += work; rough != nil {
			work = rough.Work(t.order[i-1], t.order[i], nil)
		}
		plain += work
	}
	return base*dataset.WorkUnit + whole*readings + plain*dataset.Work(perVariable+perPair*n/2)
}

// worker runs the tests of one task.
type worker struct {
	*work.Allowance
	tester *tester
	given  []pag.Node
	asked  int64
	_      [16]byte // a cache line each
}

// untested is the result of a test that the budget did not allow.
var untested = citest.Result{P: 1, Verdict: citest.Untestable, Thin: true}

func (w *worker) test(x, y pag.Node, given ...pag.Node) citest.Result {
	t := w.tester
	x, y, w.given = t.order[x], t.order[y], w.given[:0]
	for _, z := range given {
		w.given = append(w.given, t.order[z])
	}
	if !w.Spend(t.work(x, y, w.given)) {
		return untested
	}
	w.asked++
	return t.source.Test(x, y, w.given)
}

// visit spends the work of a step that looks at some nodes or edges of a graph.
func (w *worker) visit(count int) bool { return w.Spend(visitWork(count)) }

// walk spends the work of one search for paths in the graph that the tester was told of.
func (w *worker) walk() bool { return w.visit(w.tester.walked) }

// walks names the graph in which tasks will search for paths. A search reaches little of a forest, and all of a dense graph.
func (t *tester) walks(g *pag.Graph) { t.walked = 40 + g.Len()/8 + 2*max(len(g.Edges())-g.Len(), 0) }

func visitWork(count int) dataset.Work { return 50 * dataset.Work(count) }

// each runs n tasks as [work.Budget.Run] does.
func (t *tester) each(ctx context.Context, phase Phase, depth, n int, task func(w *worker, i int)) (unfinished []int, err error) {
	workers := make([]worker, parallel.Workers(t.budget.Workers))
	t.enter(phase, depth)
	return t.budget.Run(ctx, n, func(a *work.Allowance, i int) {
		w := &workers[a.Worker]
		w.Allowance, w.tester, w.asked = a, t, 0
		task(w, i)
		t.tests.Add(w.asked)
	})
}

// enter names the phase that further progress belongs to.
func (t *tester) enter(phase Phase, depth int) {
	if t.progress == nil {
		return
	}
	t.budget.Report = func(done, total int) {
		if t.busy.TryLock() {
			defer t.busy.Unlock()
			t.progress(Progress{phase, depth, t.tests.Load(), done, total})
		}
	}
}

// separator is [pag.Graph.Separator], or the empty set once the allowance is exhausted.
func (w *worker) separator(mag *pag.Graph, a, b pag.Node) pag.Set {
	if !w.walk() {
		return pag.Set{}
	}
	return mag.Separator(a, b)
}
