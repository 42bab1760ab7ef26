package result

import (
	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
)

// GraphOf lists a graph's nodes and edges by name.
func GraphOf(g *pag.Graph) Graph {
	listed := Graph{Nodes: g.Names(), Edges: []Edge{}}
	for _, e := range g.Edges() {
		listed.Edges = append(listed.Edges, Edge{From: g.Name(e.From), Marks: e.Marks, To: g.Name(e.To), Visible: g.Visible(e.From, e.To)})
	}
	return listed
}

// TestOf gives a test's variables their names.
func TestOf(s discovery.Separation, names []string) Test {
	return Test{
		A: names[s.A], B: names[s.B], Given: append([]string{}, s.Given.Names(names)...),
		Statistic: s.Statistic, DF: s.DF, P: s.P, Untested: s.Verdict == citest.Untestable,
	}
}

// FitOf gives the variables of a fit's tests their names.
func FitOf(fit *discovery.Fit, names []string) Fit {
	named := Fit{Tests: fit.Tests, Threshold: fit.Threshold, Unfinished: !fit.Unfinished.Empty()}
	for _, s := range fit.Violations {
		named.Violations = append(named.Violations, TestOf(s, names))
	}
	for _, s := range fit.Untested {
		named.Untested = append(named.Untested, TestOf(s, names))
	}
	return named
}
