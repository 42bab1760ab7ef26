package robustness

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// Dispute is evidence against declared knowledge.
type Dispute struct {
	// Variables are those whose assignments are in question or, if none is, the pair that should be independent.
	Variables pag.Set
	Doubt
}

// checkAssignments doubts an answer that uses an assignment which the data reject.
func checkAssignments(ctx context.Context, a *Case) (findings []finding, _ error) {
	used := a.Do
	if a.Answer.Basis == identify.ByGraphAndKnowledge {
		used = a.Scope
	}
	for _, d := range a.Disputes {
		if used.Meets(d.Variables) {
			findings = append(findings, certain(d.Doubt)...)
		}
	}
	for _, assignment := range a.Knowledge.Statements().Assignments {
		if !used.Has(assignment.Variable) {
			continue
		}
		pairs, err := a.collidingAt(ctx, assignment)
		if err != nil {
			return nil, err
		}
		if len(pairs) > 0 {
			findings = append(findings, certain(a.collides(assignment, pairs))...)
		}
	}
	return findings, nil
}

// testKnowledge tests the independences that the statements imply, alone or together.
func (e *Evidence) testKnowledge(ctx context.Context) (disputes []Dispute, err error) {
	e.implied = identify.Implied(e.Knowledge)
	failed, err := e.rejectedTogether(ctx, e.implied)
	if err != nil {
		return nil, err
	}
	for _, t := range failed {
		if inputs, _ := e.Knowledge.Assigned(t.A); e.Knowledge.FullyAssigned(t.A) && inputs == t.Given && e.Knowledge.NotCause(t.A, t.B) {
			disputes = append(disputes, Dispute{pag.SetOf(t.A), e.disputed(t)})
		} else {
			disputes = append(disputes, e.disputedTogether(t))
		}
	}
	return disputes, nil
}

// rejectedTogether returns the tests of claims that fail after Bonferroni's correction.
func (e *Evidence) rejectedTogether(ctx context.Context, claims []identify.Independence) ([]discovery.Separation, error) {
	return e.rejected(ctx, claims, KnowledgeLevel/float64(len(claims)))
}

// Refutes reports whether the data reject what a suggestion would add to the job's knowledge.
func (a *Case) Refutes(ctx context.Context, s identify.Suggestion) (bool, error) {
	claims := slices.DeleteFunc(identify.Implied(s.Knowledge), func(c identify.Independence) bool { return slices.Contains(a.implied, c) })
	// It takes less evidence to withhold advice than to dispute a statement.
	failed, err := a.rejected(ctx, claims, FitLevel/float64(len(claims)))
	for _, assignment := range s.Statement.Assignments {
		if len(failed) == 0 && err == nil {
			failed, err = a.collidingAt(ctx, assignment)
		}
	}
	return len(failed) > 0, err
}

// collidingAt returns the pairs, other than two inputs, that are independent until the assigned variable is held fixed.
// That shows a forgotten input even where no tier says what came first. It returns nil if they may be chance.
func (a *Case) collidingAt(ctx context.Context, assignment knowledge.Assignment) ([]discovery.Separation, error) {
	if a.Learned == nil || assignment.Partial {
		return nil, nil
	}
	x := assignment.Variable
	possible := pag.SetOf(a.member.Neighbours(x)...).Minus(a.Outcome).Minus(a.Knowledge.Later(x))
	var claims []identify.Independence
	for _, t := range a.Learned.Overruled {
		if pair := pag.SetOf(t.A, t.B); pair.SubsetOf(possible) && !pair.SubsetOf(assignment.DependsOn) && !t.Given.Has(x) {
			claims = append(claims, identify.Independence{A: t.A, B: t.B, Given: t.Given.With(x)})
		}
	}
	pairs, err := a.rejectedTogether(ctx, claims)
	// A pair can also look so if two paths cancel. A dependence of z standard errors does so within two by a chance of about 2/z.
	chance := 1.0
	for _, t := range pairs {
		chance *= min(1, 2/math.Sqrt(t.Statistic))
	}
	if chance > cancellation {
		return nil, err
	}
	return pairs, err
}

// disputedTogether names the fewest statements that imply a rejected independence.
func (e *Evidence) disputedTogether(t discovery.Separation) Dispute {
	grounds, names, pair := identify.Grounds(e.Knowledge, claimOf(t)).Statements(), e.Names(), pag.SetOf(t.A, t.B)
	var about pag.Set
	for _, a := range grounds.Assignments {
		about = about.With(a.Variable)
	}
	return Dispute{cmp.Or(about, pair), Doubt{
		names.Reason(AssignmentDisputed, about.Union(pair), "The job says that %s. Together these imply that %s, which the data reject (%s).",
			strings.Join(grounds.Describe(names), "; that "), names.Independence(t), PValue(t.P)),
		names.Reason(AssignmentDisputed, about.Union(pair), "At least one of those statements is false. Keep only what you know: a treatment that people chose for themselves has no assignment."),
	}}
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
		names.Reason(AssignmentDisputed, causes.With(a.Variable), "%s and %s are independent until %s is held fixed (%s then), as its causes would be. Its assignment does not explain that. The formula follows the assignment.",
			names[t.A], names[t.B], x, PValue(t.P)),
		names.Reason(AssignmentDisputed, causes, "If %s was also set from %s, add that to its depends_on.", x, strings.Join(causes.Names(names), ", ")),
	}
}
