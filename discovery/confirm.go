package discovery

import (
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/citest/moments"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// confirmation tests the edges that a covariance has paid for. It can give two variables a false edge if they share
// a curve or an interaction that the features miss, or if their rows are not alike. The test allows for all that.
type confirmation struct {
	*search
	moments *moments.Moments
	known   map[question]citest.Result
}

// question is a test of a pair given a set.
type question struct {
	pag.Pair
	given pag.Set
}

// refuted returns those of some directed edges whose ends one of their sets separates.
// One edge into a node may explain another, so it returns only the weakest, and the others as doubtful.
func (c *confirmation) refuted(edges []pag.Edge, sets func(e pag.Edge) []pag.Set) (refuted, doubtful []pag.Edge, err error) {
	defer c.budget.Reserve(5)()
	tests := make([][]Separation, len(edges))
	_, err = c.each(c.ctx, Refinement, 0, len(edges), func(w *worker, i int) {
		e := edges[i]
		tests[i] = nil
		for _, given := range sets(e) {
			if c.moments.Normal(given.With(e.From, e.To)) || !w.visit(c.g.Len()) {
				continue
			}
			q := question{pag.PairOf(e.From, e.To), given}
			r, ok := c.known[q]
			if !ok {
				r = w.test(q.A, q.B, given.Nodes()...)
			}
			if !w.Exhausted() {
				tests[i] = append(tests[i], Separation{q.Pair, given, r})
			}
		}
	})
	weakest, p := map[pag.Node]pag.Edge{}, map[pag.Node]float64{}
	for i, e := range edges {
		for _, t := range tests[i] {
			if c.known[question{t.Pair, t.Given}] = t.Result; t.Verdict != citest.Independent {
				continue
			}
			if !slices.Contains(doubtful, e) {
				doubtful = append(doubtful, e)
			}
			if c.store(t.Pair, t.Given.Nodes(), t.Result); t.P > p[e.To] {
				weakest[e.To], p[e.To] = e, t.P
			}
		}
	}
	refuted = slices.DeleteFunc(slices.Clone(doubtful), func(e pag.Edge) bool { return weakest[e.To] != e })
	return refuted, slices.DeleteFunc(doubtful, func(e pag.Edge) bool { return weakest[e.To] == e }), err
}

// inEquivalentDAGs returns the edges of a DAG whose ends would be separated only in another DAG of its class.
// Without such an edge the directions around it may have to change, which is work for a new search.
func (c *confirmation) inEquivalentDAGs(dag *pag.Graph, edges []pag.Edge) ([]pag.Edge, error) {
	class := pag.Class(dag)
	refuted, _, err := c.refuted(edges, func(e pag.Edge) []pag.Set {
		parents, later := dag.Parents(e.To).Without(e.From), pag.Set{}
		for v := range class.Each(e.To, "o-o") {
			if class.Is(e.From, "o-o", v) && !parents.Has(v) {
				later = later.With(v)
			}
		}
		if later.Empty() {
			return nil
		}
		return []pag.Set{parents.Union(later)}
	})
	return refuted, err
}

// prune takes from a diagram those of some directed edges that the test refutes.
func (c *confirmation) prune(d pag.Diagram, edges []pag.Edge) error {
	for len(edges) > 0 {
		refuted, doubtful, err := c.refuted(edges, func(e pag.Edge) []pag.Set {
			// Without the edge, the Markov blanket of its effect among the ancestors of both ends would separate them.
			less, ends := d.Clone(), pag.SetOf(e.From, e.To)
			less.Parents[e.To] = less.Parents[e.To].Without(e.From)
			if blanket := less.WithParents(less.District(pag.SetOf(e.To), less.Ancestors(ends))); !blanket.Has(e.From) {
				return []pag.Set{blanket.Minus(ends)}
			}
			return nil
		})
		if edges = doubtful; err != nil {
			return err
		}
		for _, e := range refuted {
			d.Parents[e.To] = d.Parents[e.To].Without(e.From)
		}
	}
	return nil
}

// undeclared returns the edges that knowledge does not require.
func undeclared(edges []pag.Edge, k *knowledge.Knowledge) []pag.Edge {
	return slices.DeleteFunc(edges, func(e pag.Edge) bool { return k.DirectCause(e.From, e.To) })
}
