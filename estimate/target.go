package estimate

import (
	"context"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Target is a weighted sum of expected utilities under interventions, Σ weight · E[u(Y) | do(x), z].
// A probability or a mean has one term. A contrast, and a policy's lift, have two.
type Target struct {
	Terms []Term
	// Given has the levels of the query's conditions, in node order. If it is nil, the target is about everyone.
	Given []dataset.Level
	// Among, if set, keeps only the units that in fact got these levels of the treatments.
	Among []dataset.Level
	// Within, if set, keeps only the units for which one rule of a policy is the first that they meet.
	Within *Subgroup
	// Paired keeps the sampling error in a form that lets [Value.Minus] cancel what two values share.
	Paired bool
}

// Subgroup is the units that follow one rule of a policy.
type Subgroup struct {
	Policy *Policy
	Rule   int
}

// on returns whether each row of f is in the subgroup. A nil subgroup has all rows.
func (s *Subgroup) on(f *dataset.Frame) func(row int32) bool {
	if s == nil {
		return func(int32) bool { return true }
	}
	rules := s.Policy.Match(f)
	return func(row int32) bool { return int(rules[row]) == s.Rule }
}

// Term is the expected utility under one way of setting the treatments:
// to the levels Do, by Policy or, if both are nil, as they were in the data.
type Term struct {
	Weight  float64
	Do      []dataset.Level // in node order
	Policy  *Policy
	Utility *Utility // terms that have the same utility share the pointer
}

// Utility says what a unit's outcome is worth. With neither Event nor Worth, it is the outcome's own number.
type Utility struct {
	Event []dataset.Level // 1 where the outcomes have these levels, in node order, and 0 elsewhere
	Worth []float64       // by level of the one outcome
	Cost  []float64       // by level of the one treatment, to be taken off; or nil
}

// Estimator is a way to compute the targets of one query from data.
type Estimator interface {
	Query() identify.Query
	// Variables returns the columns that it reads.
	Variables() pag.Set
	// Key is the same for two estimators just if they are the same computation.
	Key() string
	// Fit does the work that all targets share.
	Fit(ctx context.Context, s Sample) (Fit, error)
}

// Sample is the data that an estimator is fitted to.
type Sample struct {
	Table *dataset.Table
	// Shared has further columns to tell rows apart by. Values can be paired if their
	// fits have the same union of Shared and Variables.
	Shared  pag.Set
	Seed    uint64 // of the folds
	Workers int    // 0 uses every core; no result depends on it
}

// Fit is an estimator with its data. It is not safe for concurrent use.
type Fit interface {
	// Estimate returns a value for each target.
	Estimate(ctx context.Context, targets []Target, r Resampling) ([]Value, error)
	// Rows returns the numbers of rows used, and lost to missing values.
	Rows() (used, lost int64)
}
