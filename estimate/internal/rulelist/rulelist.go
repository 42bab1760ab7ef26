// Package rulelist learns a policy from doubly robust scores (Athey and Wager 2021), as a short
// list of rules with round thresholds.
//
// The scores are far noisier than the differences between actions, so they are first regressed on
// the context, as in Kennedy's (2023) DR-learner. Lists of growing length are fitted to that
// regression by local search, and cross-validation on the scores themselves picks the length.
// A budget is a price on cost, raised until the budget holds.
package rulelist

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/parallel"
)

// Problem is what a policy is learned from.
type Problem struct {
	// Context has the columns that rules may use. Those with numbers get ranges, and the others levels.
	Context []*dataset.FrameColumn
	Rows    []Row
	Folds   int
	// Scores writes an estimate of what each action would earn in Rows[row], net of its cost.
	// It is NaN where the data cannot say, and such a choice counts as a loss of Penalty.
	Scores  func(row int, byAction []float64)
	Penalty float64
	Cost    []float64 // by action
	Budget  *float64  // the greatest mean cost allowed
	// CrossFit asks for [Learned.Without].
	CrossFit bool
	// Workers is the number of goroutines, or 0 for every core. No result depends on it.
	Workers int
}

// Row is some identical observations in one fold.
type Row struct {
	At     int32   // the position in the columns
	Unit   int32   // rows that share it are not independent, and lie in one fold; -1 if there are no units
	Fold   int     // numbered from 0
	Count  float64 // the number of observations
	Weight float64 // their total weight
}

// Rule chooses for the rows that meet all its conditions and no earlier rule.
type Rule struct {
	When []Condition
	// Choose is the probability of each action. Only a budget makes a rule randomise.
	Choose []float64
}

// Condition holds where Var has one of Levels, or a number in Range. It has one of the two.
// A missing value meets no condition.
type Condition struct {
	Var    dataset.Var
	Levels []dataset.Level
	Range  *dataset.Range
}

// Learned has lists of rules. The last rule of each has no conditions.
type Learned struct {
	// Rules is learned from all rows.
	Rules []Rule
	// Without has, by fold, the list learned in the same way from the other folds. Its
	// scores in that fold estimate the value of the method, free of the luck that chose it.
	Without [][]Rule
}

// ErrBudget means that even the cheapest action costs more than the budget.
var ErrBudget = errors.New("the budget is below the cost of the cheapest action")

// Learn learns a policy from all rows, and if asked again without each fold.
func Learn(ctx context.Context, p Problem) (*Learned, error) {
	if p.Budget != nil && *p.Budget < slices.Min(p.Cost) {
		return nil, ErrBudget
	}
	s := newSample(p)
	lists := make([][]Rule, 1)
	if p.CrossFit {
		lists = make([][]Rule, 1+p.Folds)
	}
	err := parallel.For(ctx, p.Workers, len(lists), func(_, i int) error {
		var folds []int
		for fold := range p.Folds {
			if fold != i-1 && len(s.cellsOf(fold)) > 0 {
				folds = append(folds, fold)
			}
		}
		lists[i] = s.rules(s.train(folds).learn(ctx))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Learned{Rules: lists[0], Without: lists[1:]}, nil
}

// learn returns a list whose length is cross-validated among the folds.
func (t *training) learn(ctx context.Context) list {
	if len(t.folds) < 2 {
		return t.newRegression(t.folds).lists(1)[0]
	}
	parts := t.parts()
	fits := t.crossFit(ctx, parts)
	paths := make([][]list, t.Folds)
	for i, fit := range fits {
		path := fit.lists(maxRules)
		for _, fold := range parts[i] {
			paths[fold] = path
		}
	}
	path := t.average(fits).lists(t.chooseLength(paths))
	return path[len(path)-1]
}

// parts groups the folds for cross-validation. Each is a part, unless half of the cells are plenty to learn from.
func (t *training) parts() [][]int {
	size := 1
	if len(t.cellsOf(t.folds...)) > manyCells {
		size = (len(t.folds) + 1) / 2
	}
	return slices.Collect(slices.Chunk(t.folds, size))
}

const (
	manyCells = 40_000
	maxRules  = 8
	// evidence is the number of standard errors by which rules must beat the best single action.
	evidence = 1.65
)

// chooseLength takes, by fold, lists of 1, 2, … rules that did not see it.
func (s *sample) chooseLength(paths [][]list) int {
	single := s.heldOutScores(paths, 0)
	length, most, needed := 1, 0.0, 0.0
	for i := 1; slices.ContainsFunc(paths, func(path []list) bool { return i < len(path) }); i++ {
		if gain, standardError := s.difference(s.heldOutScores(paths, i), single); gain > most {
			length, most, needed = i+1, gain, evidence*standardError
		}
	}
	if most <= needed {
		return 1
	}
	return length
}

// heldOutScores returns what each row earns under its fold's i-th list, or the longest that it has.
func (s *sample) heldOutScores(paths [][]list, i int) []float64 {
	earned, scores := make([]float64, len(s.Rows)), make([]float64, s.actions)
	for row, r := range s.Rows {
		if path := paths[r.Fold]; path != nil {
			l := path[min(i, len(path)-1)]
			s.score(row, scores, s.Penalty)
			earned[row] = dot(l[l.first(s.cellOf[row])].choose, scores)
		}
	}
	return earned
}

// difference returns the weighted sum of a − b over the rows, and a standard error that respects units.
// The error is not centred, which errs on the side of shorter lists.
func (s *sample) difference(a, b []float64) (sum, standardError float64) {
	variance, byUnit := 0.0, make([]float64, s.units)
	for row, r := range s.Rows {
		d := float64(r.Weight * (a[row] - b[row]))
		if sum += d; r.Unit < 0 {
			variance += d * d / r.Count
		} else {
			byUnit[r.Unit] += d
		}
	}
	return sum, math.Sqrt(variance + dot(byUnit, byUnit))
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}
