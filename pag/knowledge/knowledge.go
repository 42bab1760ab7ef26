// Package knowledge holds what an analyst knows about the causal diagram
// before seeing the data. Each statement is about the true diagram, whose
// variables are the observed ones and any number of hidden causes.
package knowledge

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pag"
)

// Link is an ordered pair: a statement's subject and its object.
type Link struct{ From, To pag.Node }

// Assignment says that Variable was set from DependsOn and fresh randomness
// alone: it has no other direct cause, observed or hidden.
type Assignment struct {
	Variable  pag.Node
	DependsOn pag.Set
	// Partial says that it has further causes, which an estimator allows for, as by their logged
	// probabilities. The assignment then gives a formula, and rules out no edge into Variable.
	Partial bool
}

// Statements is knowledge as it is declared.
type Statements struct {
	// Tiers are in order of time: no variable causes one in an earlier tier.
	Tiers       []pag.Set
	Assignments []Assignment
	// NotCauses: no directed path leads from From to To. They may share a hidden cause.
	NotCauses []Link
	// NotDirectCauses: From acts on To, if at all, only through other observed variables.
	NotDirectCauses []Link
	// DirectCauses: From acts on To other than through observed variables. They may also share a hidden cause.
	DirectCauses []Link
	// NotAdjacent: some set of observed variables separates the two, so the PAG has no edge between them.
	NotAdjacent []Link
	// Monotone: the instrument From moves no unit's treatment To against the way that it moves the others'.
	Monotone []Link
}

// Knowledge is a set of statements that were found free of contradiction, with
// their consequences. It is immutable. A nil *Knowledge knows nothing.
type Knowledge struct {
	statements Statements
	names      []string
	direct     *pag.Graph
	causes     []pag.Set // by effect
	notCauses  []pag.Set // by effect
	notDirect  []pag.Set // by effect
	apart      []pag.Set
	assigned   map[pag.Node]pag.Set // without the partial ones
	partial    map[pag.Node]pag.Set
}

// New checks statements about the named variables. The error names a contradiction.
func New(names []string, s Statements) (*Knowledge, error) {
	n := len(names)
	k := &Knowledge{
		statements: s, names: names, direct: pag.New(names), causes: make([]pag.Set, n),
		notCauses: byEffect(n, s.NotCauses), notDirect: byEffect(n, s.NotDirectCauses),
		apart: byEffect(n, s.NotAdjacent), assigned: map[pag.Node]pag.Set{}, partial: map[pag.Node]pag.Set{},
	}
	for _, l := range s.NotAdjacent {
		k.apart[l.From] = k.apart[l.From].With(l.To)
	}
	for _, l := range slices.Concat(s.NotCauses, s.NotDirectCauses, s.DirectCauses, s.NotAdjacent, s.Monotone) {
		if l.From == l.To {
			return nil, fmt.Errorf("a statement relates %s to itself; name two different variables", names[l.From])
		}
	}
	for _, step := range []func() error{k.addTiers, k.addDirectCauses, k.addAssignments, k.checkDirectCauses} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	k.spreadNotCauses()
	return k, nil
}

func byEffect(n int, links []Link) []pag.Set {
	sets := make([]pag.Set, n)
	for _, l := range links {
		sets[l.To] = sets[l.To].With(l.From)
	}
	return sets
}

// Statements returns what was declared. The caller must not change it.
func (k *Knowledge) Statements() Statements {
	if k == nil {
		return Statements{}
	}
	return k.statements
}

// Variables returns all the variables, whether or not a statement names them. k must not be nil.
func (k *Knowledge) Variables() pag.Set { return k.direct.All() }

// Names returns the variables' names, which the caller must not change. k must not be nil.
func (k *Knowledge) Names() []string { return k.names }

// Relabel returns the same knowledge about renumbered variables: to[n] stands for n.
func (k *Knowledge) Relabel(to []pag.Node) *Knowledge {
	if k == nil {
		return nil
	}
	names := make([]string, len(k.names))
	for n, name := range k.names {
		names[to[n]] = name
	}
	links := func(old []Link) (relabelled []Link) {
		for _, l := range old {
			relabelled = append(relabelled, Link{to[l.From], to[l.To]})
		}
		return relabelled
	}
	old := k.statements
	s := Statements{
		NotCauses: links(old.NotCauses), NotDirectCauses: links(old.NotDirectCauses),
		DirectCauses: links(old.DirectCauses), NotAdjacent: links(old.NotAdjacent), Monotone: links(old.Monotone),
	}
	for _, tier := range old.Tiers {
		s.Tiers = append(s.Tiers, tier.Relabel(to))
	}
	for _, a := range old.Assignments {
		s.Assignments = append(s.Assignments, Assignment{to[a.Variable], a.DependsOn.Relabel(to), a.Partial})
	}
	relabelled, _ := New(names, s) // numbering cannot bring in a contradiction
	return relabelled
}

