// Package sequential estimates what treatments in stages do, where an earlier one moves the covariates of a later one.
//
// It is the sequentially doubly robust estimator (Luedtke et al. 2017; Díaz, Williams, Hoffman and Schenck 2023). Each stage
// is an adjustment for all that came before it. Going backwards, the scores of one stage are the outcome of the stage before.
package sequential

import (
	"context"
	"errors"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/adjustment"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Options say what to adjust for at each stage, and how.
type Options struct {
	Of       identify.Query
	Stages   []identify.Stage // at least two
	Nuisance adjustment.Nuisance
	// Logged takes the treatments' logged probabilities as their propensities.
	Logged bool
	// Costs has, for each stage after the first, what each level of its one treatment costs, or nil. The first's are the utility's.
	Costs [][]float64
	// Bounds assumes nothing: only the rows that did as the intervention would have count as known (Manski 1990).
	Bounds bool
}

// Variables returns the query's variables and the covariates.
func (o Options) Variables() pag.Set {
	all := o.Of.Variables()
	for _, stage := range o.Stages {
		all = all.Union(stage.Covariates)
	}
	return all
}

// Fit is the adjustments of all stages, on one frame. It is not safe for concurrent use.
type Fit struct {
	Options
	stages []*adjustment.Fit
	frame  *dataset.Frame
	lost   int64 // for lack of some treatment

	courses map[string]*course
}

// New fits the propensities of each stage.
func New(ctx context.Context, s crossfit.Sample, o Options) (*Fit, error) {
	if err := estimand.CheckQuery(s.Table, o.Of, o.Variables()); err != nil {
		return nil, err
	}
	if len(o.Stages) < 2 {
		return nil, errors.New("a sequence needs two stages")
	}
	f, whole := &Fit{Options: o, courses: map[string]*course{}}, s.Table
	s.Table, s.Shared = whole.Complete(estimand.Columns(o.Of.Do)...), s.Shared.Union(o.Variables())
	f.lost = whole.Total() - s.Table.Total()
	var past pag.Set
	for k, stage := range o.Stages {
		own := adjustment.Options{Of: identify.Query{Do: stage.Treatments, Outcome: o.Of.Outcome}, Nuisance: o.Nuisance, Logged: o.Logged}
		if own.Covariates = past.Union(stage.Covariates); k == 0 {
			own.Of.Given = o.Of.Given
		}
		if k+1 < len(o.Stages) {
			own.Of.Outcome = o.Stages[k+1].Treatments // stands in for the next stage's scores, which no row lacks
		}
		if k > 0 && own.Nuisance == adjustment.Auto && slices.ContainsFunc(estimand.Columns(own.Covariates), func(v dataset.Var) bool { return s.Table.MissingRows(v) > 0 }) {
			own.Nuisance = adjustment.Learned // strata would leave those rows without a score
		}
		fit, err := adjustment.New(ctx, s, own)
		if err != nil {
			return nil, err
		}
		f.stages, f.frame, past = append(f.stages, fit), fit.Frame, own.Covariates.Union(stage.Treatments).Union(o.Of.Given)
	}
	return f, nil
}

// Used returns the numbers of rows used, and lost to missing values.
func (f *Fit) Used() (used, lost int64) {
	used, lost = f.stages[len(f.stages)-1].Used()
	return used, lost + f.lost
}

// Adjustments returns that of each stage.
func (f *Fit) Adjustments() []*adjustment.Fit { return f.stages }

// Learned reports whether some stage is more than the plug-in.
func (f *Fit) Learned() bool {
	return f.Logged || slices.ContainsFunc(f.stages, func(stage *adjustment.Fit) bool { return stage.Nuisance == adjustment.Learned })
}

// Estimate returns a value for each target.
func (f *Fit) Estimate(ctx context.Context, targets []estimand.Target, r inference.Resampling) ([]inference.Value, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	values := make([]inference.Value, len(targets))
	for i, t := range targets {
		s, err := f.Scores(ctx, t)
		if err != nil {
			return nil, err
		}
		if values[i] = s.Value(r); t.Paired && f.lost == 0 { // other fits keep the rows that this one lost
			values[i] = s.PairedValue(r)
		}
	}
	return values, nil
}

// Scores returns those of a target.
func (f *Fit) Scores(ctx context.Context, t estimand.Target) (sum *inference.Scores, _ error) {
	if t.Among != nil {
		return nil, errors.New("treatments in stages have no effect among the treated")
	}
	if t.Within != nil {
		t.Within = &estimand.Subgroup{Policy: t.Within.Policy.Stage(0), Rule: t.Within.Rule}
	}
	for _, term := range t.Terms {
		c, err := f.courseOf(ctx, term)
		if err != nil {
			return nil, err
		}
		s, err := c.scores(ctx, t)
		if err != nil {
			return nil, err
		}
		if sum == nil {
			none := *s
			none.Low, none.High, none.Possible, none.Leverage = make([]float64, s.Len()), nil, inference.Interval{}, 0
			sum = &none
		}
		sum = sum.Plus(term.Weight, s)
	}
	return sum, nil
}
