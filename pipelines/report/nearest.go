package report

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/pipelines/report/picture"
	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// drawable is a graph from which pictures are cut, around whatever a question is about.
type drawable struct {
	nodes      []string
	edges      []styledEdge
	neighbours map[string][]string
	legend     string // the id of the element that explains its edges
}

type styledEdge struct {
	from, to string
	picture.Edge
}

func newDrawable(g result.Graph, legend string) *drawable {
	d := &drawable{nodes: g.Nodes, neighbours: map[string][]string{}, legend: legend}
	for _, e := range g.Edges {
		d.join(e.From, e.To)
	}
	return d
}

func (d *drawable) join(a, b string) {
	d.neighbours[a], d.neighbours[b] = append(d.neighbours[a], b), append(d.neighbours[b], a)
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

// rolesIn is the focus for a picture that serves all answers. Their doubts are
// their own, and so are their roles if one's action is another's outcome.
func rolesIn(answers []words.Answer) focus {
	f := focusOn(answers...)
	if f.doubted = nil; slices.ContainsFunc(f.do, func(name string) bool { return slices.Contains(f.outcome, name) }) {
		return focus{}
	}
	return f
}

// nearest orders the variables: those in focus, then by the length of the shortest
// way from an action through them to an outcome. The first so many are in focus or linked to it.
func (d *drawable) nearest(f focus) (order []string, related int) {
	order = slices.Clone(d.nodes)
	far := len(order)
	remoteness := make(map[string]int, far)
	for _, ends := range [][]string{f.do, f.outcome} {
		for name, steps := range d.distances(ends) {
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

func (d *drawable) distances(from []string) map[string]int {
	steps := map[string]int{}
	for _, name := range from {
		steps[name] = 0
	}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, next := range d.neighbours[queue[0]] {
			if _, seen := steps[next]; !seen {
				steps[next], queue = steps[queue[0]]+1, append(queue, next)
			}
		}
	}
	return steps
}

func (f focus) role(name string) picture.Role {
	switch {
	case slices.Contains(f.do, name):
		return picture.Action
	case slices.Contains(f.outcome, name):
		return picture.Outcome
	case slices.Contains(f.given, name):
		return picture.Context
	}
	return picture.Other
}

func (f focus) doubts(a, b string) bool {
	return slices.ContainsFunc(f.doubted, func(names []string) bool { return slices.Contains(names, a) && slices.Contains(names, b) })
}
