// Package estimate turns formulas and counts into effects, bounds and policy values.
//
// An [Estimand] says how to compute P(outcome | do, given): by a formula
// ([PlugIn]), or only as a range ([Bounds], [BoundsThrough]). [Evaluate] computes
// it at every level, with contrasts and intervals. [EvaluatePolicies] weighs it
// by a [Policy], and [BestPolicy] finds one.
//
// Every answer is a [Value]. Probability that flows into a conditioning cell
// without rows is never guessed: it is reported, and it widens the answer.
//
// Graph node i is column i of the table. The same table, estimand and
// [Resampling] give the same result.
package estimate

import (
	"errors"
	"fmt"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/pag"
)

// ErrTooWide means that a formula ties too many variables together to be evaluated.
var ErrTooWide = factor.ErrTooWide

// Estimand is a way to compute P(outcome | do, given), or a range for it, from counts.
type Estimand struct {
	method              method
	query               identify.Query
	formula             formula.Formula
	unaffected, through pag.Set
}

type method uint8

const (
	byBounds method = iota
	byFormula
	byBoundsThrough
)

// PlugIn evaluates f, a formula for q, at the observed frequencies.
func PlugIn(q identify.Query, f formula.Formula) Estimand {
	return Estimand{method: byFormula, query: q, formula: f}
}

// Bounds gives the range for q that holds in every causal diagram in which the
// treatments cause none of unaffected. Only the conditions among those matter.
func Bounds(q identify.Query, unaffected pag.Set) Estimand {
	return Estimand{method: byBounds, query: q, unaffected: unaffected.Intersect(q.Given)}
}

// BoundsThrough tightens [Bounds] with f, a formula for
// P(outcome | do, given ∪ through). If all conditions are unaffected, naming the
// unaffected variables of through as well tightens the range further.
func BoundsThrough(q identify.Query, unaffected, through pag.Set, f formula.Formula) Estimand {
	return Estimand{
		method: byBoundsThrough, query: q, formula: f,
		unaffected: unaffected.Intersect(q.Given.Union(through)), through: through,
	}
}

// Variables returns the columns that e reads. Rows that miss any of them are lost.
func (e Estimand) Variables() pag.Set { return e.asked().Union(formula.Variables(e.formula)) }

// Equal reports whether e and other are the same computation.
func (e Estimand) Equal(other Estimand) bool {
	return e.method == other.method && e.query == other.query && e.unaffected == other.unaffected &&
		e.through == other.through && formula.Equal(e.formula, other.formula)
}

// asked returns the variables that the formula may leave free.
func (e Estimand) asked() pag.Set {
	return e.query.Do.Union(e.query.Given).Union(e.query.Outcome).Union(e.through)
}

func (e Estimand) check(t *dataset.Table) error {
	for n := range e.Variables().All() {
		if int(n) >= t.Width() {
			return fmt.Errorf("the estimand reads column %d, but the table has %d columns", n, t.Width())
		}
	}
	q, free := e.query, formula.Free(e.formula)
	switch {
	case q.Outcome.Empty():
		return errors.New("the query has no outcome")
	case e.asked().Len() != q.Do.Len()+q.Given.Len()+q.Outcome.Len()+e.through.Len():
		return errors.New("a variable has two roles in the query")
	case e.method == byBounds:
		return nil
	case !q.Outcome.SubsetOf(free):
		return fmt.Errorf("the formula does not depend on the outcome %q", q.Outcome.Minus(free).Names(t.Names()))
	case !free.SubsetOf(e.asked()):
		return fmt.Errorf("the formula depends on %q, outside the query", free.Minus(e.asked()).Names(t.Names()))
	}
	return nil
}

// columns lists the columns of the nodes of s, in node order.
func columns(s pag.Set) []dataset.Var {
	vars := make([]dataset.Var, 0, s.Len())
	for n := range s.All() {
		vars = append(vars, dataset.Var(n))
	}
	return vars
}

func nodes(vars ...dataset.Var) pag.Set {
	var s pag.Set
	for _, v := range vars {
		s = s.With(pag.Node(v))
	}
	return s
}
