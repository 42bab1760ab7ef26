package pipelines

import (
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// tolerance is the largest difference in a probability by which two answers still agree.
const tolerance = 0.02

// maxGaps is the most missing edges that are put back for one answer. More than that is doubt enough.
const maxGaps = 20

// ruling is what the court finds about one question.
type ruling struct {
	query  identify.Query
	scope  pag.Set
	answer identify.Answer
	// point is the answer at the observed frequencies, or nil if there is none.
	point *estimate.Effects
	// alternatives are the other answers that came up, one for each formula.
	alternatives []*alternative
	doubts       []doubt
	// open says that some graph that cannot be ruled out gives no formula.
	open bool
	// stability is the share of the half-samples that give the same formula, if they were asked.
	stability *float64
}

// alternative is a formula, or the lack of one, with the first graph that gave it.
type alternative struct {
	formula    formula.Formula
	hypothesis *hypothesis
	agrees     bool // with the answer, within the tolerance
	evaluated  bool
	plausible  bool // the intervals must allow for it
	halves     int
}

// doubt is a reason not to rely on an answer, with what would remove it.
type doubt struct{ reason, remedy result.Reason }

func (r *ruling) status() result.Status {
	switch {
	case r.answer.Formula == nil:
		return result.NotIdentified
	case len(r.doubts) > 0:
		return result.Uncertain
	}
	return result.Identified
}

// judge identifies q, and asks whether the answer survives every graph that the data leave standing.
func (c *court) judge(q identify.Query) *ruling {
	r := &ruling{query: q, scope: c.scope(q), answer: c.main.identify(q)}
	if r.answer.Formula == nil {
		r.open = true
		c.poll(r)
		return r
	}
	var err error
	if r.point, err = c.point(estimate.PlugIn(q, r.answer.Formula)); err != nil {
		r.concede(tooWide(err))
		return r
	}
	c.hearAssignments(r)
	if !r.answer.Basis.RestsOnGraph() {
		return r
	}
	if copies := q.Do.Intersect(c.Copies); !copies.Empty() {
		r.concede(c.copied(copies))
	}
	if cut := c.unfinished(r.scope); len(cut) > 0 {
		r.concede(c.cutShort(cut))
	}
	if overruled := c.strained(r.scope); len(overruled) > 0 {
		r.concede(c.unfaithful(overruled))
	}
	c.hearGaps(r)
	for _, h := range c.plausible(r.scope) {
		if alt := c.hear(r, h); alt != nil && r.admit(alt) && !alt.agrees {
			r.doubts = append(r.doubts, c.rivalled(r, alt))
		}
	}
	dissent := c.poll(r)
	unstable := 2*dissent > len(c.halves)
	if unstable {
		r.doubts = append(r.doubts, c.unstable(r, dissent))
	}
	for _, alt := range r.alternatives {
		// A formula that comes up often, and moves the answer little, is cheap to allow for.
		if unstable || alt.agrees && 5*alt.halves >= len(c.halves) {
			r.admit(alt)
		}
	}
	return r
}

// concede adds a doubt that no formula can answer.
func (r *ruling) concede(d doubt) { r.doubts, r.open = append(r.doubts, d), true }

// hearGaps puts back each missing edge near the question that the data reject or cannot test.
func (c *court) hearGaps(r *ruling) {
	gaps := c.gapsNear(r.scope, r.query.Variables().Union(formula.Variables(r.answer.Formula)))
	if len(gaps) > maxGaps {
		r.concede(c.unbacked(gaps[0].Separation, len(gaps)-1))
		return
	}
	doubts := len(r.doubts)
	for _, g := range gaps {
		if !c.survives(r, g.restored()) {
			r.doubts = append(r.doubts, c.unbacked(g.Separation, 0))
		}
	}
	// An answer can do without any one of several missing edges, and not without all.
	if len(gaps) > 1 && !c.survives(r, c.restore(gaps...)) && len(r.doubts) == doubts {
		r.doubts = append(r.doubts, c.unbacked(gaps[0].Separation, len(gaps)-1))
	}
}

// survives admits the answers of some graphs, and reports whether all agree.
func (c *court) survives(r *ruling, graphs []*hypothesis) bool {
	all := true
	for _, h := range graphs {
		if alt := c.hear(r, h); alt != nil {
			r.admit(alt)
			all = all && alt.agrees
		}
	}
	return all
}

// hear returns what h answers, or nil if that is the ruling's own formula.
func (c *court) hear(r *ruling, h *hypothesis) *alternative {
	f := h.identify(r.query).Formula
	if formula.Equal(f, r.answer.Formula) {
		return nil
	}
	return c.consider(r, f, h)
}

// consider returns the ruling's alternative with a formula, which it adds if it is new.
func (c *court) consider(r *ruling, f formula.Formula, h *hypothesis) *alternative {
	if i := slices.IndexFunc(r.alternatives, func(a *alternative) bool { return formula.Equal(a.formula, f) }); i >= 0 {
		return r.alternatives[i]
	}
	alt := &alternative{formula: f, hypothesis: h}
	if f != nil && r.point != nil {
		other, err := c.point(estimate.PlugIn(r.query, f))
		alt.evaluated, alt.agrees = err == nil, err == nil && c.agree(r.query, r.point, other)
	}
	r.alternatives = append(r.alternatives, alt)
	return alt
}

// admit makes the intervals allow for alt, and reports whether they did not yet.
func (r *ruling) admit(alt *alternative) bool {
	first := !alt.plausible
	alt.plausible, r.open = true, r.open || !alt.evaluated
	return first
}

func (c *court) point(e estimate.Estimand) (*estimate.Effects, error) {
	return estimate.Evaluate(c.ctx, c.Fine, e, estimate.Resampling{})
}

// agree reports whether two answers are within the tolerance at every level,
// or within its sampling error where a level has few rows.
func (c *court) agree(q identify.Query, a, b *estimate.Effects) bool {
	counts := c.Table.Count(slices.Concat(columns(q.Do), columns(q.Given))...)
	cell := 0 // both list their levels in lexicographic order
	for i, row := range a.Rows {
		levels := slices.Concat(row.Do, row.Given)
		for cell < len(counts.N) && slices.Compare(counts.Cell(cell), levels) < 0 {
			cell++
		}
		other := b.Rows[i].Estimate
		if cell == len(counts.N) || !slices.Equal(counts.Cell(cell), levels) || row.Estimate == nil || other == nil {
			continue
		}
		if math.Abs(*row.Estimate-*other) > max(tolerance, 1/math.Sqrt(float64(counts.N[cell]))) {
			return false
		}
	}
	return true
}

// poll asks the graph of each half-sample, and returns how many disagree with the answer.
func (c *court) poll(r *ruling) (dissent int) {
	same := 0.0
	for _, h := range c.halves {
		alt := c.hear(r, h)
		if alt == nil {
			same++
			continue
		}
		if alt.halves++; !alt.agrees {
			dissent++
		}
	}
	if len(c.halves) > 0 {
		r.stability = new(same / float64(len(c.halves)))
	}
	return dissent
}

func columns(nodes pag.Set) []dataset.Var {
	vars := make([]dataset.Var, 0, nodes.Len())
	for n := range nodes.All() {
		vars = append(vars, dataset.Var(n))
	}
	return vars
}
