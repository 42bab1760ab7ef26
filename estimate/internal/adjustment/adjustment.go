// Package adjustment estimates Σ_w P(y | x, z, w) P(w | z) from doubly robust scores
// (Robins, Rotnitzky and Zhao 1994), with intervals from their influence function.
package adjustment

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Nuisance says how an adjustment models the outcome and the propensities.
type Nuisance uint8

const (
	// Auto is Saturated where the cells are well filled, and Learned elsewhere.
	Auto Nuisance = iota
	// Saturated takes the frequencies and means of each stratum, which gives the plug-in.
	Saturated
	// Learned takes cross-fitted learners, which gives double machine learning.
	Learned
)

// Options say what to adjust for, and how.
type Options struct {
	Of identify.Query
	// Covariates are W. Name a condition here too if it may confound within its bins.
	Covariates pag.Set
	// Predictors come before the treatments and, given the covariates, are independent of them. They enter only the
	// outcome's model, which removes no bias but some noise, as in CUPED (Deng et al. 2013). A condition can be one too.
	Predictors pag.Set
	Nuisance   Nuisance
	// Logged takes the treatments' logged probabilities as their propensities.
	Logged bool
	// HiddenOdds, if above 1, gives bounds for hidden causes that move the odds of a treatment by at most that factor.
	HiddenOdds float64
	// Folded deals the rows to folds even if the nuisances are saturated, for those who cross-validate on the scores.
	Folded bool
	// Strict makes Auto learn the nuisances if any cell is thin.
	Strict bool
}

// Variables returns the query's variables, the covariates and the predictors.
func (o Options) Variables() pag.Set { return o.Of.Variables().Union(o.Covariates).Union(o.Predictors) }

// confounders returns the variables on which the propensities may depend.
func (o Options) confounders() pag.Set { return o.Covariates.Union(o.Of.Given.Minus(o.Predictors)) }

// Fit is an adjustment with its data and its propensities. It is not safe for concurrent use.
type Fit struct {
	// Options are as asked for, except that Nuisance is never Auto.
	Options
	Asked Nuisance
	*weightedRows
	Reader    *estimand.Reader
	nuisances nuisances
	saturated *saturated // the nuisances, if they are that
	// blocked says that the strata are the clusters, since their cells are too small to show how outcomes vary.
	blocked bool
	// Miscalibration is set if the treatments contradict their logged probabilities.
	Miscalibration *Miscalibration

	totals *loggedTotals
}

// nuisances are the models that a score is made from.
type nuisances interface {
	// means sets m(arm, w) for some rows of c, which include all of that arm. It is NaN where no row says.
	means(ctx context.Context, into []float64, y *estimand.Outcome, arm int32, c *cohort, at []int32) error
	// propensities sets e(arm | w) for some scored rows, in ascending order.
	propensities(ctx context.Context, into []float64, arm int32, rows []int32) error
	// gap returns the rows that an arm does not reach, or nil.
	gap(arm int32) gap
	// benchmark returns the factor by which a covariate moves the odds of an arm.
	benchmark(v dataset.Var) float64
}

// New fits the propensities. The outcomes' models are fitted when a target needs them.
func New(ctx context.Context, s crossfit.Sample, o Options) (*Fit, error) {
	if err := o.check(s.Table); err != nil {
		return nil, err
	}
	s.Cache = cmp.Or(s.Cache, &crossfit.Cache{})
	f := &Fit{Options: o, Asked: o.Nuisance}
	selection := crossfit.Selection{Read: o.Variables(), Required: o.Of.Do, Treatments: o.Of.Do, Outcomes: o.Of.Outcome, Logged: o.Logged}
	if !o.Logged || o.Nuisance == Saturated {
		// A gap in a confounder hides what the treatment was chosen by. A logged probability has it all the same.
		selection.Required, selection.Confounders = o.Of.Do.Union(o.Covariates), o.Covariates
	}
	if !f.trySaturated(s, selection) {
		f.weightedRows = newWeightedRows(crossfit.NewRows(s, selection), o)
		learned, err := f.newLearned(ctx)
		if err != nil {
			return nil, err
		}
		f.Nuisance, f.nuisances = Learned, learned
	}
	f.Reader = estimand.NewReader(f.Rows, o.Of)
	for arm := int32(0); o.Logged && int(arm) < f.Arms.Len(); arm++ {
		f.Miscalibration = worse(f.Miscalibration, f.calibration(arm, f.nuisances.gap(arm)))
	}
	f.totals = nil
	return f, ctx.Err()
}

func (o Options) check(t *dataset.Table) error {
	if err := o.Of.Check(t.Names()); err != nil {
		return err
	}
	for _, v := range estimand.Columns(o.Covariates.Union(o.Predictors)) {
		if err := estimand.CheckColumn(t, v); err != nil {
			return err
		}
	}
	if both := o.Covariates.Union(o.Predictors).Intersect(o.Of.Do.Union(o.Of.Outcome)); !both.Empty() {
		return fmt.Errorf("%q cannot be adjusted for, being a treatment or an outcome", both.Names(t.Names()))
	}
	for _, v := range estimand.Columns(o.Of.Do) {
		if o.Logged && !t.Logged(v) {
			return fmt.Errorf("%q has no logged probabilities", t.Name(v))
		}
	}
	return nil
}

// Under returns the same fit with another HiddenOdds.
func (f *Fit) Under(hiddenOdds float64) *Fit {
	other := *f
	other.HiddenOdds = hiddenOdds
	return &other
}

// Estimate returns a value for each target.
func (f *Fit) Estimate(ctx context.Context, targets []estimand.Target, r inference.Resampling) ([]inference.Value, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	values := make([]inference.Value, len(targets))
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
				values[i].Estimate = new(values[i].Range.Clamp(rest.scores(1).Mean() - target.Optimism().Bias))
			}
		}
	}
	return values, nil
}

// Scores returns those of a target. Unless it names levels of the conditions, there is one for each of the fit's rows.
func (f *Fit) Scores(ctx context.Context, t estimand.Target) (*inference.Scores, error) {
	t.Paired = true // keeps the rows apart
	s, err := f.score(ctx, t, f.HiddenOdds > 1)
	if err != nil {
		return nil, err
	}
	return s.scores(f.HiddenOdds), nil
}

// OverlappingScores is [Fit.Scores] among the units for which every arm of the target has rows.
func (f *Fit) OverlappingScores(ctx context.Context, t estimand.Target) (*inference.Scores, error) {
	t.Paired = true
	s, err := f.score(ctx, t, f.HiddenOdds > 1)
	if err == nil {
		s, err = s.overlapping(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.scores(f.HiddenOdds), nil
}
