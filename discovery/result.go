package discovery

import (
	"github.com/dopag/dopag/pag"
)

// Result is a graph with its evidence.
type Result struct {
	// Graph has the marks that the data give and those that knowledge adds.
	Graph *pag.Graph
	// Marks has the reason for each tail and arrowhead of Graph.
	Marks []pag.Orientation
	// Tests is the number of independence tests that were asked for.
	Tests int64
	// Unfinished lists the pairs whose search the budget cut short. Their edges may be there or missing for no good reason.
	Unfinished []pag.Pair
	// Conflicts lists where the data speak against the knowledge. The knowledge always wins.
	Conflicts []Conflict

	// Class is Graph without the marks of knowledge: a legal PAG. Only [Learn] sets it.
	Class *pag.Graph
	// Repairs leads from FCI's graph to Graph, but for the unfinished pairs. Only [Learn] sets it, and only if it starts from FCI's graph.
	Repairs []Change

	search *search
	mag    *pag.Graph // of Class, in the search's numbers
}

// Change is one pair's edge in two graphs. Marks read from A to B, and are empty for no edge.
type Change struct {
	pag.Pair
	Before, After pag.Marks
}

// Changes lists how after differs from before.
func Changes(before, after *pag.Graph) []Change {
	var changes []Change
	for _, p := range before.Differences(after) {
		changes = append(changes, Change{p, before.Between(p.A, p.B), after.Between(p.A, p.B)})
	}
	return changes
}