// NotCauses returns the variables known not to cause b, directly or otherwise.
func (k *Knowledge) NotCauses(b pag.Node) pag.Set {
	if k == nil {
		return pag.Set{}
	}
	return k.notCauses[b]
}

// Later returns the variables in tiers after that of v.
func (k *Knowledge) Later(v pag.Node) (later pag.Set) {
	tiers := k.Statements().Tiers
	for i := len(tiers) - 1; i >= 0; i-- {
		if tiers[i].Has(v) {
			return later
		}
		later = later.Union(tiers[i])
	}
	return pag.Set{}
}

// NotCause reports whether a is known not to cause b, directly or otherwise.
func (k *Knowledge) NotCause(a, b pag.Node) bool { return k.NotCauses(b).Has(a) }

// Cause reports whether a chain of declared direct causes leads from a to b.
func (k *Knowledge) Cause(a, b pag.Node) bool { return k != nil && k.causes[b].Has(a) }

// DirectCause reports whether a is declared a direct cause of b.
func (k *Knowledge) DirectCause(a, b pag.Node) bool { return k != nil && k.direct.Is(a, "-->", b) }

// NotDirectCause reports whether any statement rules out a as a direct cause of b.
func (k *Knowledge) NotDirectCause(a, b pag.Node) bool {
	if k == nil {
		return false
	}
	inputs, assigned := k.assigned[b]
	return k.notCauses[b].Has(a) || k.notDirect[b].Has(a) || k.apart[b].Has(a) || assigned && !inputs.Has(a)
}

// Unconfounded reports whether any statement rules out a hidden cause that acts directly on both a and b.
func (k *Knowledge) Unconfounded(a, b pag.Node) bool {
	return k.FullyAssigned(a) || k.FullyAssigned(b) || k.NotAdjacent(a, b)
}

// NotAdjacent reports whether a and b are declared not to be adjacent.
func (k *Knowledge) NotAdjacent(a, b pag.Node) bool { return k != nil && k.apart[b].Has(a) }

// Monotone reports whether the instrument z is declared to move every unit's x the same way, if at all.
func (k *Knowledge) Monotone(z, x pag.Node) bool {
	return slices.Contains(k.Statements().Monotone, Link{z, x})
}

// Assigned returns what v was set from, if an assignment is declared for it.
func (k *Knowledge) Assigned(v pag.Node) (dependsOn pag.Set, ok bool) {
	if k == nil {
		return pag.Set{}, false
	}
	if dependsOn, ok = k.assigned[v]; !ok {
		dependsOn, ok = k.partial[v]
	}
	return dependsOn, ok
}

// FullyAssigned reports whether v has an assignment that is not partial.
func (k *Knowledge) FullyAssigned(v pag.Node) bool {
	if k == nil {
		return false
	}
	_, ok := k.assigned[v]
	return ok
}

// Mark puts the marks that knowledge implies on the edges of o's graph, where
// they are still circles: an arrowhead at what is no cause of the other end,
// and a tail at what is one.
func (k *Knowledge) Mark(o *pag.Orienter) {
	if k == nil {
		return
	}
	for a := range o.Nodes() {
		inputs, assigned := k.assigned[a]
		for _, b := range o.Neighbours(a) {
			switch {
			// Without a hidden cause, a is adjacent only to its inputs and its effects.
			case k.Cause(a, b), assigned && !inputs.Has(b):
				o.Orient(a, "-->", b, pag.Known)
			case assigned:
				o.Orient(b, "-->", a, pag.Known)
			case k.NotCause(a, b):
				o.Orient(a, "<-*", b, pag.Known)
			}
		}
	}
}

// Clashes returns the edges of g that have a tail where the knowledge puts an arrowhead, or the reverse.
func (k *Knowledge) Clashes(g *pag.Graph) []pag.Pair {
	known := &pag.Orienter{Graph: g.Skeleton()}
	k.Mark(known)
	clash := func(a, b pag.Node) bool {
		found, declared := g.Mark(a, b), known.Mark(a, b)
		return found != declared && found != pag.Circle && declared != pag.Circle
	}
	var pairs []pag.Pair
	for _, e := range g.Edges() {
		if clash(e.From, e.To) || clash(e.To, e.From) {
			pairs = append(pairs, pag.PairOf(e.From, e.To))
		}
	}
	return pairs
}
