package robustness

import (
	"context"
	"strings"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// Dispute is evidence against the assignment of a variable.
type Dispute struct {
	Variable pag.Node
	Doubt
}

// checkAssignments doubts an answer that uses an assignment which the data reject.
func checkAssignments(_ context.Context, a *Assessment) (findings []finding, _ error) {
	used := a.Do
	if a.Answer.Basis == identify.ByGraphAndKnowledge {
		used = a.Scope
	}
	for _, d := range a.Disputes {
		if used.Has(d.Variable) {
			findings = append(findings, certain(d.Doubt)...)
		}
	}
	return findings, nil
}

// testAssignments tests what each assignment implies: given its inputs, the variable is
// independent of all that it is known not to cause, and it is a collider only between its inputs.
func (e *Evidence) testAssignments() []Dispute {
	var claims []discovery.Separation
	var disputes []Dispute
	assignments := e.Knowledge.Statements().Assignments
	for _, a := range assignments {
		for w := range e.member.All().Minus(a.DependsOn).Without(a.Variable).All() {
			if e.Knowledge.NotCause(a.Variable, w) {
				claims = append(claims, discovery.Separation{Pair: pag.Pair{A: a.Variable, B: w}, Given: a.DependsOn})
			}
		}
	}
	for _, t := range e.rejected(claims) {
		disputes = append(disputes, Dispute{t.A, e.disputed(t)})
	}
	for _, a := range assignments {
		// One such pair may be two effects that nearly cancel.
		if pairs := e.collidingAt(a); len(pairs) > 1 {
			disputes = append(disputes, Dispute{a.Variable, e.collides(a, pairs)})
		}
	}
	return disputes
}

// rejected runs the tests, and returns those that fail after Bonferroni's correction.
func (e *Evidence) rejected(claims []discovery.Separation) []discovery.Separation {
	var failed []discovery.Separation
	for _, t := range claims {
		if t.Result = e.Test.Test(t.A, t.B, t.Given.Nodes()); t.DF > 0 && t.P < e.KnowledgeLevel/float64(len(claims)) {
			failed = append(failed, t)
		}
	}
	return failed
}

// collidingAt returns the pairs, other than two inputs, that are independent until the assigned variable is held fixed.
func (e *Evidence) collidingAt(a knowledge.Assignment) []discovery.Separation {
	if e.Learned == nil {
		return nil
	}
	var claims []discovery.Separation
	for _, t := range e.Learned.Overruled {
		beside := e.member.Adjacent(t.A, a.Variable) && e.member.Adjacent(t.B, a.Variable)
		if beside && !t.Given.Has(a.Variable) && !pag.SetOf(t.A, t.B).SubsetOf(a.DependsOn) {
			claims = append(claims, discovery.Separation{Pair: t.Pair, Given: t.Given.With(a.Variable)})
		}
	}
	return e.rejected(claims)
}

func (e *Evidence) disputed(t discovery.Separation) Doubt {
	pair, names := pag.SetOf(t.A, t.B), e.Names()
	return Doubt{
		names.Reason(AssignmentDisputed, pair, "By the declared assignment, %s, which the data reject (%s). The formula follows the assignment.", names.Independence(t), PValue(t.P)),
		names.Reason(AssignmentDisputed, pair, "If %s was also set from %s, or from something related to it, add that to its depends_on.", names[t.A], names[t.B]),
	}
}

func (e *Evidence) collides(a knowledge.Assignment, pairs []discovery.Separation) Doubt {
	var causes pag.Set
	for _, t := range pairs {
		causes = causes.With(t.A, t.B)
	}
	names := e.Names()
	causes, x, t := causes.Minus(a.DependsOn), names[a.Variable], pairs[0]
	return Doubt{
		names.Reason(AssignmentDisputed, causes.With(a.Variable), "%s and %s are independent until %s is held fixed (%s then), as its causes would be. That goes for %d pairs that its assignment does not explain. The formula follows the assignment.",
			names[t.A], names[t.B], x, PValue(t.P), len(pairs)),
		names.Reason(AssignmentDisputed, causes, "If %s was also set from %s, add that to its depends_on.", x, strings.Join(causes.Names(names), ", ")),
	}
}
