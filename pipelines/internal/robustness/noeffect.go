package robustness

import (
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// checkNoEffect asks for positive evidence where the graph rules out the effect of a treatment. Without an association, the intervals
// need only hold the plain conditional too. Otherwise the graph explains an association away, and the marks that do so must be backed.
func checkNoEffect(_ context.Context, c *Case) (findings []finding, _ error) {
	hold := func(answer identify.Answer) { findings = append(findings, alsoHold(c.EstimatorFor(c.Query, answer))) }
	// The answer may estimate the edge that the graph lacks, but has no grounds to rule out the graph's own zero.
	hold(identify.Answer{Formula: c.zero, Basis: c.Answer.Basis})
	switch names := c.Names(); {
	case !separated(c):
		about, x, y := c.idle.Union(c.Outcome), c.idle.InWords(names), c.Outcome.InWords(names)
		return certain(Doubt{
			names.Reason(unprovenZero, about, "The graph has no edge between %s and %s, but the data hint at one, or are too few to rule one out.", x, y),
			names.Reason(unprovenZero, about, "More rows would show whether %s and %s are linked.", x, y),
		}), nil
	case !associated(c):
		hold(identify.Answer{Formula: identify.AdjustmentFormula(c.Query, pag.Set{}), Adjustments: []pag.Set{{}}})
	case weakCollider(c), mayReach(c):
		about, x, y := c.idle.Union(c.Outcome), c.idle.InWords(names), c.Outcome.InWords(names)
		return certain(Doubt{
			names.Reason(unprovenZero, about, "%s and %s are associated, alone or given another column. The graph puts that down to other causes, but only because some tests found no dependence, which weak links that nearly cancel would also explain.", x, y),
			names.Reason(unprovenZero, about, "Declare which of %s and %s came first, or how %[1]s was assigned.", x, y),
		}), nil
	}
	return findings, nil
}

// mayReach reports whether the idle treatments may cause an outcome or a condition, by a way that no proven triples account for.
func mayReach(c *Case) bool {
	reached := c.proven().mayCause(c.idle).Intersect(c.Scope)
	_, weak := c.proven().ambiguousAt(reached.Union(c.idle))
	return reached.Meets(c.Outcome.Union(c.Given)) && (weak || !reached.SubsetOf(c.Main.Model.Affected(c.idle)))
}

// weakCollider reports whether the graph makes a collider of a common neighbour of an idle treatment and an outcome
// without proof. It may as well be a common cause, whose bias cancels their effect.
func weakCollider(c *Case) bool {
	for t := range c.proven().ambiguous {
		if ends := pag.SetOf(t.A, t.C); ends.Meets(c.idle) && ends.Meets(c.Outcome) && c.PAG.IsCollider(t.A, t.B, t.C) {
			return true
		}
	}
	return false
}

// separated reports whether the data back each missing edge between an idle treatment and an outcome. They must show no
// dependence, and rule out all but a negligible one, as in a test of equivalence. The search asks neither.
func separated(c *Case) bool {
	// negligible is half of the correlation that Cohen (1988) calls small.
	const negligible = 0.05
	for x := range c.idle.All() {
		for y := range c.Outcome.All() {
			if c.PAG.Adjacent(x, y) {
				continue
			}
			t, rows := separation(c.Evidence, x, y), float64(c.Table.Total()-max(c.Table.MissingRows(dataset.Var(x)), c.Table.MissingRows(dataset.Var(y))))
			if t.DF > 0 && t.P < suspicion || math.Sqrt(t.Statistic)+math.Abs(portable.NormalQuantile(suspicion/2)) > negligible*math.Sqrt(rows) {
				return false
			}
		}
	}
	return true
}

// associated reports whether some idle treatment and outcome are adjacent, or dependent: alone, given the conditions, or given one of
// their common neighbours too. That neighbour may be a collider, or lie on a path that cancels a real effect.
func associated(c *Case) bool {
	for x := range c.idle.All() {
		for y := range c.Outcome.All() {
			if c.PAG.Adjacent(x, y) {
				return true
			}
			sets := slices.Compact([]pag.Set{c.Given, {}})
			for n := range c.Around(pag.SetOf(x)).Intersect(c.Around(pag.SetOf(y))).Minus(c.Variables()).All() {
				sets = append(sets, c.Given.With(n))
			}
			for _, given := range sets {
				if t := c.Test.Test(x, y, given.Nodes()); t.DF > 0 && t.P < suspicion/float64(len(sets)) {
					return true
				}
			}
		}
	}
	return false
}
