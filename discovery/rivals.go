package discovery

import (
	"cmp"
	"context"
	"slices"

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

// Rivals returns the diagrams, best first, that obey the knowledge and come within
// margin nats of the one that [Learn] found when some pair is forced to be otherwise.
// It is not safe for concurrent use.
func (r *Result) Rivals(ctx context.Context, margin float64) ([]Rival, error) {
	if r.refined == nil {
		return nil, nil
	}
	found, err := r.refined.Rivals(ctx, margin)
	var rivals []Rival
	for _, f := range found {
		rivals = append(rivals, Rival{f.Delta, f.Moved.Relabel(r.search.order), f.Diagram, r.search})
	}
	slices.SortStableFunc(rivals, func(a, b Rival) int { return cmp.Compare(a.Cost, b.Cost) })
	return rivals, err
}

// Restore returns the PAGs that come of giving a MAG the edge that it lacks
// between p's ends: as a hidden cause, or as a direct one either way round.
func Restore(mag *pag.Graph, p pag.Pair) []*pag.Graph {
	base := pag.DiagramOf(mag)
	confounded := base.Clone()
	confounded.Siblings[p.A], confounded.Siblings[p.B] = base.Siblings[p.A].With(p.B), base.Siblings[p.B].With(p.A)
	diagrams := []pag.Diagram{confounded}
	for _, ends := range [][2]pag.Node{{p.A, p.B}, {p.B, p.A}} {
		if from, to := ends[0], ends[1]; !base.Ancestors(pag.SetOf(from)).Has(to) {
			direct := base.Clone()
			direct.Parents[to] = base.Parents[to].With(from)
			diagrams = append(diagrams, direct)
		}
	}
	var classes []*pag.Graph
	for _, d := range diagrams {
		classes = append(classes, pag.Class(d.MAG(mag.Names())))
	}
	return classes
}
