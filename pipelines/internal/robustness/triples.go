package robustness

import (
	"math"
	"slices"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
)

// openPair is two variables with a common neighbour and no edge. The marks of a learned graph all
// start from such pairs: the neighbour is a collider or not, by whether it is in the set that separates them.
type openPair struct {
	pag.Pair
	between pag.Set
}

// findOpenPairs lists them in the data's order, and returns the odds that two variables with a common neighbour are adjacent.
func findOpenPairs(g *pag.Graph, order []pag.Node) (open []openPair, clustering float64) {
	neighbours := make([]pag.Set, g.Len())
	for n := range g.Nodes() {
		neighbours[n] = pag.SetOf(g.Neighbours(n)...)
	}
	closed := 0
	for i, a := range order {
		for _, b := range order[:i] {
			switch {
			case !neighbours[a].Meets(neighbours[b]):
			case neighbours[a].Has(b):
				closed++
			default:
				open = append(open, openPair{pag.Pair{A: b, B: a}, neighbours[a].Intersect(neighbours[b])})
			}
		}
	}
	return open, float64(closed+1) / float64(len(open)+3) // a small graph is taken to be sparse until it shows otherwise
}

func (a *Case) inScope(open []openPair) []openPair {
	return slices.DeleteFunc(slices.Clone(open), func(p openPair) bool { return !a.Scope.Meets(p.between.With(p.A, p.B)) })
}

// separation tests the independence that the graph implies for a pair.
func (e *Evidence) separation(p pag.Pair) discovery.Separation {
	return e.separations.get(p, func() discovery.Separation {
		given := e.member.Separator(p.B, p.A)
		return discovery.Separation{Pair: p, Given: given, Result: e.Test.Test(p.A, p.B, given.Nodes())}
	})
}

// strength returns the least dependence, in standard errors, that a pair shows when one common neighbour is
// added to its separating set or taken from it. If that neighbour's marks were wrong, an edge between
// the pair would have to cancel so much by chance (k-triangle faithfulness; Spirtes and Zhang 2014).
func (e *Evidence) strength(p openPair) float64 {
	return e.strengths.get(p, func() float64 {
		least, given := math.Inf(1), e.separation(p.Pair).Given
		for n := range p.between.All() {
			toggled := given.With(n)
			if given.Has(n) {
				toggled = given.Without(n)
			}
			t := e.Test.Test(p.A, p.B, toggled.Nodes())
			least = min(least, math.Sqrt(max(t.Statistic-float64(t.DF), 0)))
		}
		return least
	})
}

// Inflation returns the factor by which an answer's standard errors grow, to allow for hidden causes too weak to
// find. Those are the more likely, the more of the graph's triples are closed and the weaker the open ones are.
func (a *Assessment) Inflation() float64 {
	if !a.restsOnLearnedGraph() || a.isSettled() {
		return 1
	}
	open, weakness := a.inScope(a.open), 0.0
	for _, p := range open {
		faint := min(1, detectable/a.strength(p))
		weakness += faint * faint / float64(len(open))
	}
	return math.Sqrt(1 + float64(weakCauses*(float64(a.clustering*a.clustering)+weakness)))
}

func (a *Case) restsOnLearnedGraph() bool {
	return a.Learned != nil && a.Answer.Basis.RestsOnGraph()
}
