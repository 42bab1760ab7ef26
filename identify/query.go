package identify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// Query asks for P(Outcome | do(Do), Given). The three sets are disjoint, and only Given may be empty.
type Query struct{ Do, Outcome, Given pag.Set }

// Variables returns every variable that the query names.
func (q Query) Variables() pag.Set { return q.Do.Union(q.Outcome).Union(q.Given) }

// observed returns the outcomes and the conditions.
func (q Query) observed() pag.Set { return q.Outcome.Union(q.Given) }

// repeated returns the variables that have more than one role.
func (q Query) repeated() pag.Set {
	return q.Do.Intersect(q.observed()).Union(q.Outcome.Intersect(q.Given))
}

// Check returns an error unless q is a valid query about the named variables.
func (q Query) Check(names []string) error {
	for n := range q.Variables().All() {
		if int(n) >= len(names) {
			return fmt.Errorf("the query names node %d, but the graph has only %d nodes", n, len(names))
		}
	}
	switch {
	case q.Do.Empty():
		return errors.New("the query sets no variable; name at least one under do")
	case q.Outcome.Empty():
		return errors.New("the query has no outcome; name at least one")
	case !q.repeated().Empty():
		return fmt.Errorf("the query has %s under more than one of do, outcome and given; keep one role for each variable", q.repeated().InWords(names))
	}
	return nil
}

// Model is what is taken to be true of the causal diagram.
type Model interface {
	// Identify returns an error only for an invalid query or model: "not identified" is an answer.
	Identify(Query) (Answer, error)
	// Affected returns the variables outside do that it may cause.
	Affected(do pag.Set) pag.Set
}

// Answer is a formula for a query, or the reason why there is none.
type Answer struct {
	// Formula is nil if the effect is not identified. Its free variables lie within the query's.
	Formula formula.Formula
	// Basis says what Formula rests on.
	Basis Basis
	// NoEffect says that Formula is the same at every level of the treatments.
	NoEffect bool
	// Obstruction is nil if the effect is identified.
	Obstruction *Obstruction
	// Steps is the derivation, or the attempt at one.
	Steps []Step
	// Adjustments are sets w, outside the query, for which the effect is [AdjustmentFormula].
	// They are equal in the population, and listed in order of preference. The empty set can be one.
	Adjustments []pag.Set
	// Stages, where no one set adjusts, are those in which the treatments can be adjusted for in turn.
	Stages []Stage
	// Instruments are offered where there is no formula. They follow from a diagram or from knowledge, never from a PAG.
	Instruments []Instrument

	safe  func() (pag.Set, bool)
	valid func(pag.Set) bool
}

// Adjusts reports whether the effect is [AdjustmentFormula] for w.
func (a Answer) Adjusts(w pag.Set) bool {
	return slices.Contains(a.Adjustments, w) || a.valid != nil && a.valid(w)
}

// Safe returns a valid adjustment set of variables that the treatments cannot cause, to which no other
// such variable can be added. It allows for weak edges that a learned graph lacks. It reports false
// if there is none, and is worked out at each call.
func (a Answer) Safe() (pag.Set, bool) {
	if a.safe == nil {
		return pag.Set{}, false
	}
	return a.safe()
}

func identified(q Query, f formula.Formula, basis Basis, steps []Step) Answer {
	return Answer{Formula: f, Basis: basis, NoEffect: !formula.Free(f).Meets(q.Do), Steps: steps}
}

// Basis names what an identified answer rests on.
type Basis string

// The bases of an answer.
const (
	// ByAssignment holds in every diagram in which the treatments were assigned as declared.
	ByAssignment Basis = "assignment"
	// ByNotCause holds in every diagram in which, as declared, the treatments cause no outcome or condition.
	ByNotCause Basis = "not_a_cause"
	// ByStatements holds in every diagram that obeys the declared statements, taken together.
	ByStatements Basis = "statements"
	// ByGraph holds in every diagram of the PAG's class.
	ByGraph Basis = "graph"
	// ByGraphAndKnowledge holds in those diagrams of the class that obey the knowledge.
	ByGraphAndKnowledge Basis = "graph_and_knowledge"
	// ByDiagram holds in the diagram as it was drawn.
	ByDiagram Basis = "diagram"
	// ByParallelTrends holds if, without the treatment, the treated would have moved as the others did.
	ByParallelTrends Basis = "parallel_trends"
)

// RestsOnGraph reports whether a wrong PAG could make the answer wrong.
func (b Basis) RestsOnGraph() bool { return b == ByGraph || b == ByGraphAndKnowledge }

// first returns the lowest node of a set that is not empty.
func first(s pag.Set) pag.Node { return s.Nodes()[0] }

// filter returns the nodes of s that pass the test.
func filter(s pag.Set, keep func(pag.Node) bool) pag.Set {
	var kept []pag.Node
	for n := range s.All() {
		if keep(n) {
			kept = append(kept, n)
		}
	}
	return pag.SetOf(kept...)
}
