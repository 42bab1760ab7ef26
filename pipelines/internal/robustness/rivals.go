package robustness

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// rivalGraph explains the data nearly as well as the main one. Its PAG is worked out only if a question needs it.
type rivalGraph struct {
	moved     pag.Set
	candidate func() *Candidate
}

// rivalGraphs are those near some nodes.
type rivalGraphs struct {
	found []rivalGraph
	err   error
}

func (e *Evidence) findRivals(ctx context.Context, near pag.Set) (rivals rivalGraphs) {
	found, err := e.Learned.Rivals(ctx, rivalMargin, near)
	for _, r := range found {
		rivals.found = append(rivals.found, rivalGraph{r.Moved, sync.OnceValue(func() *Candidate { return e.candidate(r.Class()) })})
	}
	rivals.err = err
	return rivals
}

// checkRivals asks each graph that fits nearly as well, and differs within the scope.
func checkRivals(ctx context.Context, a *Case) (findings []finding, err error) {
	candidates, err := a.RivalsWithin(ctx, a.Scope)
	for _, c := range candidates {
		findings = append(findings, rivalled([]*Candidate{c}, func(r *Rival) Doubt {
			pair, rival := a.describe(r)
			return Doubt{a.Names().Reason(RivalGraph, pair, "The data fit nearly as well %s.", rival), a.tellApart(RivalGraph, pair)}
		}))
	}
	return findings, err
}

// RivalsWithin returns the graphs that fit nearly as well, and differ from the main one at an edge that meets the scope.
func (e *Evidence) RivalsWithin(ctx context.Context, scope pag.Set) (found []*Candidate, err error) {
	if e.Learned == nil {
		return nil, nil
	}
	near := e.Around(scope)
	rivals := e.rivals.get(near, func() rivalGraphs { return e.findRivals(ctx, near) })
	for _, r := range rivals.found {
		if r.moved.Meets(near) && ctx.Err() == nil && len(e.changes(r.candidate(), scope)) > 0 {
			found = append(found, r.candidate())
		}
	}
	return found, cmp.Or(rivals.err, ctx.Err())
}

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
