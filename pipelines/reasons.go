package pipelines

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// The codes of reasons. An effect that is not identified has that of its [identify.Obstruction].
const (
	RivalGraph         result.Code = "rival_graph"
	Unstable           result.Code = "unstable"
	Misfit             result.Code = "misfit"
	Untested           result.Code = "untested"
	Unfaithful         result.Code = "unfaithful"
	SearchCutShort     result.Code = "search_cut_short"
	AssignmentDisputed result.Code = "assignment_disputed"
	CoarseInput        result.Code = "coarse_input"
	CopiedTreatment    result.Code = "copied_treatment"
	OwnGraph           result.Code = "own_graph"
	FormulaTooWide     result.Code = "formula_too_wide"
	SelectionBias      result.Code = "selection_bias"
	Unsupported        result.Code = "unsupported"
	KnowledgeConflict  result.Code = "knowledge_conflict"
)

func (a *analysis) reason(code result.Code, about pag.Set, format string, args ...any) result.Reason {
	return result.Reason{Code: code, Message: fmt.Sprintf(format, args...), Variables: about.Names(a.names)}
}

// obstructed says why a question has no formula, and what knowledge would give it one.
func (c *court) obstructed(r *ruling) (reasons, suggestions []result.Reason) {
	o := r.answer.Obstruction
	if o == nil {
		return []result.Reason{c.reason(SelectionBias, pag.Set{},
			"No effect is identified where selection bias is allowed for. The bounds are for units like those in the data.")}, nil
	}
	reasons = append(reasons, c.reason(result.Code(o.Code), o.Nodes, "%s", o.Message))
	if cut := c.unfinished(r.scope); len(cut) > 0 {
		d := c.cutShort(cut)
		return append(reasons, d.reason), []result.Reason{d.remedy}
	}
	for _, s := range c.main.class.Suggest(r.query) {
		suggestions = append(suggestions, result.Reason{Code: result.Code(s.Kind), Message: s.Message})
	}
	return reasons, suggestions
}

func (c *court) rivalled(r *ruling, alt *alternative) doubt {
	pair, rival := c.describe(r, alt)
	return doubt{c.reason(RivalGraph, pair, "The data fit nearly as well %s.", rival), c.settle(RivalGraph, pair)}
}

func (c *court) unstable(r *ruling, dissent int) doubt {
	votes := func(a *alternative) int {
		if a.agrees {
			return 0
		}
		return a.halves
	}
	pair, rival := c.describe(r, slices.MaxFunc(r.alternatives, func(a, b *alternative) int { return cmp.Compare(votes(a), votes(b)) }))
	return doubt{
		c.reason(Unstable, pair, "%d of %d random halves of the rows lead to another answer, most often by %s.", dissent, len(c.halves), rival),
		c.settle(Unstable, pair),
	}
}

// describe words an alternative by the edge that matters most, and returns that edge's ends.
func (c *court) describe(r *ruling, alt *alternative) (pag.Set, string) {
	outcome := "gives no formula"
	if alt.formula != nil {
		outcome = "gives another value, by " + c.notation(alt.formula).Text
	}
	changes := c.keyChanges(r, alt.hypothesis)
	if len(changes) == 0 {
		return r.query.Do.Union(r.query.Outcome), "a graph that " + outcome
	}
	change := changes[0]
	before, after := c.main.pag.Describe(change.A, change.B), alt.hypothesis.pag.Describe(change.A, change.B)
	edge := "with " + after + " in place of " + before
	if change.Before == "" {
		edge = "with the further edge " + after
	} else if change.After == "" {
		edge = "without the edge " + before
	}
	return pag.SetOf(change.A, change.B), "a graph " + edge + ", which " + outcome
}

func (c *court) settle(code result.Code, about pag.Set) result.Reason {
	return c.reason(code, about, "More rows would tell the graphs apart, and so might knowledge of how %s are related.", strings.Join(about.Names(c.names), " and "))
}

