package estimate

import (
	"context"
	"fmt"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// ErrTooWide means that a formula ties too many variables together to be evaluated.
var ErrTooWide = factor.ErrTooWide

// PlugIn evaluates f, a formula for q, at the observed frequencies.
// A contrast that changes only treatments absent from f is exactly 0.
func PlugIn(q identify.Query, f formula.Formula) Estimator { return plugIn{q, f} }

type plugIn struct {
	query   identify.Query
	formula formula.Formula
}

func (e plugIn) Query() identify.Query { return e.query }

func (e plugIn) Variables() pag.Set { return e.query.Variables().Union(formula.Variables(e.formula)) }

func (e plugIn) Key() string { return fmt.Sprintf("plug-in %q %q", e.query, formula.Key(e.formula)) }

func (e plugIn) Fit(_ context.Context, s Sample) (Fit, error) {
	fit, err := newCellwise(e, s, pag.Set{})
	if err != nil {
		return nil, err
	}
	fit.table = e.finelyCut(s.Table)
	return fit, checkFormula(e.formula, e.query, s.Table.Names())
}

// finelyCut cuts the numbers that the formula sums over, such as a mediator, more finely than the job or the search for
// a graph does. What varies within a bin biases the sum, so the bins grow with the cube root of the rows, as far as the cells stay filled.
func (e plugIn) finelyCut(t *dataset.Table) *dataset.Table {
	const rowsPerCell = 25
	var numeric pag.Set
	for n := range e.Variables().Minus(e.query.Variables()).All() {
		if t.Scale(dataset.Var(n)) != dataset.Nominal {
			numeric = numeric.With(n)
		}
	}
	if numeric.Empty() {
		return t
	}
	rows := float64(t.Total())
	room := rows / rowsPerCell / Combinations(t, e.Variables().Minus(numeric).Minus(e.query.Outcome))
	bins := int(min(portable.Pow(rows, 1.0/3), portable.Pow(room, 1/float64(numeric.Len())), dataset.MaxFoundLevels))
	for _, v := range Columns(numeric) {
		if bins > len(t.Labels(v)) {
			t = t.RecutEvenly(v, bins)
		}
	}
	return t
}

func checkFormula(f formula.Formula, q identify.Query, names []string) error {
	switch free := formula.Free(f); {
	case !q.Outcome.SubsetOf(free):
		return fmt.Errorf("the formula does not depend on the outcome %q", q.Outcome.Minus(free).Names(names))
	case !free.SubsetOf(q.Variables()):
		return fmt.Errorf("the formula depends on %q, outside the query", free.Minus(q.Variables()).Names(names))
	}
	return nil
}

func (e plugIn) distribution(c *counts, g grid) (*distribution, error) {
	return formulaDistribution(c, g, e.formula)
}

func formulaDistribution(c *counts, g grid, f formula.Formula) (*distribution, error) {
	circuit := &circuit{counts: c}
	root, err := circuit.compile(normalised(f, g.outcome.set()))
	if err != nil {
		return nil, err
	}
	d, cells := newDistribution(g), g.rows().find(root.cells)
	d.identified, d.ignored = true, g.do.set().Minus(formula.Free(f))
	d.update = func() {
		circuit.run()
		for row, cell := range cells {
			d.ranges[row].Low = lookUp(root.values, cell)
		}
		for b := range g.do.size * g.given.size {
			completeFromBelow(d.block(b))
		}
	}
	return d, nil
}
