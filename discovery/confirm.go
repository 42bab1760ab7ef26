package discovery

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/citest/moments"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// confirm takes from a diagram the edges whose ends the test separates. The score can give two variables a false edge if they
// share a curve or an interaction that the features miss, or if their rows are not alike. The test allows for all of that.
func (s *search) confirm(m *moments.Moments, d pag.Diagram, k *knowledge.Knowledge) error {
	defer s.budget.Reserve(5)()
	for edges := d.Edges(); len(edges) > 0; {
		mag := d.MAG(s.g.Names())
		s.walks(mag)
		tests := make([]citest.Result, len(edges))
		_, err := s.each(s.ctx, Refinement, 0, len(edges), func(w *worker, i int) {
			e := edges[i]
			if k.DirectCause(e.From, e.To) || !w.walk() {
				return
			}
			// Without the edge, the Markov blanket of its head among the ancestors of both ends would separate them.
			less, ends := without(d, e), pag.SetOf(e.From, e.To)
			blanket := less.WithParents(less.District(pag.SetOf(e.To), less.Ancestors(ends)))
			if !blanket.Has(e.From) && (m.Clustered() || slices.ContainsFunc(blanket.Union(ends).Nodes(), func(v pag.Node) bool { return !m.Plain(v) })) {
				tests[i] = w.test(e.From, e.To, blanket.Minus(ends).Nodes()...)
			}
		})
		if err != nil {
			return err
		}
		// One edge at a node may explain another, so only the weakest goes at once.
		var again []pag.Edge
		var touched pag.Set
		for _, i := range byP(tests) {
			if e := edges[i]; tests[i].Verdict != citest.Independent {
				continue
			} else if touched.Has(e.To) || e.Marks == "<->" && touched.Has(e.From) {
				again = append(again, e)
			} else {
				less := without(d, e)
				copy(d.Parents, less.Parents)
				copy(d.Siblings, less.Siblings)
				if touched = touched.With(e.To); e.Marks == "<->" {
					touched = touched.With(e.From)
				}
			}
		}
		edges = again
	}
	return nil
}

func without(d pag.Diagram, e pag.Edge) pag.Diagram {
	if d = d.Clone(); e.Marks == "-->" {
		d.Parents[e.To] = d.Parents[e.To].Without(e.From)
	} else {
		d.Siblings[e.From], d.Siblings[e.To] = d.Siblings[e.From].Without(e.To), d.Siblings[e.To].Without(e.From)
	}
	return d
}

// byP returns the positions of some tests, highest p-value first.
func byP(tests []citest.Result) []int {
	order := make([]int, len(tests))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(tests[j].P, tests[i].P) })
	return order
}
