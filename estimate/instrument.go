package estimate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// ErrTooManyTypes means that an instrument and its treatments have too many levels for the linear program.
var ErrTooManyTypes = errors.New("the instrument and the treatments have too many levels")

// Instrumental gives the sharp bounds that an instrument puts on the targets of a query (Balke and Pearl 1997).
// Each end of each target is a linear program of its own, in each stratum of the conditions and the covariates.
// Covariates with too many values to stratify by are weighted for instead, which is valid but not sharp.
type Instrumental struct {
	Of identify.Query
	identify.Instrument
}

// Query returns e.Of.
func (e Instrumental) Query() identify.Query { return e.Of }

// Variables returns the query's variables, the instrument and its covariates.
func (e Instrumental) Variables() pag.Set { return e.Of.Variables().Union(e.Given).With(e.Variable) }

// Key is the same for the same query, instrument and covariates.
func (e Instrumental) Key() string {
	return fmt.Sprintf("instrument %q %d %q", e.Of, e.Variable, e.Given)
}

// Fit returns an [*InstrumentalFit]. Errors include [ErrTooManyTypes].
func (e Instrumental) Fit(ctx context.Context, s Sample) (Fit, error) {
	if err := checkEstimator(e, s.Table); err != nil {
		return nil, err
	}
	z, whole := pag.SetOf(e.Variable), s.Table.Total()
	s.Table, s.Shared = s.Table.Complete(Columns(e.Of.Do)...), e.Of.Outcome
	firstStage := Adjustment{Of: identify.Query{Do: z, Outcome: e.Of.Do, Given: e.Of.Given}, Covariates: e.Given, Folded: true}
	types := responseTypes{levels: occurring(s.Table, z).size, treatments: occurring(s.Table, e.Of.Do).size, outcomes: 2}
	if !types.solvable() {
		return nil, ErrTooManyTypes
	}
	arms, err := firstStage.Prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	f := &InstrumentalFit{
		arms: arms, rows: whole, taken: newCombinations(frameColumns(arms.frame, e.Of.Do), arms.index), grids: map[string]*outcomeGrid{}, utilities: map[string]*Utility{},
		asked: &AdjustmentFit{
			Adjustment: Adjustment{Of: e.Of, Nuisance: Saturated}, scoredRows: arms.scoredRows, table: s.Table,
			outcomes: map[*Utility]*outcome{}, choices: map[*Policy]*choices{},
		},
	}
	f.stratify()
	return f, nil
}

// InstrumentalFit is an [Instrumental] with its data.
type InstrumentalFit struct {
	// arms is the adjustment for the instrument's effect on the treatments. Its arms are the instrument's levels.
	arms *AdjustmentFit
	// asked has the same rows, and reads the query's utilities and policies off them.
	asked *AdjustmentFit
	taken *combinations // of the treatments' levels
	// The cells divide the strata by the instrument and the treatments.
	strata, cells partition
	recorded      []float64 // the share of each cell that has an outcome
	grids         map[string]*outcomeGrid
	utilities     map[string]*Utility // those that stand for a utility in arms
	rows, used    int64
}

func (f *InstrumentalFit) stratify() {
	if s, ok := f.arms.nuisances.(*saturated); ok {
		f.strata = s.strata
	} else {
		f.strata, _ = f.arms.strataOf(pag.Set{}, false, math.Inf(1))
	}
	f.cells = f.strata.refine(0, func(row int) uint64 { return uint64(f.arms.treatments.of[row])<<32 | uint64(f.taken.of[row]) })
	outcomes, shown := frameColumns(f.arms.frame, f.asked.Of.Outcome), slices.Clone(f.arms.all.mass)
	for row, at := range f.arms.index {
		if complete(outcomes, int(at)) {
			f.used += int64(f.arms.copies[row])
		} else {
			shown[row] = 0
		}
	}
	f.recorded = f.cells.sums(shown)
	for cell, mass := range f.cells.sums(f.arms.all.mass) {
		f.recorded[cell] /= mass
	}
}

// Rows returns the numbers of rows with an instrument, treatments and an outcome, and of the others.
func (f *InstrumentalFit) Rows() (used, lost int64) { return f.used, f.rows - f.used }

// impute replaces values of the rows of c, which are NaN without an outcome, by scores that have the mean of all rows
// if outcomes are missing at random within cells. A row whose cell has no outcome at all gets its worst value.
func (f *InstrumentalFit) impute(c *cohort, values []float64, worst func(k int) float64) {
	if !slices.ContainsFunc(values, math.IsNaN) {
		return
	}
	sums, masses := make([]float64, f.cells.size()), make([]float64, f.cells.size())
	for k, v := range values {
		if cell := f.cells.of[c.rows[k]]; !math.IsNaN(v) {
			sums[cell], masses[cell] = sums[cell]+float64(c.mass[k]*v), masses[cell]+c.mass[k]
		}
	}
	for k, v := range values {
		cell := f.cells.of[c.rows[k]]
		switch mean := sums[cell] / masses[cell]; {
		case masses[cell] == 0:
			values[k] = worst(k)
		case math.IsNaN(v):
			values[k] = mean
		default:
			values[k] = mean + (v-mean)/f.recorded[cell]
		}
	}
}

// Estimate returns bounds for each target.
//
// The Range is that of the sample. Taking the best of many noisy bounds makes it too narrow, so the Interval
// starts from a bound that was chosen on some folds and evaluated on the other (Ji, Lei and Spector 2023).
func (f *InstrumentalFit) Estimate(ctx context.Context, targets []Target, r Resampling) ([]Value, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	values := make([]Value, len(targets))
	for i, target := range targets {
		b, err := f.newBound(target)
		if err != nil {
			return nil, err
		}
		if values[i] = b.value(r); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return values, nil
}
