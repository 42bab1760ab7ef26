package discovery

import (
	"cmp"
	"context"
	"slices"

	"github.com/dopag/dopag/pag"
)

// Rival is a causal diagram that the data can hardly tell from the learned one.
type Rival struct {
	// Cost is how much worse it explains the data, in nats of penalised likelihood or of p-value.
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
	s := r.search
	t := newTester(s.source, s.order, Options{Budget: s.Budget, Workers: s.Workers})
	t.budget.Left /= 10
	near = near.Relabel(s.rank)
	release := t.budget.Reserve(5)
	rivals, err := r.reversals(ctx, t, margin, near)
	if release(); err != nil {
		return nil, err
	}
	found, err := r.refined.Rivals(ctx, margin, near, &t.budget)
	for _, f := range found {
		rivals = append(rivals, Rival{f.Delta, f.Moved.Relabel(r.search.order), f.Diagram, r.search})
	}
	slices.SortStableFunc(rivals, func(a, b Rival) int { return cmp.Compare(a.Cost, b.Cost) })
	return rivals, err
}

// largerTablePenalty takes the place of the tables' penalty in a reversal. Like that for a hidden cause, it favours the simpler diagram.
const largerTablePenalty = 2

// reversals returns the rivals that turn round an edge of a node with many causes. The score shuns the large table, whatever
// the data say, so tests decide: each triple on the edge changes its separating set, and none may then fit far worse.
func (r *Result) reversals(ctx context.Context, t *tester, margin float64, near pag.Set) (rivals []Rival, err error) {
	edges := r.refined.UnscoredReversals(near)
	costs, onTriple := make([]float64, len(edges)), make([]bool, len(edges))
	t.walks(r.mag)
	_, err = t.each(ctx, Refinement, 0, len(edges), func(w *worker, i int) {
		for _, p := range [...]pag.Pair{edges[i], {A: edges[i].B, B: edges[i].A}} {
			for v := range r.mag.Each(p.A, "<-*") {
				if v != p.B && !r.mag.Adjacent(v, p.B) && costs[i] <= margin {
					given := w.separator(r.mag, p.B, v)
					now, turned := w.test(v, p.B, given.Nodes()...), w.test(v, p.B, toggled(given, p.A).Nodes()...)
					costs[i], onTriple[i] = max(costs[i], largerTablePenalty+evidence(turned)-evidence(now)), true
				}
			}
		}
	})
	for i, e := range edges {
		if onTriple[i] && costs[i] <= margin {
			d := r.refined.Diagram()
			d.Parents[e.A], d.Parents[e.B] = d.Parents[e.A].With(e.B), d.Parents[e.B].Without(e.A)
			d.Siblings[e.A], d.Siblings[e.B] = d.Siblings[e.A].Without(e.B), d.Siblings[e.B].Without(e.A)
			rivals = append(rivals, Rival{costs[i], pag.SetOf(e.A, e.B).Relabel(r.search.order), d, r.search})
		}
	}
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
