package identify

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pag"
)

// Obstruction says why an effect is not identified.
type Obstruction struct {
	Code    Code
	Nodes   pag.Set // the variables at fault
	Message string
}

// Code is the stable name of a kind of obstruction.
type Code string

// The kinds of obstruction.
const (
	// UnknownDirection: either of two variables may cause the other.
	UnknownDirection Code = "unknown_direction"
	// HiddenCause: a variable may share a hidden cause with one that it acts on directly.
	HiddenCause Code = "hidden_cause"
	// HiddenPath: a chain of hidden causes may join a variable to one of its effects.
	HiddenPath Code = "hidden_path"
	// Contradiction: the effect turns on an edge about which the graph and the knowledge disagree.
	Contradiction Code = "knowledge_disputed"
	// Hedge: in a diagram as drawn, hidden causes join a treatment to one of its direct effects (Shpitser and Pearl 2006).
	Hedge Code = "hedge"
)

// path returns a path of possible hidden causes from a stuck node to one of its possible children.
func (i *impasse) path(p *pag.Graph, q Query) []pag.Node {
	return blame(p, q, i.stuck, i.wanted, func(from pag.Node) []pag.Node {
		own := p.Within(i.stuck).BucketsOf(pag.SetOf(from))
		children := filter(i.within.Minus(own), func(n pag.Node) bool { return p.Is(from, "o-*", n) || p.Is(from, "-->", n) })
		return shortestPath(p, from, children, func(a, b pag.Node) bool {
			colliders := (a == from || p.Is(a, "<-*", b)) && (children.Has(b) || p.Is(a, "*->", b))
			return colliders && i.within.Has(b) && !p.Visible(a, b) && !p.Visible(b, a)
		})
	})
}

// blame picks the path that explains most: from a treatment, to a wanted node, short, and first by name.
func blame(g *pag.Graph, q Query, stuck, wanted pag.Set, pathFrom func(pag.Node) []pag.Node) []pag.Node {
	remoteness := func(path []pag.Node) int {
		far := len(path)
		if !wanted.Has(path[len(path)-1]) {
			far += g.Len()
		}
		return far
	}
	for _, starts := range []pag.Set{stuck.Intersect(q.Do), stuck.Minus(q.Do)} {
		var best []pag.Node
		for _, from := range byName(g, starts) {
			if path := pathFrom(from); path != nil && (best == nil || remoteness(path) < remoteness(best)) {
				best = path
			}
		}
		if best != nil {
			return best
		}
	}
	return []pag.Node{first(stuck), first(wanted)}
}

// shortestPath returns a path from a node to one of ends by allowed steps, or nil.
func shortestPath(g *pag.Graph, from pag.Node, ends pag.Set, allowed func(a, b pag.Node) bool) []pag.Node {
	seen := pag.SetOf(from)
	for paths := [][]pag.Node{{from}}; len(paths) > 0; paths = paths[1:] {
		last := paths[0][len(paths[0])-1]
		for _, next := range byName(g, pag.SetOf(g.Neighbours(last)...).Minus(seen)) {
			if !allowed(last, next) {
				continue
			}
			path := append(slices.Clip(paths[0]), next)
			if ends.Has(next) {
				return path
			}
			seen, paths = seen.With(next), append(paths, path)
		}
	}
	return nil
}

// obstruction puts the path to blame into words.
func (m marked) obstruction(q Query, path []pag.Node) *Obstruction {
	from, to := path[0], path[len(path)-1]
	a, b, shown := m.Name(from), m.Name(to), m.DescribePath(path)
	o := &Obstruction{Nodes: pag.SetOf(path...)}
	switch {
	case m.disputed[pag.PairOf(from, path[1])]:
		o.Code = Contradiction
		o.Message = fmt.Sprintf("The data and the declared knowledge disagree about the edge %s, so its direction is taken as unknown.", m.Describe(from, path[1]))
	case len(path) == 2 && m.Is(from, "o-o", to):
		o.Code = UnknownDirection
		o.Message = fmt.Sprintf("The data cannot tell whether %[1]s causes %[2]s, %[2]s causes %[1]s, or a hidden cause drives both (%[3]s), and the effect differs between these.", a, b, shown)
	case len(path) > 2:
		o.Code = HiddenPath
		o.Message = fmt.Sprintf("%[1]s may cause %[2]s, but hidden causes may also link them along %[3]s, and the data cannot tell the two apart.", a, b, shown)
	case m.Is(from, "-->", to):
		o.Code = HiddenCause
		o.Message = fmt.Sprintf("%[1]s causes %[2]s (%[3]s), but nothing rules out that a hidden cause drives both as well, so the data cannot tell how much of their association is due to %[1]s.", a, b, shown)
	default:
		o.Code = HiddenCause
		o.Message = fmt.Sprintf("The data cannot tell whether %[1]s causes %[2]s, a hidden cause drives both, or each is partly true (%[3]s).", a, b, shown)
	}
	o.Message += relevance(q, to, m.Names())
	return o
}

// relevance says why the effect on n matters to q, unless n is an outcome.
func relevance(q Query, n pag.Node, names []string) string {
	switch {
	case q.Given.Has(n):
		return fmt.Sprintf(" That matters because the query conditions on %s.", names[n])
	case !q.Outcome.Has(n):
		return fmt.Sprintf(" That matters because %s may bear on %s.", names[n], q.Outcome.InWords(names))
	}
	return ""
}
