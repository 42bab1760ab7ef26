package robustness

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/result"
)

// Dispute is evidence against declared knowledge.
type Dispute struct {
	// Variables are those whose assignments are in question or, if none is, the pair that should be independent.
	Variables pag.Set
	Doubt
}

// cancellation is the chance below which paths that cancel no longer explain why an assigned variable looks like a collider.
const cancellation = 0.1

// checkAssignments doubts an answer that uses an assignment which the data reject.
func checkAssignments(_ context.Context, c *Case) (findings []finding, _ error) {
	used := c.Do.Union(assignmentsUsed(c))
	for _, d := range c.Disputes {
		if used.Meets(d.Variables) {
			findings = append(findings, certain(d.Doubt)...)
		}
	}
	for _, assignment := range c.Knowledge.Statements().Assignments {
		if !used.Has(assignment.Variable) {
			continue
		}
		if pairs := collidingAt(c, assignment); len(pairs) > 0 {
			findings = append(findings, certain(collides(c.Names(), assignment, pairs))...)
		}
	}
	return findings, nil
}

// assignmentsUsed returns the variables whose assignments, if they have any, the formula may take as complete.
func assignmentsUsed(c *Case) pag.Set {
	switch c.Answer.Basis {
	case identify.ByAssignment:
		return c.Do
	case identify.ByStatements:
		return c.Variables().Union(formula.Variables(c.Answer.Formula))
	case identify.ByGraphAndKnowledge:
		return c.Scope
	}
	return pag.Set{}
}

// testKnowledge tests the independences that the statements imply, alone or together.
func testKnowledge(e *Evidence) (disputes []Dispute) {
	for _, t := range rejected(e.Test, e.implied, KnowledgeLevel) {
		if inputs, _ := e.Knowledge.Assigned(t.A); e.Knowledge.FullyAssigned(t.A) && inputs == t.Given && e.Knowledge.NotCause(t.A, t.B) {
			disputes = append(disputes, Dispute{pag.SetOf(t.A), disputed(e.Names(), t)})
		} else {
			disputes = append(disputes, disputedTogether(e, t))
		}
	}
	return disputes
}

// Refutes reports whether the data reject what a suggestion would add to the job's knowledge.
func (c *Case) Refutes(s identify.Suggestion) bool {
	claims := slices.DeleteFunc(identify.Implied(s.Knowledge), func(claim identify.Independence) bool { return slices.Contains(c.implied, claim) })
	// It takes less evidence to withhold advice than to dispute a statement.
	return len(rejected(c.Test, claims, FitLevel)) > 0 ||
		slices.ContainsFunc(s.Statement.Assignments, func(a knowledge.Assignment) bool { return len(collidingAt(c, a)) > 0 })
}

// collidingAt returns the pairs, other than two inputs, that are independent until the assigned variable is held fixed.
// That shows a forgotten input even where no tier says what came first. It returns nil if they may be chance.
func collidingAt(c *Case, assignment knowledge.Assignment) []discovery.Separation {
	if assignment.Partial {
		return nil
	}
	x, inputs := assignment.Variable, assignment.DependsOn
	possible := c.Around(pag.SetOf(x)).Without(x).Minus(c.Outcome).Minus(c.Knowledge.Later(x)).Nodes()
	slices.SortFunc(possible, func(a, b pag.Node) int { return c.rank[a] - c.rank[b] })
	var claims []identify.Independence
	for i, b := range possible {
		for _, a := range possible[:i] {
			given := inputs.Without(a, b)
			if !pag.SetOf(a, b).SubsetOf(inputs) && c.Test.Test(a, b, given.Nodes()).Verdict == citest.Independent {
				claims = append(claims, identify.Independence{A: min(a, b), B: max(a, b), Given: given.With(x)})
			}
		}
	}
	// A pair can also look so if two paths cancel. A dependence of z standard errors does so within two by a chance of about 2/z.
	pairs, chance := rejected(c.Test, claims, KnowledgeLevel), 1.0
	for _, t := range pairs {
		chance *= min(1, 2/math.Sqrt(t.Statistic))
	}
	if chance > cancellation {
		return nil
	}
	return pairs
}

// disputedTogether names the fewest statements that imply a rejected independence.
func disputedTogether(e *Evidence, t discovery.Separation) Dispute {
	grounds, names, pair := identify.Grounds(e.Knowledge, claimOf(t)).Statements(), e.Names(), pag.SetOf(t.A, t.B)
	var about pag.Set
	for _, a := range grounds.Assignments {
		about = about.With(a.Variable)
	}
	return Dispute{cmp.Or(about, pair), Doubt{
		names.Reason(AssignmentDisputed, about.Union(pair), "The job says that %s. Together these imply that %s, which the data reject (%s).",
			strings.Join(grounds.Describe(names), "; that "), names.Independence(t), result.PValue(t.P)),
		names.Reason(AssignmentDisputed, about.Union(pair), "At least one of those statements is false. Keep only what you know: a treatment that people chose for themselves has no assignment."),
	}}
}

func disputed(names Names, t discovery.Separation) Doubt {
	pair := pag.SetOf(t.A, t.B)
	return Doubt{
		names.Reason(AssignmentDisputed, pair, "By the declared assignment, %s, which the data reject (%s). The formula follows the assignment.", names.Independence(t), result.PValue(t.P)),
		names.Reason(AssignmentDisputed, pair, "If %s was also set from %s, or from something related to it, add that to its depends_on.", names[t.A], names[t.B]),
	}
}

func collides(names Names, a knowledge.Assignment, pairs []discovery.Separation) Doubt {
	var causes pag.Set
	for _, t := range pairs {
		causes = causes.With(t.A, t.B)
	}
	causes, x, t := causes.Minus(a.DependsOn), names[a.Variable], pairs[0]
	return Doubt{
		names.Reason(AssignmentDisputed, causes.With(a.Variable), "%s and %s are independent until %s is held fixed (%s then), as its causes would be. Its assignment does not explain that. The formula follows the assignment.",
			names[t.A], names[t.B], x, result.PValue(t.P)),
		names.Reason(AssignmentDisputed, causes, "If %s was also set from %s, add that to its depends_on.", x, strings.Join(causes.Names(names), ", ")),
	}
}
