package pipelines

import (
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// disputeLevel is low, since only strong evidence outweighs a statement of how the data came about.
const disputeLevel = 0.001

// dispute is evidence against the assignment of a variable.
type dispute struct {
	variable pag.Node
	doubt
}

// rejected runs the tests, and returns those that fail at disputeLevel over all of them.
func rejected(test citest.Test, claims []discovery.Separation) []discovery.Separation {
	var failed []discovery.Separation
	for _, t := range claims {
		if t.Result = test.Test(t.A, t.B, t.Given.Nodes()); t.DF > 0 && t.P < disputeLevel/float64(len(claims)) {
			failed = append(failed, t)
		}
	}
	return failed
}

// checkAssignments tests what each assignment implies: given its inputs, the variable is
// independent of all that it is known not to cause, and it is a collider only between its inputs.
func (c *court) checkAssignments() []dispute {
	var claims []discovery.Separation
	var disputes []dispute
	for _, a := range c.known.Statements().Assignments {
		for w := range c.member.All().Minus(a.DependsOn).Without(a.Variable).All() {
			if c.known.NotCause(a.Variable, w) {
				claims = append(claims, discovery.Separation{Pair: pag.Pair{A: a.Variable, B: w}, Given: a.DependsOn})
			}
		}
	}
	for _, t := range rejected(c.test, claims) {
		disputes = append(disputes, dispute{t.A, c.disputed(t)})
	}
	for _, a := range c.known.Statements().Assignments {
		// One such pair may be two effects that nearly cancel.
		if pairs := c.collidingAt(a); len(pairs) > 1 {
			disputes = append(disputes, dispute{a.Variable, c.collides(a, pairs)})
		}
	}
	return disputes
}

// collidingAt returns the pairs, other than two inputs, that are independent until the assigned variable is held fixed.
func (c *court) collidingAt(a knowledge.Assignment) []discovery.Separation {
	if c.learned == nil {
		return nil
	}
	var claims []discovery.Separation
	for _, t := range c.learned.Overruled {
		beside := c.member.Adjacent(t.A, a.Variable) && c.member.Adjacent(t.B, a.Variable)
		if beside && !t.Given.Has(a.Variable) && !pag.SetOf(t.A, t.B).SubsetOf(a.DependsOn) {
			claims = append(claims, discovery.Separation{Pair: t.Pair, Given: t.Given.With(a.Variable)})
		}
	}
	return rejected(c.test, claims)
}

// coarseness is where assignments looked closer than the bins of their inputs.
type coarseness struct {
	// tests pair an assigned variable with an input within whose bins it varies.
	tests []discovery.Separation
	// known has the halves of those bins as further inputs. Its nodes are the columns of the plan's Fine.
	known *knowledge.Knowledge
}

// checkBins tests each assigned variable, given its inputs, against which half of its bin an input is in.
func (c *court) checkBins() (found coarseness, err error) {
	s, first := c.known.Statements(), pag.Node(len(c.names))
	var claims []discovery.Separation
	for _, a := range s.Assignments {
		for i, input := range c.Halved {
			if a.DependsOn.Has(input) {
				claims = append(claims, discovery.Separation{Pair: pag.Pair{A: a.Variable, B: first + pag.Node(i)}, Given: a.DependsOn})
			}
		}
	}
	if len(claims) == 0 {
		return found, nil
	}
	s.Assignments, s.Tiers = slices.Clone(s.Assignments), slices.Clone(s.Tiers)
	for _, t := range rejected(citest.New(c.Fine, c.Statistic, c.Alpha), claims) {
		half, input := t.B, c.Halved[t.B-first]
		a := &s.Assignments[slices.IndexFunc(s.Assignments, func(a knowledge.Assignment) bool { return a.Variable == t.A })]
		a.DependsOn = a.DependsOn.With(half)
		if i := slices.IndexFunc(s.Tiers, func(tier pag.Set) bool { return tier.Has(input) }); i >= 0 {
			s.Tiers[i] = s.Tiers[i].With(half)
		}
		t.B = input
		found.tests = append(found.tests, t)
	}
	found.known, err = knowledge.New(c.Fine.Names(), s)
	return found, err
}

// hearAssignments weighs what speaks against the assignments that the answer uses.
func (c *court) hearAssignments(r *ruling) {
	used := r.query.Do
	if r.answer.Basis == identify.ByGraphAndKnowledge {
		used = r.scope
	}
	for _, d := range c.disputes {
		if used.Has(d.variable) {
			r.concede(d.doubt)
		}
	}
	i := slices.IndexFunc(c.coarse.tests, func(t discovery.Separation) bool { return r.query.Do.Has(t.A) })
	if i < 0 || r.answer.Basis != identify.ByAssignment {
		return
	}
	finer, _ := identify.FromKnowledge(c.coarse.known, r.query)
	if formula.Equal(finer.Formula, r.answer.Formula) {
		return
	}
	alt := c.consider(r, finer.Formula, c.main)
	// If halving the bins moves the answer, halving them again may move it further.
	if r.admit(alt); !alt.agrees {
		r.concede(c.tooCoarse(c.coarse.tests[i]))
	}
}
