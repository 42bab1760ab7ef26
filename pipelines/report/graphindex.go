package report

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// graphIndex is a result's graph with its evidence, ordered by nearness to the questions.
type graphIndex struct {
	result     *result.Result
	answers    []words.Answer
	neighbours map[string][]string
	order      []string     // the variables
	edges      []words.Pair // all of them
	missing    []words.Pair // the nearest, for a learned graph
}

func newGraphIndex(r *result.Result, answers []words.Answer) *graphIndex {
	x := &graphIndex{result: r, answers: answers, neighbours: map[string][]string{}}
	var pairs [][2]string
	for _, e := range r.Graph.Edges {
		x.neighbours[e.From], x.neighbours[e.To] = append(x.neighbours[e.From], e.To), append(x.neighbours[e.To], e.From)
		pairs = append(pairs, [2]string{e.From, e.To})
	}
	x.order, _ = x.nearest(focusOn(answers...))
	place := positions(x.order)
	slices.SortStableFunc(pairs, func(p, q [2]string) int {
		return max(place[p[0]], place[p[1]]) - max(place[q[0]], place[q[1]])
	})
	edges := len(pairs)
	for j := 0; r.Evidence.Learned && j < len(x.order) && len(pairs) < edges+mostListed; j++ {
		for _, other := range x.order[:j] {
			if len(pairs) < edges+mostListed && !slices.Contains(x.neighbours[other], x.order[j]) {
				pairs = append(pairs, [2]string{other, x.order[j]})
			}
		}
	}
	evidence := words.Pairs(r, pairs...)
	x.edges, x.missing = evidence[:edges], evidence[edges:]
	return x
}

func positions(names []string) map[string]int {
	place := make(map[string]int, len(names))
	for i, name := range names {
		place[name] = i
	}
	return place
}

// focus is the variables that some answers are about.
type focus struct {
	do, outcome, given []string
	doubted            [][]string // by each reason for a status short of identified
}

func focusOn(answers ...words.Answer) (f focus) {
	for _, a := range answers {
		f.do, f.outcome, f.given = append(f.do, a.Do...), append(f.outcome, a.Outcome...), append(f.given, a.Given...)
		for _, reason := range a.Reasons {
			if a.Status != result.Identified {
				f.doubted = append(f.doubted, reason.Variables)
			}
		}
	}
	return f
}

// nearest orders the variables: those in focus, then by the length of the shortest
// way from an action through them to an outcome. The first so many are in focus or linked to it.
func (x *graphIndex) nearest(f focus) (order []string, related int) {
	order = slices.Clone(x.result.Graph.Nodes)
	far := len(order)
	remoteness := make(map[string]int, far)
	for _, ends := range [][]string{f.do, f.outcome} {
		for name, steps := range x.distances(ends) {
			remoteness[name] += steps - far
		}
	}
	for i, names := range [][]string{slices.Concat(f.doubted...), f.given, f.outcome, f.do} {
		for _, name := range names {
			remoteness[name] = -2*far - 1 - i
		}
	}
	slices.SortStableFunc(order, func(a, b string) int { return cmp.Compare(remoteness[a], remoteness[b]) })
	related, _ = slices.BinarySearchFunc(order, 0, func(name string, zero int) int { return remoteness[name] - zero })
	return order, related
}

func (x *graphIndex) distances(from []string) map[string]int {
	steps := map[string]int{}
	for _, name := range from {
		steps[name] = 0
	}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, next := range x.neighbours[queue[0]] {
			if _, seen := steps[next]; !seen {
				steps[next], queue = steps[queue[0]]+1, append(queue, next)
			}
		}
	}
	return steps
}
