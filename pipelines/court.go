package pipelines

import (
	"slices"
	"strings"
	"sync"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/plan"
)

const (
	// rivalMargin is how much worse, in nats of penalised likelihood, a plausible rival may explain the data.
	rivalMargin = 6
	// fitLevel is the chance that a true graph fails some test of its fit.
	fitLevel = 0.01
)

// court holds the graph and all that speaks against it. It gives each question its verdict.
type court struct {
	*analysis
	known      *knowledge.Knowledge
	symbols    []string // the names of Fine's columns in formulas
	main       *hypothesis
	member     *pag.Graph // a MAG of the main class
	fit        *discovery.Fit
	rivals     []rival
	violations []gap
	untested   []gap
	disputes   []dispute
	coarse     coarseness
	replicates []Replicate
	halves     []*hypothesis
}

// hypothesis is a PAG with the job's knowledge.
type hypothesis struct {
	pag *pag.Graph
	// class is nil under selection bias, where nothing is identified.
	class *identify.Class
}

// rival is a graph that explains the data nearly as well. Its PAG is worked out only if a question needs it.
type rival struct {
	moved      pag.Set
	hypothesis func() *hypothesis
}

// gap is a missing edge that the data do not back, with the graphs that have it.
type gap struct {
	discovery.Separation
	restored func() []*hypothesis
}

func (a *analysis) convene() (*court, error) {
	c := &court{analysis: a, known: a.Discovery.Knowledge}
	for _, name := range a.Fine.Names() {
		c.symbols = append(c.symbols, strings.TrimSpace(name))
	}
	graph := a.Graph
	if a.learned != nil {
		graph = a.learned.Class
	}
	c.main, c.member = c.suppose(graph), pag.Member(graph, a.test.Order()...)
	if a.Progress != nil {
		a.Progress(discovery.Progress{Phase: Checking, Total: 1})
	}
	var err error
	if c.fit, err = discovery.CheckFit(a.ctx, c.member, a.test, fitLevel, a.Workers); err != nil {
		return nil, err
	}
	c.violations, c.untested = c.gaps(c.fit.Violations), c.gaps(c.fit.Untested)
	c.disputes = c.checkAssignments()
	if c.coarse, err = c.checkBins(); err != nil {
		return nil, err
	}
	if err := c.findRivals(); err != nil {
		return nil, err
	}
	if c.allCutShort() {
		return c, nil // each half would use up the budget again, and could change no status
	}
	if c.replicates, err = a.allReplicates(); err != nil {
		return nil, err
	}
	for _, r := range c.replicates {
		c.halves = append(c.halves, c.suppose(a.graphOf(r.Class)))
	}
	return c, nil
}

func (c *court) suppose(g *pag.Graph) *hypothesis {
	h := &hypothesis{pag: g}
	if !c.Discovery.SelectionBias {
		h.class, _ = identify.NewClass(g, c.known) // it fails only under selection bias
	}
	return h
}

func (c *court) findRivals() error {
	if c.learned == nil || len(c.Queries)+len(c.Policies) == 0 {
		return nil
	}
	found, err := c.learned.Rivals(c.ctx, rivalMargin)
	for _, r := range found {
		c.rivals = append(c.rivals, rival{r.Moved, sync.OnceValue(func() *hypothesis { return c.suppose(r.Class()) })})
	}
	return err
}

func (c *court) gaps(tests []discovery.Separation) []gap {
	var gaps []gap
	for _, t := range tests {
		gaps = append(gaps, gap{t, sync.OnceValue(func() []*hypothesis { return c.restore(gap{Separation: t}) })})
	}
	return gaps
}

// gapsNear returns the missing edges that the data reject and that meet the scope, and
// those within it that they cannot test and that meet the variables that are read.
func (c *court) gapsNear(scope, read pag.Set) []gap {
	var gaps []gap
	for _, g := range c.violations {
		if scope.Has(g.A) || scope.Has(g.B) {
			gaps = append(gaps, g)
		}
	}
	for _, g := range c.untested {
		if ends := pag.SetOf(g.A, g.B); ends.SubsetOf(scope) && ends.Meets(read) {
			gaps = append(gaps, g)
		}
	}
	return gaps
}

