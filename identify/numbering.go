package identify

import (
	"slices"
	"strings"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// numbering gives node i the number numbering[i].
//
// Formulas that are equal in the population differ on a sample. They are derived
// with the nodes numbered by name, so that the order of the columns picks none of them.
type numbering []pag.Node

// byName lists s in the order of its names.
func byName(g *pag.Graph, s pag.Set) []pag.Node {
	nodes := s.Nodes()
	slices.SortStableFunc(nodes, func(a, b pag.Node) int { return strings.Compare(g.Name(a), g.Name(b)) })
	return nodes
}

func (to numbering) inverse() numbering {
	back := make(numbering, len(to))
	for from, n := range to {
		back[n] = pag.Node(from)
	}
	return back
}

func (to numbering) query(q Query) Query {
	return Query{q.Do.Relabel(to), q.Outcome.Relabel(to), q.Given.Relabel(to)}
}

func (to numbering) sets(sets []pag.Set) (renumbered []pag.Set) {
	for _, s := range sets {
		renumbered = append(renumbered, s.Relabel(to))
	}
	return renumbered
}

func (to numbering) instruments(found []Instrument) []Instrument {
	for i, z := range found {
		found[i] = Instrument{to[z.Variable], z.Given.Relabel(to), z.Unconfounded}
	}
	return found
}

func (to numbering) diagram(d pag.Diagram) *admg { return newADMG(d.Relabel(to)) }

func (to numbering) formula(f formula.Formula) formula.Formula {
	switch f := f.(type) {
	case formula.Prob:
		return formula.Prob{Of: f.Of.Relabel(to), Given: f.Given.Relabel(to)}
	case formula.Product:
		factors := make([]formula.Formula, len(f))
		for i, factor := range f {
			factors[i] = to.formula(factor)
		}
		return arrange(factors)
	case formula.Quotient:
		return formula.Quotient{Numerator: to.formula(f.Numerator), Denominator: to.formula(f.Denominator)}
	case formula.Sum:
		return formula.Sum{Over: f.Over.Relabel(to), Body: to.formula(f.Body)}
	}
	return nil
}
