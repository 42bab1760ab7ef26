// Package estimand says what is to be estimated: targets, and the interventions and utilities that they are made of.
package estimand

import (
	"errors"
	"fmt"
	"math"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/inference"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Target is a weighted sum of expected utilities under interventions, Σ weight · E[u(Y) | do(x), z].
// A probability or a mean has one term. A contrast, and a policy's lift, have two.
type Target struct {
	Terms []Term
	// Given has the levels of the query's conditions, in node order. If it is nil, the target is about everyone.
	Given []dataset.Level
	// At, if set, has the number of a numeric condition, whose level in Given then says nothing.
	At *Point
	// Among, if set, keeps only the units that in fact got these levels of the treatments.
	Among []dataset.Level
	// Within, if set, keeps only the units for which one rule of a policy is the first that they meet.
	Within *Subgroup
	// Paired keeps the sampling error in a form that lets Value.Minus cancel what two values share.
	Paired bool
}

// Optimism returns what the target gains from the luck that chose its learned policies.
func (t Target) Optimism() (sum inference.Optimism) {
	for _, term := range t.Terms {
		p := term.Policy
		if p == nil || p.Optimism.Among == 0 {
			continue
		}
		bias := p.Optimism.Bias
		if t.Within != nil && t.Within.Policy == p {
			bias = p.Rules[t.Within.Rule].Optimism
		}
		if sum.Bias += float64(term.Weight * bias); sum.Among == 0 {
			sum.Among = int(math.Copysign(float64(p.Optimism.Among), term.Weight))
		}
	}
	return sum
}

// Mirrored reports whether the target is about the first of two levels of the outcome, and so says nothing that the second does not.
func (t Target) Mirrored(table *dataset.Table, outcome pag.Set) bool {
	event := t.Terms[0].Utility.Event
	return len(event) == 1 && event[0] == 0 && Combinations(table, outcome) == 2
}

// Subgroup is the units that follow one rule of a policy.
type Subgroup struct {
	Policy *Policy
	Rule   int
}

// On returns whether each row of f is in the subgroup. A nil subgroup has all rows.
func (s *Subgroup) On(f *dataset.Frame) func(row int32) bool {
	if s == nil {
		return func(int32) bool { return true }
	}
	rules := s.Policy.Match(f)
	return func(row int32) bool { return int(rules[row]) == s.Rule }
}

// Term is the expected utility under an intervention.
type Term struct {
	Weight float64
	Intervention
	Utility *Utility // terms that have the same utility share the pointer
}

// Utility says what a unit's outcome is worth. With neither Event nor Worth, it is the outcome's own number.
type Utility struct {
	Event []dataset.Level // 1 where the outcomes have these levels, in node order, and 0 elsewhere
	Worth []float64       // by level of the one outcome
	Cost  []float64       // by level of the one treatment, to be taken off; or nil
	Paid  Paid            // to be taken off too
	// Of says whose number it is, if the query has several outcomes or it is a shared column's.
	Of *dataset.Var
}

// CheckQuery refuses a query that is malformed, or an estimator of it that reads columns which t lacks.
func CheckQuery(t *dataset.Table, q identify.Query, read pag.Set) error {
	for n := range read.All() {
		if int(n) >= t.Width() {
			return fmt.Errorf("the estimator reads column %d, but the table has %d columns", n, t.Width())
		}
	}
	switch {
	case q.Outcome.Empty():
		return errors.New("the query has no outcome")
	case q.Variables().Len() != q.Do.Len()+q.Given.Len()+q.Outcome.Len():
		return errors.New("a variable has two roles in the query")
	}
	return nil
}
