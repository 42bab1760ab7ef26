package estimate

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Nuisance says how an [Adjustment] models the outcome and the propensities.
type Nuisance uint8

const (
	// Auto is Saturated where the cells are well filled, and Learned elsewhere.
	Auto Nuisance = iota
	// Saturated takes the frequencies and means of each stratum, which gives the plug-in.
	Saturated
	// Learned takes cross-fitted learners, which gives double machine learning.
	Learned
)

// Adjustment estimates Σ_w P(y | x, z, w) P(w | z) from doubly robust scores
// (Robins, Rotnitzky and Zhao 1994), with intervals from their influence function.
type Adjustment struct {
	Of identify.Query
	// Covariates are W. Name a condition here too if it may confound within its bins.
	Covariates pag.Set
	Nuisance   Nuisance
	// Logged takes the treatments' logged probabilities as their propensities.
	Logged bool
	// HiddenOdds, if above 1, gives bounds for hidden causes that move the odds of a treatment by at most that factor.
	HiddenOdds float64
	// Folded deals the rows to folds even if the nuisances are saturated, as a learned policy needs.
	Folded bool
	// Strict makes Auto learn the nuisances if any cell is thin. A policy that is learned would otherwise steer around those that chance left empty.
	Strict bool
}

// Query returns a.Of.
func (a Adjustment) Query() identify.Query { return a.Of }

// Variables returns the query's variables and the covariates.
func (a Adjustment) Variables() pag.Set { return a.Of.Variables().Union(a.Covariates) }

// Key is the same for two adjustments just if they are equal.
func (a Adjustment) Key() string {
	return fmt.Sprint("adjustment", a.Of.Do.Nodes(), a.Of.Outcome.Nodes(), a.Of.Given.Nodes(), a.Covariates.Nodes(),
		a.Nuisance, a.Logged, max(a.HiddenOdds, 1), a.Folded, a.Strict)
}

// Fit returns an [*AdjustmentFit].
func (a Adjustment) Fit(ctx context.Context, s Sample) (Fit, error) {
	fit, err := a.Prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	return fit, nil
}

// AdjustmentFit is an [Adjustment] with its data and its propensities.
type AdjustmentFit struct {
	// Adjustment is as asked for, except that its Nuisance is never Auto.
	Adjustment
	*scoredRows
	table     *dataset.Table
	nuisances nuisances
	// Miscalibration is set if the treatments contradict their logged probabilities.
	Miscalibration *Miscalibration

	totals   *loggedTotals
	outcomes map[*Utility]*outcome
	choices  map[*Policy]*choices
}

// nuisances are the models that a score is made from.
type nuisances interface {
	// means sets m(arm, w) for some rows of c, which include all of that arm. It is NaN where no row says.
	means(ctx context.Context, into []float64, y *outcome, arm int32, c *cohort, at []int32) error
	// propensities sets e(arm | w) for some scored rows, in ascending order.
	propensities(ctx context.Context, into []float64, arm int32, rows []int32) error
	gap(arm int32) gap
	// benchmark returns the factor by which a covariate moves the odds of an arm.
	benchmark(v dataset.Var) float64
}

// Prepare is Fit with its own type.
func (a Adjustment) Prepare(ctx context.Context, s Sample) (*AdjustmentFit, error) {
	if err := a.check(s.Table); err != nil {
		return nil, err
	}
	read := s.Table.UnloggedFrame
	if a.Logged {
		read = s.Table.Frame
	}
	reclaim(s.Table.Distinct())
	frame := read(Columns(a.Variables().Union(s.Shared))...)
	reclaim(frame.Len())
	f := &AdjustmentFit{Adjustment: a, table: s.Table, outcomes: map[*Utility]*outcome{}, choices: map[*Policy]*choices{}}
	if a.Nuisance == Saturated || a.Nuisance == Auto && !a.Logged {
		f.scoredRows = newScoredRows(frame, a, a.Covariates, a.Folded, s.Seed)
		if strata, ok := f.stratify(); ok {
			f.Nuisance, f.nuisances = Saturated, f.newSaturated(strata)
		}
	}
	if f.nuisances == nil {
		f.Nuisance, f.scoredRows = Learned, newScoredRows(frame, a, pag.Set{}, true, s.Seed)
		learned, err := f.newLearned(ctx, s.Workers)
		if err != nil {
			return nil, err
		}
		f.nuisances = learned
	}
	for arm := int32(0); a.Logged && int(arm) < f.treatments.size(); arm++ {
		f.Miscalibration = worse(f.Miscalibration, f.calibration(arm, f.nuisances.gap(arm)))
	}
	f.totals = nil
	return f, ctx.Err()
}

// reclaim collects the garbage of a step over millions of rows. The heap has few pointers, so that
// takes no time, and left alone the collector would let it grow to twice its size.
func reclaim(rows int) {
	if rows > 1<<19 {
		runtime.GC()
	}
}

func (a Adjustment) check(t *dataset.Table) error {
	if err := a.Of.Check(t.Names()); err != nil {
		return err
	}
	for _, v := range Columns(a.Covariates) {
		if err := checkColumn(t, v); err != nil {
			return err
		}
	}
	if both := a.Covariates.Intersect(a.Of.Do.Union(a.Of.Outcome)); !both.Empty() {
		return fmt.Errorf("%q cannot be adjusted for, being a treatment or an outcome", both.Names(t.Names()))
	}
	for _, v := range Columns(a.Of.Do) {
		if a.Logged && !t.Logged(v) {
			return fmt.Errorf("%q has no logged probabilities", t.Name(v))
		}
	}
	return nil
}

// Under returns the same fit with another HiddenOdds.
func (f *AdjustmentFit) Under(hiddenOdds float64) *AdjustmentFit {
	other := *f
	other.HiddenOdds = hiddenOdds
	return &other
}

// Estimate returns a value for each target.
func (f *AdjustmentFit) Estimate(ctx context.Context, targets []Target, r Resampling) ([]Value, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	values := make([]Value, len(targets))
	for i, target := range targets {
		s, err := f.score(ctx, target, f.HiddenOdds > 1)
		if err != nil {
			return nil, err
		}
		values[i] = s.value(f.HiddenOdds, r)
		if s.lacks != nil && f.HiddenOdds <= 1 {
			rest, err := s.overlapping(ctx)
			if err != nil {
				return nil, err
			}
			if rest.population > 0 {
				values[i].Estimate = new(values[i].Range.clamp(rest.mean(rest.low)))
			}
		}
	}
	return values, nil
}

// columns returns the frame's columns of some variables, in the order of their names.
func (f *AdjustmentFit) columns(vars pag.Set) []*dataset.FrameColumn {
	columns := frameColumns(f.frame, vars)
	slices.SortFunc(columns, func(a, b *dataset.FrameColumn) int { return cmp.Compare(a.Name, b.Name) })
	return columns
}

func frameColumns(f *dataset.Frame, vars pag.Set) (columns []*dataset.FrameColumn) {
	for _, v := range Columns(vars) {
		columns = append(columns, f.Column(v))
	}
	return columns
}
