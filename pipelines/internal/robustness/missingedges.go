package robustness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// checkMissingEdges puts back each missing edge near the question that the data reject, cannot test, or
// only just let pass. The more of the graph's triples are closed, the likelier such a near miss is an edge.
func checkMissingEdges(_ context.Context, a *Case) ([]finding, error) {
	var missing []discovery.Separation
	for _, t := range a.Fit.Violations {
		if a.Scope.Has(t.A) || a.Scope.Has(t.B) {
			missing = append(missing, t)
		}
	}
	read := a.Variables().Union(formula.Variables(a.Answer.Formula))
	for _, t := range a.Fit.Untested {
		if ends := pag.SetOf(t.A, t.B); ends.SubsetOf(a.Scope) && ends.Meets(read) {
			missing = append(missing, t)
		}
	}
	for _, p := range a.inScope(a.open) {
		listed := func(t discovery.Separation) bool { return pag.PairOf(t.A, t.B) == pag.PairOf(p.A, p.B) }
		if t := a.separation(p.Pair); t.P < nearMiss*a.clustering*a.clustering && !slices.ContainsFunc(missing, listed) {
			missing = append(missing, t)
		}
	}
	if len(missing) > mostMissingEdges {
		return certain(a.unbacked(missing)), nil
	}
	var findings []finding
	for i := range missing {
		findings = append(findings, rivalled(a.restore(missing[i:i+1]), func(*Rival) Doubt { return a.unbacked(missing[i : i+1]) }))
	}
	// An answer can do without any one of several missing edges, and not without all.
	if len(missing) > 1 {
		findings = append(findings, rivalled(a.restore(missing), func(*Rival) Doubt { return a.unbacked(missing) }))
	}
	return findings, nil
}

// restore returns the graphs that have the missing edges. The data, and not the columns' order, say which way is forward.
func (e *Evidence) restore(missing []discovery.Separation) []*Candidate {
	order := e.Test.Order()
	var pairs []pag.Pair
	for _, t := range missing {
		if slices.Index(order, t.A) > slices.Index(order, t.B) {
			t.A, t.B = t.B, t.A
		}
		pairs = append(pairs, t.Pair)
	}
	return e.restored.get(fmt.Sprint(pairs), func() (restored []*Candidate) {
		for _, g := range discovery.Restore(e.member, pairs...) {
			restored = append(restored, e.candidate(g))
		}
		return restored
	})
}

// unbacked words the doubt about the first of some missing edges.
func (e *Evidence) unbacked(missing []discovery.Separation) Doubt {
	t, names := missing[0], e.Names()
	pair, consequence := pag.SetOf(t.A, t.B), "With an edge between them, this answer does not hold."
	if len(missing) > 1 {
		consequence = fmt.Sprintf("Near this question the data fail to back %d missing edges in all.", len(missing))
	}
	if t.Verdict == citest.Untestable {
		return Doubt{
			names.Reason(Untested, pair, "The graph says that %s, which the rows are too few to test. %s", names.Independence(t), consequence),
			names.Reason(Untested, pair, "More rows, or fewer levels of %s, would allow the test.", strings.Join(t.Given.Union(pair).Names(names), ", ")),
		}
	}
	if t.P >= e.Fit.Threshold {
		return Doubt{
			names.Reason(NearMiss, pair, "The graph says that %s, which the data leave in doubt (%s). %s", names.Independence(t), PValue(t.P), consequence),
			names.Reason(NearMiss, pair, "More rows would show whether %s and %s are linked.", names[t.A], names[t.B]),
		}
	}
	remedy := "Coarse bins, a mix of populations or untrue knowledge can leave a dependence that no graph explains; look at %s and %s."
	if e.Learned == nil {
		remedy = "Give the graph an edge between %s and %s, or let dopag learn it."
	}
	return Doubt{
		names.Reason(Misfit, pair, "The graph says that %s, which the data reject (%s). %s", names.Independence(t), PValue(t.P), consequence),
		names.Reason(Misfit, pair, remedy, names[t.A], names[t.B]),
	}
}