// restore returns the graphs that have the missing edges. The data, and not the columns' order, say which way is forward.
func (c *court) restore(gaps ...gap) []*hypothesis {
	order := c.test.Order()
	var pairs []pag.Pair
	for _, g := range gaps {
		if slices.Index(order, g.A) > slices.Index(order, g.B) {
			g.A, g.B = g.B, g.A
		}
		pairs = append(pairs, g.Pair)
	}
	var restored []*hypothesis
	for _, g := range discovery.Restore(c.member, pairs...) {
		restored = append(restored, c.suppose(g))
	}
	return restored
}

// scope returns the part of the graph that an answer rests on: the possible ancestors of its variables.
func (c *court) scope(q identify.Query) pag.Set {
	return c.main.pag.Within(c.main.pag.All()).PossibleAncestors(q.Variables())
}

// unfinished returns the pairs that meet the scope and whose search the budget cut short.
func (c *court) unfinished(scope pag.Set) []pag.Pair {
	if c.learned == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.learned.Unfinished), func(p pag.Pair) bool { return !scope.Has(p.A) && !scope.Has(p.B) })
}

// allCutShort reports whether the search was cut short, and that within the scope of every question.
func (c *court) allCutShort() bool {
	settled := func(q identify.Query) bool { return len(c.unfinished(c.scope(q))) == 0 }
	return len(c.unfinished(c.member.All())) > 0 &&
		!slices.ContainsFunc(c.Queries, func(q plan.Query) bool { return settled(q.Query) }) &&
		!slices.ContainsFunc(c.Policies, func(p plan.Policy) bool { return settled(p.Query()) })
}

// strained returns the tests that the graph overrules within the scope, if they are too many for chance.
// A few are effects that nearly cancel. Many are the extra edges that a graph with wrong directions needs in order to fit.
func (c *court) strained(scope pag.Set) []discovery.Separation {
	const fewest, share = 3, 0.15
	if c.learned == nil {
		return nil
	}
	outside := func(a, b pag.Node) bool { return !scope.Has(a) || !scope.Has(b) }
	tests := slices.DeleteFunc(slices.Clone(c.learned.Overruled), func(t discovery.Separation) bool { return outside(t.A, t.B) })
	if len(tests) < fewest {
		return nil
	}
	edges := slices.DeleteFunc(c.main.pag.Edges(), func(e pag.Edge) bool { return outside(e.From, e.To) })
	if float64(len(tests)) < share*float64(len(edges)) {
		return nil
	}
	return tests
}

// around returns the nodes and their neighbours.
func (c *court) around(nodes pag.Set) pag.Set {
	var near []pag.Node
	for n := range nodes.All() {
		near = append(near, c.main.pag.Neighbours(n)...)
	}
	return nodes.With(near...)
}

// plausible returns the rivals that differ from the main graph at an edge that meets the scope.
func (c *court) plausible(scope pag.Set) []*hypothesis {
	var found []*hypothesis
	near := c.around(scope)
	for _, r := range c.rivals {
		if r.moved.Meets(near) && c.ctx.Err() == nil && len(c.changes(r.hypothesis(), scope)) > 0 {
			found = append(found, r.hypothesis())
		}
	}
	return found
}

// changes lists how h differs from the main graph at the edges that meet the scope.
func (c *court) changes(h *hypothesis, scope pag.Set) []discovery.Change {
	var near []discovery.Change
	for _, change := range discovery.Changes(c.main.pag, h.pag) {
		if scope.Has(change.A) || scope.Has(change.B) {
			near = append(near, change)
		}
	}
	return near
}

// identify answers q in the hypothesis. It has no formula where the graph is not fit for one.
func (h *hypothesis) identify(q identify.Query) identify.Answer {
	if h.class == nil {
		return identify.Answer{}
	}
	answer, _ := h.class.Identify(q) // the plan has checked the query, and the PAG is legal
	return answer
}
