package discovery

import (
	"cmp"
	"context"
	"slices"

	"github.com/dopag/dopag/discovery/internal/work"
	"github.com/dopag/dopag/pag"
)

// Rival is a causal diagram that the data can hardly tell from the learned one.
type Rival struct {
	// Cost is how much worse it explains the data, in nats of penalised likelihood.
	Cost float64
	// Moved holds the nodes whose causes or effects differ. Marks can differ further away.
	Moved pag.Set

	diagram pag.Diagram
	search  *search
}

// Class works out the rival's PAG.
func (r Rival) Class() *pag.Graph {
	return r.search.restore(pag.Class(r.diagram.MAG(r.search.g.Names())))
}

// Rivals returns the diagrams, best first, that obey the knowledge and come within margin nats of the one that [Learn]
// found when some pair is forced to be otherwise. Only those are sought that change a link at one of the nodes near.
// A margin above 7 finds no more, as trials look no further. Each call may spend a tenth of the search's budget.
// It is safe for concurrent use.
func (r *Result) Rivals(ctx context.Context, margin float64, near pag.Set) ([]Rival, error) {
	if r.refined == nil {
		return nil, nil
	}
	budget := &work.Budget{Left: r.search.granted / 10, Workers: r.search.Workers}
	found, err := r.refined.Rivals(ctx, margin, near.Relabel(r.search.rank), budget)
	var rivals []Rival
	for _, f := range found {
		rivals = append(rivals, Rival{f.Delta, f.Moved.Relabel(r.search.order), f.Diagram, r.search})
	}
	slices.SortStableFunc(rivals, func(a, b Rival) int { return cmp.Compare(a.Cost, b.Cost) })
	return rivals, err
}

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
