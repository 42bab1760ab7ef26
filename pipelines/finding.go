package pipelines

import (
	"cmp"
	"math"
	"slices"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// Only so many of an answer's doubts and rivals are listed. Its intervals allow for all.
const (
	maxReasons = 5
	maxRivals  = 5
)

// finding is a ruling made ready for estimation. Queries and policies share it.
type finding struct {
	result.Verdict
	// estimands has the answer, and then every other that its intervals must hold.
	estimands []estimate.Estimand
	// naive is the plain conditional.
	naive estimate.Estimand
	// blur is set if the graph rules out some effect. It can do so only as sharply as its rows could
	// have shown one, so the answer gets at least this many times the naive one's sampling error.
	blur       float64
	resampling estimate.Resampling
	// rivals has the formula of each of the verdict's Rivals, or nil.
	rivals []formula.Formula
}

// find rules on q. The treatments are taken not to cause the variables in earlier.
func (c *court) find(q identify.Query, earlier pag.Set) *finding {
	r := c.judge(q)
	f := &finding{
		Verdict: result.Verdict{Status: r.status(), Reasons: []result.Reason{}, Stability: r.stability},
		naive:   estimate.PlugIn(q, formula.Prob{Of: q.Outcome, Given: q.Do.Union(q.Given)}), resampling: c.Resampling,
	}
	if r.point != nil {
		f.estimands = append(f.estimands, estimate.PlugIn(q, r.answer.Formula))
	}
	for _, alt := range r.alternatives {
		if alt.plausible && alt.evaluated {
			f.estimands = append(f.estimands, estimate.PlugIn(q, alt.formula))
		}
	}
	if r.open {
		f.estimands = append(f.estimands, c.bounds(q, earlier)...)
	}
	if r.answer.Formula == nil {
		f.Reasons, f.Suggestions = c.obstructed(r)
	} else {
		c.qualify(f, r)
	}
	c.listRivals(f, r)
	return f
}

// qualify adds a formula, with the doubts about it.
func (c *court) qualify(f *finding, r *ruling) {
	q := r.query
	f.Formula, f.Basis = c.notation(r.answer.Formula), string(r.answer.Basis)
	if r.answer.Basis.RestsOnGraph() && !q.Do.SubsetOf(formula.Free(r.answer.Formula)) {
		f.blur = math.Sqrt(float64(c.Table.Complete(columns(q.Variables())...).Total()) / float64(c.complete.Total()))
		// Here the plain conditional estimates the same number, and would show an edge too weak to find.
		if c.member.Separated(q.Do, q.Outcome, q.Given) {
			f.estimands = append(f.estimands, f.naive)
		}
	}
	if r.answer.Basis.RestsOnGraph() && c.learned != nil {
		// Half of the misses that the level allows are left for faults of the graph that no rival shows.
		f.resampling.Level = (1 + f.resampling.Level) / 2
	}
	for _, d := range r.doubts[:min(len(r.doubts), maxReasons)] {
		f.Reasons = append(f.Reasons, d.reason)
		if !slices.ContainsFunc(f.Suggestions, func(s result.Reason) bool { return s.Message == d.remedy.Message }) {
			f.Suggestions = append(f.Suggestions, d.remedy)
		}
	}
	if r.answer.Basis == identify.ByAssignment && r.status() == result.Identified {
		f.Reasons = append(f.Reasons, c.caveats(q)...)
	}
}

// listRivals lists the alternatives that put the answer in doubt, and then the most frequent.
func (c *court) listRivals(f *finding, r *ruling) {
	weight := func(a *alternative) int {
		if a.plausible && !a.agrees {
			return len(c.halves) + 1 + a.halves
		}
		return a.halves
	}
	slices.SortStableFunc(r.alternatives, func(a, b *alternative) int { return cmp.Compare(weight(b), weight(a)) })
	for _, alt := range r.alternatives[:min(len(r.alternatives), maxRivals)] {
		f.rivals = append(f.rivals, alt.formula)
		f.Rivals = append(f.Rivals, result.Rival{
			Formula: c.notation(alt.formula), Plausible: alt.plausible,
			Changes: c.named(c.keyChanges(r, alt.hypothesis)), Share: float64(alt.halves) / float64(max(len(c.halves), 1)),
		})
	}
}

func (c *court) notation(f formula.Formula) *result.Formula {
	if f == nil {
		return nil
	}
	return &result.Formula{Text: formula.Text(f, c.symbols), LaTeX: formula.LaTeX(f, c.symbols)}
}
