package robustness

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// describe words a rival by the edge that matters most, and returns that edge's ends.
func (a *Case) describe(r *Rival) (pag.Set, string) {
	outcome := "gives no formula"
	if r.Answer.Formula != nil {
		outcome = "gives another value, by " + a.Names().Formula(r.Answer.Formula).Text
	}
	changes := a.KeyChanges(r)
	if len(changes) == 0 {
		return a.Do.Union(a.Outcome), "a graph that " + outcome
	}
	change := changes[0]
	before, after := a.PAG.Describe(change.A, change.B), r.Candidate.PAG.Describe(change.A, change.B)
	edge := "with " + after + " in place of " + before
	if change.Before == "" {
		edge = "with the further edge " + after
	} else if change.After == "" {
		edge = "without the edge " + before
	}
	return pag.SetOf(change.A, change.B), "a graph " + edge + ", which " + outcome
}

func (a *Case) tellApart(code result.Code, about pag.Set) result.Reason {
	names := a.Names()
	return names.Reason(code, about, "More rows would tell the graphs apart, and so might knowledge of how %s are related.", strings.Join(about.Names(names), " and "))
}

// KeyChanges lists how a rival's graph differs within the scope: first the edges that come or
// go, from which most marks follow, and of those first the ones at the treatments and outcomes.
func (a *Case) KeyChanges(r *Rival) []discovery.Change {
	const most = 10
	weight := func(change discovery.Change) int {
		w := pag.SetOf(change.A, change.B).Intersect(a.Do.Union(a.Outcome)).Len()
		if change.Before == "" || change.After == "" {
			w += 3
		}
		return w
	}
	changes := a.changes(r.Candidate, a.Scope)
	slices.SortStableFunc(changes, func(c, d discovery.Change) int { return cmp.Compare(weight(d), weight(c)) })
	return changes[:min(len(changes), most)]
}
