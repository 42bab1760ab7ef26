package result

import (
	"slices"

	"github.com/dopag/dopag/dataset"
)

// Links returns the edges that are not between two earlier values. Those repeat the others, or stand for what came before the first lag.
func (g Graph) Links() []Edge {
	return slices.DeleteFunc(slices.Clone(g.Edges), func(e Edge) bool {
		_, from := dataset.SplitLag(e.From)
		_, to := dataset.SplitLag(e.To)
		return from > 0 && to > 0
	})
}
