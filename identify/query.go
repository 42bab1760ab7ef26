package identify

import (
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// Query asks for P(Outcome | do(Do), Given). The three sets are disjoint, and only Given may be empty.
type Query struct{ Do, Outcome, Given pag.Set }

// Variables returns every variable that the query names.
func (q Query) Variables() pag.Set { return q.Do.Union(q.Outcome).Union(q.Given) }

// Answer is a formula for a query, or the reason why there is none.
type Answer struct {
	// Formula is nil if the effect is not identified. Its free variables lie within the query's.
	Formula formula.Formula
	// Basis says what Formula rests on.
	Basis Basis
	// Obstruction is nil if the effect is identified.
	Obstruction *Obstruction
	// Steps is the derivation, or the attempt at one.
	Steps []Step
}

// Basis names what an identified answer rests on.
type Basis string

// Obstruction says why an effect is not identified.
type Obstruction struct {
	Code    Code
	Nodes   pag.Set // the variables at fault
	Message string
}

// Code is the stable name of a kind of obstruction.
type Code string

// Step is one step of a derivation.
type Step struct{}