// keyChanges lists how h differs within the ruling's scope: first the edges that
// come or go, from which most marks follow, and of those first the ones at the treatments and outcomes.
func (c *court) keyChanges(r *ruling, h *hypothesis) []discovery.Change {
	const most = 10
	weight := func(change discovery.Change) int {
		w := pag.SetOf(change.A, change.B).Intersect(r.query.Do.Union(r.query.Outcome)).Len()
		if change.Before == "" || change.After == "" {
			w += 3
		}
		return w
	}
	changes := c.changes(h, r.scope)
	slices.SortStableFunc(changes, func(a, b discovery.Change) int { return cmp.Compare(weight(b), weight(a)) })
	return changes[:min(len(changes), most)]
}

// unbacked is the doubt about a missing edge, and some more like it.
func (c *court) unbacked(t discovery.Separation, more int) doubt {
	pair, consequence := pag.SetOf(t.A, t.B), "With an edge between them, this answer does not hold."
	if more > 0 {
		consequence = fmt.Sprintf("Near this question the data fail to back %d missing edges in all.", more+1)
	}
	if t.Verdict == citest.Untestable {
		return doubt{
			c.reason(Untested, pair, "The graph says that %s, which the rows are too few to test. %s", c.independence(t), consequence),
			c.reason(Untested, pair, "More rows, or fewer levels of %s, would allow the test.", strings.Join(t.Given.Union(pair).Names(c.names), ", ")),
		}
	}
	remedy := "Coarse bins, a mix of populations or untrue knowledge can leave a dependence that no graph explains; look at %s and %s."
	if c.learned == nil {
		remedy = "Give the graph an edge between %s and %s, or let dopag learn it."
	}
	return doubt{
		c.reason(Misfit, pair, "The graph says that %s, which the data reject (%s). %s", c.independence(t), pValue(t.P), consequence),
		c.reason(Misfit, pair, remedy, c.names[t.A], c.names[t.B]),
	}
}

func (c *court) unfaithful(overruled []discovery.Separation) doubt {
	t := overruled[0]
	return doubt{
		c.reason(Unfaithful, pag.SetOf(t.A, t.B), "Near this question the graph needs %d edges between variables that a test separates, so its directions may be wrong. For one, the data say that %s (%s).",
			len(overruled), c.independence(t), pValue(t.P)),
		c.reason(Unfaithful, pag.Set{}, "One hidden cause of many columns, or a column that others nearly determine, can do this. Keep one column of each such group, or declare tiers or an assignment."),
	}
}

func (c *court) disputed(t discovery.Separation) doubt {
	pair := pag.SetOf(t.A, t.B)
	return doubt{
		c.reason(AssignmentDisputed, pair, "By the declared assignment, %s, which the data reject (%s). The formula follows the assignment.", c.independence(t), pValue(t.P)),
		c.reason(AssignmentDisputed, pair, "If %s was also set from %s, or from something related to it, add that to its depends_on.", c.names[t.A], c.names[t.B]),
	}
}

func (c *court) collides(a knowledge.Assignment, pairs []discovery.Separation) doubt {
	var causes pag.Set
	for _, t := range pairs {
		causes = causes.With(t.A, t.B)
	}
	causes, x, t := causes.Minus(a.DependsOn), c.names[a.Variable], pairs[0]
	return doubt{
		c.reason(AssignmentDisputed, causes.With(a.Variable), "%s and %s are independent until %s is held fixed (%s then), as its causes would be. That goes for %d pairs that its assignment does not explain. The formula follows the assignment.",
			c.names[t.A], c.names[t.B], x, pValue(t.P), len(pairs)),
		c.reason(AssignmentDisputed, causes, "If %s was also set from %s, add that to its depends_on.", x, strings.Join(causes.Names(c.names), ", ")),
	}
}

