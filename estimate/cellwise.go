package estimate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/pag"
)

// distributor is an estimator that works out P(y | do(x), z) from counts, cell by cell.
type distributor interface {
	Estimator
	distribution(c *counts, g grid) (*distribution, error)
}

// cellwise is the [Fit] of a distributor. Its sampling errors come from the bootstrap.
type cellwise struct {
	estimator distributor
	table     *dataset.Table
	over      pag.Set // the variables that a row must have
	further   pag.Set // those beside the query's whose every level is laid out
}

func newCellwise(e distributor, s Sample, further pag.Set) (*cellwise, error) {
	return &cellwise{e, s.Table, e.Variables().Union(s.Shared), further}, checkEstimator(e, s.Table)
}

func checkEstimator(e Estimator, t *dataset.Table) error {
	for n := range e.Variables().All() {
		if int(n) >= t.Width() {
			return fmt.Errorf("the estimator reads column %d, but the table has %d columns", n, t.Width())
		}
	}
	switch q := e.Query(); {
	case q.Outcome.Empty():
		return errors.New("the query has no outcome")
	case q.Variables().Len() != q.Do.Len()+q.Given.Len()+q.Outcome.Len():
		return errors.New("a variable has two roles in the query")
	}
	return nil
}

func (f *cellwise) Rows() (used, lost int64) {
	used = f.table.Complete(Columns(f.over)...).Total()
	return used, f.table.Total() - used
}

func (f *cellwise) Estimate(ctx context.Context, targets []Target, r Resampling) ([]Value, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	original := f.table
	f, err := f.cutAtThresholds(targets)
	if err != nil {
		return nil, err
	}
	c, g, err := f.layOut(targets)
	if err != nil {
		return nil, err
	}
	d, err := f.estimator.distribution(c, g)
	if err != nil {
		return nil, err
	}
	if len(targets) > 0 && targets[0].Among != nil {
		got := g.do.numbering()(targets[0].Among)
		if got < 0 || slices.ContainsFunc(targets, func(t Target) bool { return !slices.Equal(t.Among, targets[0].Among) }) {
			return nil, errors.New("targets that are estimated together must be among the same units, which got a level of each treatment")
		}
		d = amongTreated(c, d, got)
	}
	sums, err := newExpectations(c, d, contextsOf(g.given, f.table, original), targets)
	if err != nil {
		return nil, err
	}
	s := statistics{c, len(targets), sums.compute}
	ranges := s.observed()
	if d.beforeResampling != nil && r.Resamples > 0 {
		if err := d.beforeResampling(ctx, r); err != nil {
			return nil, err
		}
	}
	sampling, err := s.bootstrap(ctx, r, func(i int) bool { return targets[i].Paired })
	if err != nil {
		return nil, err
	}
	if d.beforeResampling != nil && r.Resamples > 0 {
		for i, wider := range s.observed() {
			sampling[i].allowance = Interval{max(0, ranges[i].Low-wider.Low), max(0, wider.High-ranges[i].High)}
		}
	}
	values := make([]Value, len(targets))
	for i, sum := range sums.targets {
		estimate, unsupported := sums.point(sum)
		values[i] = newValue(estimate, ranges[i], sum.possible, unsupported, sampling[i], r.Level)
	}
	return values, nil
}

// layOut returns the counts and the grid that the targets need.
func (f *cellwise) layOut(targets []Target) (*counts, grid, error) {
	q, t := f.estimator.Query(), f.table
	given := conditionsOf(t, q.Given, targets)
	if err := checkRows(t, q.Do.Union(q.Outcome).Union(f.further), q.Given, float64(given.size)); err != nil {
		return nil, grid{}, err
	}
	g := grid{everyLevel(t, q.Do), given, everyLevel(t, q.Outcome)}
	if !slices.ContainsFunc(targets, Target.wantsNumbers) {
		return newCounts(t, f.over, q.Outcome, false), g, nil
	}
	outcome := Columns(q.Outcome)[0]
	if q.Outcome.Len() > 1 || t.Scale(outcome) == dataset.Nominal {
		return nil, grid{}, fmt.Errorf("a mean is that of one outcome with numbers, which %q is not", q.Outcome.Names(t.Names()))
	}
	c := newCounts(t, f.over, q.Outcome, true)
	g.outcome = levelsUpTo(outcome, len(c.knots))
	return c, g, nil
}

func (t Target) wantsNumbers() bool {
	return slices.ContainsFunc(t.Terms, func(term Term) bool { return term.Utility.Event == nil && term.Utility.Worth == nil })
}

// conditionsOf lists the combinations of the conditions that the targets name and, if one is about everyone, those that occur.
func conditionsOf(t *dataset.Table, given pag.Set, targets []Target) axis {
	if given.Empty() {
		return axis{size: 1}
	}
	var cells []dataset.Level
	if slices.ContainsFunc(targets, func(t Target) bool { return t.Given == nil }) {
		cells = occurring(t, given).cells
	}
	for _, target := range targets {
		cells = append(cells, target.Given...)
	}
	distinct := factor.New(Columns(given), cells, make([]float64, len(cells)/given.Len()))
	conditions := axis{vars: distinct.Vars(), size: distinct.Len()}
	for z := range distinct.Len() {
		conditions.cells = append(conditions.cells, distinct.Cell(z)...)
	}
	return conditions
}
