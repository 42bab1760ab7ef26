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
)

// path returns the path that is to blame for the impasse, from a stuck node.
func (i *impasse) path(p *pag.Graph, q Query) []pag.Node {
	within := p.Within(i.within)
	return blame(p, q, i.stuck, i.wanted, func(from pag.Node) []pag.Node {
		if i.splitBucket {
			circles := func(a, b pag.Node) bool { return p.Is(a, "o-o", b) }
			if path := shortestPath(p, from, i.wanted, circles); path != nil {
				return path
			}
			return shortestPath(p, from, i.wanted, func(_, b pag.Node) bool { return i.within.Has(b) })
		}
		ends := confoundedEffects(within, within.BucketsOf(pag.SetOf(from)))
		return shortestPath(p, from, ends, func(a, b pag.Node) bool {
			colliders := (a == from || p.Is(a, "<-*", b)) && (ends.Has(b) || p.Is(a, "*->", b))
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
func obstruction(g *pag.Graph, q Query, path []pag.Node) *Obstruction {
	from, to := path[0], path[len(path)-1]
	a, b, shown := g.Name(from), g.Name(to), g.DescribePath(path)
	o := &Obstruction{Nodes: pag.SetOf(path...)}
	switch {
	case g.Is(from, "o-o", path[1]):
		o.Code = UnknownDirection
		o.Message = fmt.Sprintf("The data cannot tell whether %[1]s causes %[2]s, %[2]s causes %[1]s, or a hidden cause drives both (%[3]s), and the effect differs between these.", a, g.Name(path[1]), shown)
	case len(path) > 2:
		o.Code = HiddenPath
		o.Message = fmt.Sprintf("%[1]s may cause %[2]s, but hidden causes may also link them along %[3]s, and the data cannot tell the two apart.", a, b, shown)
	case g.Is(from, "-->", to):
		o.Code = HiddenCause
		o.Message = fmt.Sprintf("%[1]s causes %[2]s (%[3]s), but nothing rules out that a hidden cause drives both as well, so the data cannot tell how much of their association is due to %[1]s.", a, b, shown)
	default:
		o.Code = HiddenCause
		o.Message = fmt.Sprintf("The data cannot tell whether %[1]s causes %[2]s, a hidden cause drives both, or each is partly true (%[3]s).", a, b, shown)
	}
	switch {
	case q.Given.Has(to):
		o.Message += fmt.Sprintf(" That matters because the query conditions on %s.", b)
	case !q.Outcome.Has(to):
		o.Message += fmt.Sprintf(" That matters because %s may bear on %s.", b, inWords(q.Outcome, g.Names()))
	}
	return o
}
