package estimate

import (
	"context"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/adjustment"
	"github.com/dopag/dopag/estimate/internal/cellwise"
	"github.com/dopag/dopag/estimate/internal/covariance"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
	"github.com/dopag/dopag/estimate/internal/instrument"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// What is to be estimated.
type (
	// Target is a weighted sum of expected utilities under interventions, Σ weight · E[u(Y) | do(x), z].
	Target = estimand.Target
	// Term is one summand of a [Target].
	Term = estimand.Term
	// Intervention is what is done to each unit's treatments: nothing, some levels, or a [Policy].
	Intervention = estimand.Intervention
	// Utility says what a unit's outcome is worth.
	Utility = estimand.Utility
	// Policy chooses an action by the first [Rule] that a unit meets.
	Policy = estimand.Policy
	// Rule chooses for the units that meet all its conditions.
	Rule = estimand.Rule
	// Condition holds where a variable has one of some levels, or a number in a range.
	Condition = estimand.Condition
	// Subgroup is the units that follow one rule of a policy.
	Subgroup = estimand.Subgroup
	// Matcher finds the first of some rules that a row meets.
	Matcher = estimand.Matcher
)

// From what, and with which result.
type (
	// Sample is the data that an estimator is fitted to.
	Sample = crossfit.Sample
	// Resampling says how to measure sampling error: by so many Resamples, at a Level, from a Seed.
	Resampling = inference.Resampling
	// Scores has a number for each row, whose mean is a target's value.
	Scores = inference.Scores
	// Value is the estimate of one target. Its Estimate, if it has one, lies in its Range, and that in its Interval.
	Value = inference.Value
	// Interval is the closed range from Low to High.
	Interval = inference.Interval
)

// What only some estimators have.
type (
	// AdjustmentFit is an [Adjustment] with its data and its propensities.
	AdjustmentFit = adjustment.Fit
	// Gap describes the units for which no row shows what a treatment does.
	Gap = adjustment.Gap
	// Sensitivity is a target's value as a function of the strength of hidden confounding.
	Sensitivity = inference.Sensitivity
	// InstrumentalFit is an [Instrumental] with its data.
	InstrumentalFit = instrument.Fit
	// Compliers are the units whose treatment an instrument changes.
	Compliers = instrument.Compliers
)

// An [Adjustment] picks its Nuisance by how well the cells are filled, unless it is given one of these.
const (
	Saturated = adjustment.Saturated // the frequencies and means of each stratum, which gives the plug-in
	Learned   = adjustment.Learned   // cross-fitted learners, which gives double machine learning
)

// UnsupportedShare is the most of the units that may lack overlap in an answer that stands.
const UnsupportedShare = adjustment.Material

// MaxRows is the most combinations of levels at which an estimator is evaluated.
const MaxRows = estimand.MaxRows

// The limits that a question can meet.
var (
	ErrTooManyRows  = estimand.ErrTooManyRows    // it has more than MaxRows combinations of levels
	ErrTooWide      = cellwise.ErrTooWide        // its formula ties too many variables together
	ErrTooManyTypes = instrument.ErrTooManyTypes // its instrument and treatments have too many levels
	ErrNoCompliers  = instrument.ErrNoCompliers  // its treatment has not two levels, or its instrument has one
)

// Columns lists the columns of the nodes of s, in node order.
func Columns(s pag.Set) []dataset.Var { return estimand.Columns(s) }

// Combinations returns the product of the numbers of levels.
func Combinations(t *dataset.Table, s pag.Set) float64 { return estimand.Combinations(t, s) }

// AnswerRows is [Combinations] with a measurement as one row, its mean.
func AnswerRows(t *dataset.Table, s pag.Set) float64 { return estimand.AnswerRows(t, s) }

// EffectTargets returns the targets of [Effects]: one of a single term for each row, and then one of two for each contrast.
// With among, they are about the units that got those levels of the treatments.
func EffectTargets(t *dataset.Table, q identify.Query, among []dataset.Level) ([]Target, error) {
	return estimand.EffectTargets(t, q, among)
}

// OccurringEffectTargets is [EffectTargets] at only those combinations of the conditions that some row has.
func OccurringEffectTargets(t *dataset.Table, q identify.Query) ([]Target, error) {
	return estimand.OccurringEffectTargets(t, q)
}

// NewMatcher indexes rules.
func NewMatcher(rules []Rule) *Matcher { return estimand.NewMatcher(rules) }

// Ratio returns a / b, given their difference too. It reports false unless a is at least 0 and b is clearly above 0.
func Ratio(a, b, difference Value) (Value, bool) { return inference.Ratio(a, b, difference) }

// NewResidualTest prepares to test whether a is independent of each of others given some more, by the
// covariance of their cross-fitted residuals. Unlike a test on counts, it allows for numbers, weights and units.
func NewResidualTest(ctx context.Context, s Sample, a pag.Node, others, given pag.Set) (*covariance.Test, error) {
	return covariance.NewTest(ctx, s, a, others, given)
}
