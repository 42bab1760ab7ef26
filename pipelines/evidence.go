package pipelines

import (
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// recordSearch writes down why each edge is missing and each mark is there.
func (a *analysis) recordSearch(e *result.Evidence) {
	learned := a.learned
	e.Learned, e.Tests, e.Repairs = true, learned.Tests, a.named(learned.Repairs)
	for _, p := range learned.Unfinished {
		e.Unfinished = append(e.Unfinished, [2]string{a.names[p.A], a.names[p.B]})
	}
	for _, k := range learned.Conflicts {
		e.Conflicts = append(e.Conflicts, a.conflict(k))
	}
	for _, o := range learned.Marks {
		mark := result.Orientation{Other: a.names[o.Other], At: a.names[o.At], Mark: o.Mark.String(), Rule: o.Rule}
		for _, n := range o.Because {
			mark.Because = append(mark.Because, a.names[n])
		}
		e.Marks = append(e.Marks, mark)
	}
	for x := range learned.Graph.Nodes() {
		for y := x + 1; int(y) < len(a.names); y++ {
			if s, missing := learned.Separation(x, y); missing {
				test := result.TestOf(s, a.names)
				test.Known = a.Discovery.Knowledge.NotAdjacent(x, y)
				e.Separations = append(e.Separations, test)
			}
		}
	}
}

// record adds what the checks and the half-samples found.
func (c *court) record(r *result.Result) {
	e := &r.Evidence
	e.Fit, e.HalfSamples = result.FitOf(c.fit, c.names), len(c.replicates)
	for _, d := range c.disputes {
		e.Conflicts = append(e.Conflicts, d.reason)
	}
	switch {
	case c.learned != nil:
		e.Stability = c.stability(c.learned.Graph, c.replicates)
	case c.main.class != nil:
		r.Graph = result.GraphOf(c.main.class.Graph())
		e.Conflicts = append(e.Conflicts, c.givenConflicts()...)
	}
}

// givenConflicts lists the edges of a given graph that go against the knowledge.
func (c *court) givenConflicts() []result.Reason {
	var conflicts []result.Reason
	for _, p := range c.known.Clashes(c.Graph) {
		conflicts = append(conflicts, c.reason(KnowledgeConflict, pag.SetOf(p.A, p.B),
			"The given graph has %s, which goes against the knowledge. An answer that follows from the knowledge alone takes its side, and any other the graph's.", c.Graph.Describe(p.A, p.B)))
	}
	return conflicts
}

func (a *analysis) named(changes []discovery.Change) []result.Change {
	named := []result.Change{}
	for _, c := range changes {
		named = append(named, result.Change{A: a.names[c.A], B: a.names[c.B], Before: c.Before, After: c.After})
	}
	return named
}