func (c *court) tooCoarse(t discovery.Separation) doubt {
	x, input := c.names[t.A], c.names[t.B]
	return doubt{
		c.reason(CoarseInput, pag.SetOf(t.A, t.B), "%s depends on %s even within its bins (%s), and with bins half as wide the answer moves.", x, input, pValue(t.P)),
		c.reason(CoarseInput, pag.SetOf(t.B), "Give %s more bins in data.bins, or cut it where the rule for %s did.", input, x),
	}
}

// caveats lists what an answer that follows from assignments takes on trust, though the data give cause to ask.
func (c *court) caveats(q identify.Query) []result.Reason {
	var caveats []result.Reason
	for x := range q.Do.All() {
		inputs, _ := c.known.Assigned(x)
		for n := range inputs.All() {
			if slices.Contains(c.Table.Labels(dataset.Var(n)), dataset.MissingLabel) {
				caveats = append(caveats, c.reason(CoarseInput, pag.SetOf(n),
					"The gaps in %[1]s count as a level. That is right only if they were gaps when %[2]s was set; if not, use `missing: drop`.", c.names[n], c.names[x]))
			}
		}
	}
	return caveats
}

func (c *court) copied(copies pag.Set) doubt {
	return doubt{
		c.reason(CopiedTreatment, copies, "Another column is a copy of %s, and the data cannot tell which of them has the effect.", strings.Join(copies.Names(c.names), " and ")),
		c.reason(CopiedTreatment, copies, "If the copy has no effect of its own, list it in data.exclude."),
	}
}

func (a *analysis) ownGraph(own *plan.Plan, rows int64) result.Reason {
	left := slices.DeleteFunc(slices.Clone(a.names), func(name string) bool { return slices.Contains(own.Table.Names(), name) })
	return result.Reason{Code: OwnGraph, Variables: left, Message: fmt.Sprintf(
		"Gaps in %s leave the job's graph only %d rows. This answer does not need them, so it rests on a graph of its own, from %d rows.",
		strings.Join(left, ", "), a.complete.Total(), rows)}
}

func (c *court) cutShort(pairs []pag.Pair) doubt {
	p := pairs[0]
	return doubt{
		c.reason(SearchCutShort, pag.SetOf(p.A, p.B), "The budget ended the search before it had settled %d of the pairs near this question, such as %s and %s.", len(pairs), c.names[p.A], c.names[p.B]),
		c.reason(SearchCutShort, pag.Set{}, "Raise discovery.budget, or leave out columns that measure the same thing."),
	}
}

func tooWide(err error) doubt {
	return doubt{
		result.Reason{Code: FormulaTooWide, Message: fmt.Sprintf("The formula cannot be evaluated (%v), so only bounds are given.", err)},
		result.Reason{Code: FormulaTooWide, Message: "Merge levels of the formula's variables with data.bins or data.recode."},
	}
}

func (a *analysis) conflict(k discovery.Conflict) result.Reason {
	pair, x, y := pag.SetOf(k.A, k.B), a.names[k.A], a.names[k.B]
	switch k.Kind {
	case discovery.Separated:
		return a.reason(KnowledgeConflict, pair, "The data say that %s (%s), but one is declared a direct cause of the other. The knowledge won: the edge stays.", a.independence(k.Separation), pValue(k.P))
	case discovery.Inseparable:
		return a.reason(KnowledgeConflict, pair, "%s and %s are declared not adjacent, but no set separates them (%s at best). The knowledge won: they have no edge.", x, y, pValue(k.P))
	}
	return a.reason(KnowledgeConflict, pair, "Without the knowledge the graph has %s %s %s, which goes against it. The knowledge won.", x, k.Marks, y)
}

func (a *analysis) independence(t discovery.Separation) string {
	text := a.names[t.A] + " and " + a.names[t.B] + " are independent"
	if !t.Given.Empty() {
		text += " given " + strings.Join(t.Given.Names(a.names), ", ")
	}
	return text
}

func pValue(p float64) string {
	if p < 1e-15 {
		return "p < 1e-15"
	}
	return fmt.Sprintf("p = %.2g", p)
}
