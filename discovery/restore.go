package discovery

import "github.com/dopag/dopag/pag"

// Restore returns the PAGs that come of giving a MAG the edges that it lacks between
// some pairs: as hidden causes, or as direct ones either way round where that makes no cycle.
func Restore(mag *pag.Graph, pairs ...pag.Pair) []*pag.Graph {
	hidden, forward, backward := pag.DiagramOf(mag), pag.DiagramOf(mag), pag.DiagramOf(mag)
	direct := func(d pag.Diagram, from, to pag.Node) {
		if d.Ancestors(pag.SetOf(from)).Has(to) {
			from, to = to, from
		}
		d.Parents[to] = d.Parents[to].With(from)
	}
	for _, p := range pairs {
		hidden.Siblings[p.A], hidden.Siblings[p.B] = hidden.Siblings[p.A].With(p.B), hidden.Siblings[p.B].With(p.A)
		direct(forward, p.A, p.B)
		direct(backward, p.B, p.A)
	}
	var classes []*pag.Graph
	for _, d := range []pag.Diagram{hidden, forward, backward} {
		classes = append(classes, pag.Class(d.MAG(mag.Names())))
	}
	return classes
}
