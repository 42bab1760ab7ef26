package bayesnet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// Errors of [Network.Infer], to be told apart with errors.Is.
var (
	ErrImpossible = errors.New("the evidence has probability zero")
	ErrTooWide    = factor.ErrTooWide
)

// Query asks for P(Outcome | do(Do), Given). The evidence in Given is observed
// after the intervention. No variable is in two of the three.
type Query struct {
	Outcome   pag.Set
	Do, Given Assignment
}

// Infer answers a query exactly, by variable elimination over the ancestors of its variables.
func (n *Network) Infer(q Query) (Distribution, error) {
	if err := n.checkQuery(q); err != nil {
		return Distribution{}, err
	}
	cut, err := n.intervene(q.Do)
	if err != nil {
		return Distribution{}, err
	}
	d, err := cut.eliminate(q, func(p, scale float64) float64 { return p / scale })
	if err != nil {
		return Distribution{}, err
	}
	// Below this, terms of the sum may have underflowed.
	const leastTotal = 1e-290
	total := portable.Sum(d.P)
	if total < leastTotal {
		return Distribution{}, cut.whyNoMass(q)
	}
	for i := range d.P {
		d.P[i] /= total
	}
	return d, nil
}

func (n *Network) checkQuery(q Query) error {
	if err := errors.Join(n.checkNodes(q.Outcome.Nodes()), n.checkAssignment(q.Do), n.checkAssignment(q.Given)); err != nil {
		return err
	}
	if q.Outcome.Empty() {
		return errors.New("the query has no outcome")
	}
	do, given := q.Do.Nodes(), q.Given.Nodes()
	if twice := q.Outcome.Intersect(do.Union(given)).Union(do.Intersect(given)); !twice.Empty() {
		return fmt.Errorf("%s is in more than one of outcome, do and given; keep it in one", twice.Names(n.Names())[0])
	}
	if cellCount(n.sizes(q.Outcome.Nodes())) > maxCells {
		return fmt.Errorf("%w: the outcomes have more than %d combinations of levels; ask for fewer at a time", ErrTooWide, maxCells)
	}
	return nil
}

// whyNoMass tells impossible evidence from underflow, by counting the worlds that agree with it.
func (n *Network) whyNoMass(q Query) error {
	worlds, err := n.eliminate(q, func(_, _ float64) float64 { return 1 })
	switch {
	case err != nil:
		return err
	case portable.Sum(worlds.P) != 0:
		return errors.New("the evidence is too improbable to compute with; give less of it")
	case len(q.Do) > 0:
		return fmt.Errorf("%w: %s cannot occur under do(%s)", ErrImpossible, n.Describe(q.Given), n.Describe(q.Do))
	}
	return fmt.Errorf("%w: %s cannot occur", ErrImpossible, n.Describe(q.Given))
}

// A weighting turns a positive probability into its factor's value. An observed
// node's scale is its largest likelihood: dividing by it changes no answer, and puts off underflow.
type weighting func(p, scale float64) float64

// eliminate returns the outcome's unnormalised distribution in a network that is already cut by q.Do.
func (n *Network) eliminate(q Query, weigh weighting) (Distribution, error) {
	var factors []factor.Factor
	for node := range n.dag.Ancestors(q.Outcome.Union(q.Given.Nodes())).All() {
		factors = append(factors, n.factorOf(node, q, weigh))
	}
	d := Distribution{Nodes: q.Outcome.Nodes()}
	d.Sizes = n.sizes(d.Nodes)
	product, err := factor.Eliminate(factors, varsOf(d.Nodes))
	if err != nil {
		return Distribution{}, err
	}
	d.P = make([]float64, cellCount(d.Sizes))
	for i, levels := range Cells(d.Sizes) {
		d.P[i] = product.At(levels...)
	}
	return d, nil
}

// factorOf returns the part of a node's table that agrees with the query's fixed levels.
func (n *Network) factorOf(node pag.Node, q Query, weigh weighting) factor.Factor {
	family := n.family(node)
	var free []pag.Node
	var freeAxes []int
	levels := make([]dataset.Level, len(family))
	for axis, member := range family {
		if level, ok := q.Given[member]; ok {
			levels[axis] = level
		} else if level, ok := q.Do[member]; ok {
			levels[axis] = level
		} else {
			free, freeAxes = append(free, member), append(freeAxes, axis)
		}
	}
	var cells []dataset.Level
	var values []float64
	sizes := n.sizes(family)
	for _, cell := range Cells(n.sizes(free)) {
		for i, axis := range freeAxes {
			levels[axis] = cell[i]
		}
		if p := n.variables[node].Table[cellIndex(sizes, levels)]; p > 0 {
			cells, values = append(cells, cell...), append(values, p)
		}
	}
	scale := 1.0
	if _, observed := q.Given[node]; observed && len(values) > 0 {
		scale = slices.Max(values)
	}
	for i, p := range values {
		values[i] = weigh(p, scale)
	}
	return factor.New(varsOf(free), cells, values)
}

func varsOf(nodes []pag.Node) []dataset.Var {
	vars := make([]dataset.Var, len(nodes))
	for i, node := range nodes {
		vars[i] = dataset.Var(node)
	}
	return vars
}
