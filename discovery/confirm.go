package discovery

import (
	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/citest/moments"
	"github.com/dopag/dopag/pag"
)

// confirm takes from a diagram those of some directed edges whose ends the test separates. The score can give two variables a false
// edge if they share a curve or an interaction that the features miss, or if their rows are not alike. The test allows for all that.
func (s *search) confirm(m *moments.Moments, d pag.Diagram, edges []pag.Edge) error {
	defer s.budget.Reserve(5)()
	for len(edges) > 0 {
		tests := make([]citest.Result, len(edges))
		_, err := s.each(s.ctx, Refinement, 0, len(edges), func(w *worker, i int) {
			// Without the edge, the Markov blanket of its effect among the ancestors of both ends would separate them.
			e, less := edges[i], d.Clone()
			less.Parents[e.To] = less.Parents[e.To].Without(e.From)
			ends := pag.SetOf(e.From, e.To)
			blanket := less.WithParents(less.District(pag.SetOf(e.To), less.Ancestors(ends)))
			if w.visit(s.g.Len()) && !blanket.Has(e.From) && !m.Normal(blanket.Union(ends)) {
				tests[i] = w.test(e.From, e.To, blanket.Minus(ends).Nodes()...)
			}
		})
		if err != nil {
			return err
		}
		// One edge into a node may explain another, so only the weakest goes at once.
		var again []pag.Edge
		for i, e := range edges {
			if tests[i].Verdict != citest.Independent {
				continue
			}
			weakest := true
			for j, other := range edges {
				weakest = weakest && (other.To != e.To || tests[j].Verdict != citest.Independent || tests[j].P < tests[i].P || tests[j].P == tests[i].P && j >= i)
			}
			if weakest {
				d.Parents[e.To] = d.Parents[e.To].Without(e.From)
			} else {
				again = append(again, e)
			}
		}
		edges = again
	}
	return nil
}
