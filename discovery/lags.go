package discovery

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// A window is some variables at several lags. The same link at different lags is one link (Entner and Hoyer 2010).
type window struct {
	g   *pag.Graph
	lag []int
	// fixed has the variables without lags, which are the same at every time.
	fixed pag.Set
}

func newWindow(g *pag.Graph) window {
	w := window{g: g, lag: make([]int, g.Len()), fixed: g.All()}
	for n := range g.Nodes() {
		name, lag := dataset.SplitLag(g.Name(n))
		if w.lag[n] = lag; lag > 0 {
			if w.fixed = w.fixed.Without(n); slices.Contains(g.Names(), name) {
				present, _ := g.Node(name)
				w.fixed = w.fixed.Without(present)
			}
		}
	}
	return w
}

// shift returns the same variable so many steps earlier, if the window has it.
func (w window) shift(n pag.Node, steps int) (pag.Node, bool) {
	if w.fixed.Has(n) {
		return n, true
	}
	name, lag := dataset.SplitLag(w.g.Name(n))
	return w.g.Node(dataset.LagName(name, lag+steps))
}

// present returns the pair that is the same link as an earlier one, and has its later end now.
func (w window) present(a, b pag.Node) (_, _ pag.Node, ok bool) {
	steps := min(w.lag[a], w.lag[b])
	if w.fixed.Has(a) || w.fixed.Has(b) {
		steps = max(w.lag[a], w.lag[b])
	}
	a, hasA := w.shift(a, -steps)
	b, hasB := w.shift(b, -steps)
	return a, b, steps > 0 && hasA && hasB
}

// inside reports whether the window holds all the earlier neighbours of n. The others have hidden causes, which are what came before it.
func (w window) inside(n pag.Node) bool {
	present, ok := w.shift(n, -w.lag[n])
	return ok && !slices.ContainsFunc(w.g.Neighbours(present), func(other pag.Node) bool {
		_, has := w.shift(other, w.lag[n])
		return !has
	})
}

// repeatLinks returns a MAG whose earlier links are those of the present, where the window shows most of the past.
// At its far end the links are added, and what the search found stays, since it stands for causes outside the window.
func repeatLinks(mag *pag.Graph) *pag.Graph {
	w, repeated := newWindow(mag), mag.Clone()
	for b := range mag.Nodes() {
		for a := range b {
			a0, b0, ok := w.present(a, b)
			exact := ok && (w.lag[a] > w.lag[b] && !w.fixed.Has(b) || w.inside(a)) && (w.lag[b] > w.lag[a] && !w.fixed.Has(a) || w.inside(b))
			switch {
			case ok && mag.Adjacent(a0, b0) && (exact || !mag.Adjacent(a, b)):
				repeated.Add(a, mag.Between(a0, b0), b)
			case exact:
				repeated.Remove(a, b)
			}
		}
	}
	directed := pag.New(mag.Names())
	for _, e := range repeated.Edges() {
		if e.Marks == "-->" {
			directed.Add(e.From, e.Marks, e.To)
		} else if e.Marks != "<->" {
			return mag // selection has no time
		}
	}
	if pag.CheckDAG(directed) != nil {
		return mag
	}
	return pag.DiagramOf(repeated).MAG(mag.Names())
}

// repeatMarks gives the circles of each earlier edge the marks that the same link has now.
func repeatMarks(o *pag.Orienter) {
	w := newWindow(o.Graph)
	for _, e := range o.Edges() {
		if a, b, ok := w.present(e.From, e.To); ok && o.Adjacent(a, b) {
			o.Orient(e.From, o.Between(a, b), e.To, pag.Known)
		}
	}
}
