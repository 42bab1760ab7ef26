package identify

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// Suggestion is one statement that would identify an effect. The graph does not
// contradict it, but only the analyst can say whether it is true.
type Suggestion struct {
	Kind SuggestionKind
	// Link is set for [SuggestNotCause] and [SuggestDirectCause].
	Link knowledge.Link
	// Assignment is set for [SuggestAssignment].
	Assignment knowledge.Assignment
	// NoEffect says that the effect would then be none.
	NoEffect bool
	Message  string
}

// SuggestionKind names a kind of statement.
type SuggestionKind string

// The kinds of statement, weakest first.
const (
	SuggestNotCause    SuggestionKind = "not_a_cause"
	SuggestDirectCause SuggestionKind = "direct_cause"
	SuggestAssignment  SuggestionKind = "assignment"
)

// Each statement that is tried costs a pass over the graph, so only this many
// circles are looked at, those nearest the obstruction.
const mostCircles = 16

// Suggest lists single statements that would identify q, weakest first. It leaves out
// one that implies another on the list, and is empty if q is identified or invalid.
func (c *Class) Suggest(q Query) []Suggestion {
	answer, err := c.Identify(q)
	if err != nil || answer.Obstruction == nil {
		return nil
	}
	var found []Suggestion
	for _, s := range c.candidates(q, answer.Obstruction.Nodes) {
		impliesFound := s.Kind == SuggestDirectCause && slices.ContainsFunc(found, func(weaker Suggestion) bool {
			return weaker.Kind == SuggestNotCause && weaker.Link == knowledge.Link{From: s.Link.To, To: s.Link.From}
		})
		if impliesFound {
			continue
		}
		if settled, ok := c.supposing(s, q); ok {
			s.NoEffect = settled.NoEffect
			s.Message = s.describe(c.p.Names())
			found = append(found, s)
		}
	}
	return found
}

func (c *Class) candidates(q Query, obstructed pag.Set) []Suggestion {
	g := c.Graph()
	circles := circlesNear(g, obstructed)
	notCauses := slices.Clone(circles)
	if q.Do.Len() == 1 && q.observed().Len() == 1 {
		if x, y := first(q.Do), first(q.Outcome); !g.Adjacent(x, y) && !c.mustCause(x, y) {
			notCauses = append(notCauses, knowledge.Link{From: x, To: y})
		}
	}
	var candidates []Suggestion
	for _, l := range notCauses {
		candidates = append(candidates, Suggestion{Kind: SuggestNotCause, Link: l})
	}
	for _, l := range circles {
		candidates = append(candidates, Suggestion{Kind: SuggestDirectCause, Link: l})
	}
	for _, x := range byName(g, q.Do) {
		inputs := pag.SetOf(slices.Collect(g.Each(x, "<-*"))...)
		candidates = append(candidates, Suggestion{Kind: SuggestAssignment, Assignment: knowledge.Assignment{Variable: x, DependsOn: inputs}})
	}
	return candidates
}

func (c *Class) mustCause(a, b pag.Node) bool { return c.Graph().Ancestors(pag.SetOf(b)).Has(a) }

// circlesNear lists edges From o-* To, in order of their distance from s.
func circlesNear(g *pag.Graph, s pag.Set) []knowledge.Link {
	var circles []knowledge.Link
	for queue := byName(g, s); len(queue) > 0 && len(circles) < mostCircles; queue = queue[1:] {
		a := queue[0]
		for _, b := range byName(g, pag.SetOf(g.Neighbours(a)...)) {
			for _, l := range []knowledge.Link{{From: a, To: b}, {From: b, To: a}} {
				if g.Is(l.From, "o-*", l.To) && !slices.Contains(circles, l) {
					circles = append(circles, l)
				}
			}
			if !s.Has(b) {
				s, queue = s.With(b), append(queue, b)
			}
		}
	}
	return circles[:min(len(circles), mostCircles)]
}

// supposing answers q with one more statement, unless that contradicts the rest or leaves q open.
func (c *Class) supposing(s Suggestion, q Query) (Answer, bool) {
	k, err := knowledge.New(c.p.Names(), s.addTo(c.k.Statements()))
	if err != nil {
		return Answer{}, false
	}
	informed := c.knowing(k)
	answer, err := informed.Identify(q)
	return answer, err == nil && answer.Formula != nil && len(informed.marked().disputed) <= len(c.marked().disputed)
}

func (s Suggestion) addTo(known knowledge.Statements) knowledge.Statements {
	switch s.Kind {
	case SuggestNotCause:
		known.NotCauses = append(slices.Clip(known.NotCauses), s.Link)
	case SuggestDirectCause:
		known.DirectCauses = append(slices.Clip(known.DirectCauses), s.Link)
	case SuggestAssignment:
		known.Assignments = append(slices.Clip(known.Assignments), s.Assignment)
	}
	return known
}

func (s Suggestion) describe(names []string) string {
	var statement string
	switch {
	case s.Kind == SuggestNotCause:
		statement = fmt.Sprintf("%s is not a cause of %s", names[s.Link.From], names[s.Link.To])
	case s.Kind == SuggestDirectCause:
		statement = fmt.Sprintf("%s is a direct cause of %s", names[s.Link.From], names[s.Link.To])
	case s.Assignment.DependsOn.Empty():
		statement = fmt.Sprintf("%s was assigned at random", names[s.Assignment.Variable])
	default:
		statement = fmt.Sprintf("%s was assigned from %s alone", names[s.Assignment.Variable], s.Assignment.DependsOn.InWords(names))
	}
	if s.NoEffect {
		return fmt.Sprintf("If you know that %s, declare it: there is then no effect.", statement)
	}
	return fmt.Sprintf("If you know that %s, declare it: there is then a formula.", statement)
}
