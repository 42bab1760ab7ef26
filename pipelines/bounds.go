package pipelines

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// maxThroughCells keeps bounds through other variables quick, and their cells populated.
const maxThroughCells = 2048

// bounds returns the narrowest range for q that the backed part of the graph allows, and then
// the same under each rival. The treatments are taken not to cause the variables in earlier.
func (c *court) bounds(q identify.Query, earlier pag.Set) []estimate.Estimand {
	unaffected := c.unaffected(q).Union(earlier)
	best := []estimate.Estimand{estimate.Bounds(q, unaffected)}
	narrowest, err := c.width(best[0])
	if err != nil || c.main.class == nil {
		return best
	}
	for _, through := range c.screens(q) {
		r := c.judge(identify.Query{Do: q.Do, Outcome: q.Outcome, Given: q.Given.Union(through)})
		if r.status() != result.Identified {
			continue
		}
		e := estimate.BoundsThrough(q, unaffected, through, r.answer.Formula)
		width, err := c.width(e)
		if err != nil || width > narrowest-1e-9 {
			continue
		}
		best, narrowest = []estimate.Estimand{e}, width
		for _, alt := range r.alternatives {
			if alt.plausible && alt.evaluated {
				best = append(best, estimate.BoundsThrough(q, unaffected, through, alt.formula))
			}
		}
	}
	return best
}

// width returns the total width of an estimand's ranges.
func (c *court) width(e estimate.Estimand) (float64, error) {
	effects, err := c.point(e)
	if err != nil {
		return 0, err
	}
	total := 0.0
	for _, row := range effects.Rows {
		total += row.Range.Width()
	}
	return total, nil
}

// screens returns sets of variables given which q may have a formula: those through
// which the treatments' effect must leave them, and those through which it must reach the outcomes.
func (c *court) screens(q identify.Query) []pag.Set {
	g := c.main.class.Graph()
	causes := g.Within(g.All()).PossibleAncestors(q.Outcome)
	between := g.Within(causes.Union(q.Do)).PossibleDescendants(q.Do)
	first, last := c.around(q.Do).Intersect(causes), c.around(q.Outcome).Intersect(causes)
	var screens []pag.Set
	for _, s := range []pag.Set{first.Intersect(between), last.Intersect(between), first, last} {
		s = s.Minus(q.Variables())
		if !s.Empty() && !slices.Contains(screens, s) && c.isSmallAndFull(s, q) {
			screens = append(screens, s)
		}
	}
	return screens
}

// isSmallAndFull reports whether q can be tabulated by the further variables, at no cost in rows.
func (c *court) isSmallAndFull(further pag.Set, q identify.Query) bool {
	cells := 1.0
	for _, v := range columns(further.Union(q.Variables())) {
		cells *= float64(len(c.Table.Labels(v)))
	}
	return cells <= maxThroughCells && !slices.ContainsFunc(columns(further), func(v dataset.Var) bool { return c.Table.MissingRows(v) > 0 })
}

// unaffected returns the variables that the treatments cause in no graph that the data leave standing.
func (c *court) unaffected(q identify.Query) pag.Set {
	all := c.main.pag.All()
	known := all
	for n := range all.All() {
		if !q.Do.SubsetOf(c.known.NotCauses(n)) {
			known = known.Without(n)
		}
	}
	scope := c.scope(q)
	gaps := c.gapsNear(scope, q.Variables())
	if len(c.unfinished(scope)) > 0 || len(c.strained(scope)) > 0 || len(gaps) > maxGaps || q.Do.Meets(c.Copies) {
		return known
	}
	standing := append(c.plausible(scope), c.main)
	for _, g := range gaps {
		standing = append(standing, g.restored()...)
	}
	if len(gaps) > 1 {
		standing = append(standing, c.restore(gaps...)...)
	}
	backed := scope.Minus(q.Do)
	for _, h := range standing {
		if h.class == nil {
			return known
		}
		backed = backed.Minus(h.class.Affected(q.Do))
	}
	return known.Union(backed)
}
