package words

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// Size counts a graph's variables and edges.
func Size(g result.Graph) string {
	return Count(len(g.Nodes), "variable") + " and " + Count(len(g.Edges), "edge")
}

// Fit says how the independencies that a graph implies fared in the data.
func Fit(f result.Fit) string { return fit(f, "graph") }

func fit(f result.Fit, graph string) string {
	var text string
	switch n := len(f.Violations); {
	case n > 0:
		text = fmt.Sprintf("The data contradict the %s in %s of %s of the independencies that it implies (p below %s).", graph, Whole(n), Count(f.Tests, "test"), P(f.Threshold))
	case f.Tests == 0:
		text = fmt.Sprintf("No independence was tested, so the data neither back nor contradict the %s.", graph)
	default:
		text = fmt.Sprintf("The %s fits: the data contradict none of the independencies that it implies, in %s.", graph, Count(f.Tests, "test"))
	}
	if n := len(f.Untested); n > 0 {
		text += fmt.Sprintf(" For %s, the rows were too few or too uniform to test.", Whole(n))
	}
	if f.Unfinished {
		text += " The budget ran out before every one was tested."
	}
	return text
}

// Search says where the graph came from.
func Search(r *result.Result) string {
	e := &r.Evidence
	if !e.Learned {
		return "The job gave a graph of " + Size(r.Graph) + ", which was checked on " + Count(r.Data.Rows, "row") + "."
	}
	text := fmt.Sprintf("A graph of %s was learned from %s.", Size(r.Graph), Count(r.Data.Rows, "row"))
	n := len(e.Unfinished)
	pairs := Count(n, "pair")
	if n == result.MostUnfinished {
		pairs = "at least " + pairs
	}
	switch {
	case n > 0 && GraphMatters(r):
		text += " The search ran out of its budget before it had settled " + pairs + "."
	case n > 0:
		text += " The search was kept short, which left " + pairs + " unsettled; dopag discover runs it in full."
	}
	if e.HalfSamples > 0 {
		text += fmt.Sprintf(" To see how stable it is, it was learned again from %s of the rows.", halves(e.HalfSamples))
	}
	return text
}

func halves(n int) string {
	if n == 1 {
		return "1 random half"
	}
	return Whole(n) + " random halves"
}

// GraphMatters reports whether some answer rests on the learned or given PAG, or the job asks for nothing else.
func GraphMatters(r *result.Result) bool {
	return len(r.Queries)+len(r.Policies) == 0 || r.Diagram == nil &&
		(slices.ContainsFunc(r.Queries, func(q result.Query) bool { return RestsOnGraph(q.Verdict) }) ||
			slices.ContainsFunc(r.Policies, func(p result.Policy) bool { return RestsOnGraph(p.Verdict) }))
}
