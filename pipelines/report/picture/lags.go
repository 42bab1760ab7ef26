package picture

import (
	"maps"
	"slices"
	"strconv"

	"github.com/d2lang/dagro"

	"github.com/dopag/dopag/dataset"
)

func (n Node) lag() int {
	_, lag := dataset.SplitLag(n.Name)
	return lag
}

// byLag returns the nodes of each lag, the earliest first.
func (g Graph) byLag() (times [][]int) {
	nodes := map[int][]int{}
	for i, n := range g.Nodes {
		nodes[-n.lag()] = append(nodes[-n.lag()], i)
	}
	for _, time := range slices.Sorted(maps.Keys(nodes)) {
		times = append(times, nodes[time])
	}
	return times
}

// orderInTime puts all the nodes of each lag before those of the next, by way of an unseen node between them.
func orderInTime(in *dagro.LayoutInput, times [][]int) {
	unseen := func(from, to int) {
		edge := dagro.NewLayoutEdge(from, to)
		edge.Weight = 0 // so that it moves no node across
		in.Edges = append(in.Edges, edge)
	}
	for t, later := range times[1:] {
		between := len(in.Nodes)
		in.Nodes = append(in.Nodes, dagro.LayoutNode{ID: "t" + strconv.Itoa(t), Parent: -1})
		for _, n := range times[t] {
			unseen(n, between)
		}
		for _, n := range later {
			unseen(between, n)
		}
	}
}
