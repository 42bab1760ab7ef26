package report

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// atlas is a result's graph with its evidence, ordered by nearness to the questions.
type atlas struct {
	result     *result.Result
	answers    []words.Answer
	neighbours map[string][]string
	order      []string     // the variables
	edges      []words.Pair // all of them
	missing    []words.Pair // the nearest, for a learned graph
}

func newAtlas(r *result.Result, answers []words.Answer) *atlas {
	a := &atlas{result: r, answers: answers, neighbours: map[string][]string{}}
	var pairs [][2]string
	for _, e := range r.Graph.Edges {
		a.neighbours[e.From], a.neighbours[e.To] = append(a.neighbours[e.From], e.To), append(a.neighbours[e.To], e.From)
		pairs = append(pairs, [2]string{e.From, e.To})
	}
	a.order, _ = a.nearest(focusOn(answers...))
	place := positions(a.order)
	slices.SortStableFunc(pairs, func(p, q [2]string) int {
		return max(place[p[0]], place[p[1]]) - max(place[q[0]], place[q[1]])
	})
	edges := len(pairs)
	for j := 0; r.Evidence.Learned && j < len(a.order) && len(pairs) < edges+mostListed; j++ {
		for _, other := range a.order[:j] {
			if len(pairs) < edges+mostListed && !slices.Contains(a.neighbours[other], a.order[j]) {
				pairs = append(pairs, [2]string{other, a.order[j]})
			}
		}
	}
	evidence := words.Pairs(r, pairs...)
	a.edges, a.missing = evidence[:edges], evidence[edges:]
	return a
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
	blamed             [][]string // by each reason for a status short of identified
}

func focusOn(answers ...words.Answer) (f focus) {
	for _, a := range answers {
		f.do, f.outcome, f.given = append(f.do, a.Do...), append(f.outcome, a.Outcome...), append(f.given, a.Given...)
		for _, reason := range a.Reasons {
			if a.Status != result.Identified {
				f.blamed = append(f.blamed, reason.Variables)
			}
		}
	}
	return f
}

// nearest orders the variables: those in focus, then by the length of the shortest
// way from an action through them to an outcome. The first so many are in focus or linked to it.
func (a *atlas) nearest(f focus) (order []string, related int) {
	order = slices.Clone(a.result.Graph.Nodes)
	far := len(order)
	remoteness := make(map[string]int, far)
	for _, ends := range [][]string{f.do, f.outcome} {
		for name, steps := range a.distances(ends) {
			remoteness[name] += steps - far
		}
	}
	for i, names := range [][]string{slices.Concat(f.blamed...), f.given, f.outcome, f.do} {
		for _, name := range names {
			remoteness[name] = -2*far - 1 - i
		}
	}
	slices.SortStableFunc(order, func(x, y string) int { return cmp.Compare(remoteness[x], remoteness[y]) })
	related, _ = slices.BinarySearchFunc(order, 0, func(name string, zero int) int { return remoteness[name] - zero })
	return order, related
}

func (a *atlas) distances(from []string) map[string]int {
	steps := map[string]int{}
	for _, name := range from {
		steps[name] = 0
	}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, next := range a.neighbours[queue[0]] {
			if _, seen := steps[next]; !seen {
				steps[next], queue = steps[queue[0]]+1, append(queue, next)
			}
		}
	}
	return steps
}
