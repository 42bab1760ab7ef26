package identify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// Suggestion is a statement that would identify an effect, or give it an instrument.
// Only the analyst can say whether it is true.
type Suggestion struct {
	Kind SuggestionKind
	// Statement is one statement, or an assignment for each treatment that has none.
	Statement knowledge.Statements
	// Knowledge is the class's knowledge with the statement. Data may refute what is then [Implied].
	Knowledge *knowledge.Knowledge
	// NoEffect says that the effect would then be none.
	NoEffect bool
	// Clashes says that marks of the graph go against the statement.
	Clashes bool
	// Instrument is set if there would then be no formula, but this instrument.
	Instrument *Instrument
	Message    string
}

// SuggestionKind names a kind of statement.
type SuggestionKind string

// The kinds of statement, first those that an analyst is likeliest to know: how
// a treatment was set, then what came first, then what acts on what.
const (
	SuggestAssignment     SuggestionKind = "assignment"
	SuggestNotCause       SuggestionKind = "not_a_cause"
	SuggestNotDirectCause SuggestionKind = "not_a_direct_cause"
	SuggestDirectCause    SuggestionKind = "direct_cause"
)

// Each statement that is tried costs a pass over the graph, so only this many
// circles are looked at, those nearest the obstruction.
const mostCircles = 8

// Suggest lists statements that would help with q and do not clash with the graph, in the order of their kinds. Those that would deny
// the effect come last, since whoever knew that would not ask. It leaves out a direct cause
// that implies another statement on the list, and is empty if q is identified or invalid.
func (c *Class) Suggest(q Query) []Suggestion {
	answer, err := c.Identify(q)
	if err != nil || answer.Obstruction == nil {
		return nil
	}
	found := slices.DeleteFunc(c.SuggestAssignments(q), func(s Suggestion) bool { return s.Clashes })
	try := func(kind SuggestionKind, statement knowledge.Statements) bool {
		s, ok := c.supposing(Suggestion{Kind: kind, Statement: statement}, q)
		if ok = ok && !s.Clashes; ok {
			found = append(found, s)
		}
		return ok
	}
	circles, enough := circlesNear(c.Graph(), answer.Obstruction.Nodes), map[knowledge.Link]bool{}
	for _, l := range slices.Concat(circles, c.denial(q)) {
		enough[l] = try(SuggestNotCause, knowledge.Statements{NotCauses: []knowledge.Link{l}})
	}
	if answer.Instruments == nil {
		for _, links := range c.exclusions(q) {
			try(SuggestNotDirectCause, knowledge.Statements{NotDirectCauses: links})
		}
	}
	for _, l := range circles {
		if !enough[knowledge.Link{From: l.To, To: l.From}] {
			try(SuggestDirectCause, knowledge.Statements{DirectCauses: []knowledge.Link{l}})
		}
	}
	denies := map[bool]int{true: 1}
	slices.SortStableFunc(found, func(a, b Suggestion) int { return cmp.Compare(denies[a.NoEffect], denies[b.NoEffect]) })
	return found
}

// SuggestAssignments lists the assignments that would identify a valid query whatever the graph is: those of a
// randomised trial and those from all that comes before each treatment, the likelier first. The graph may clash with them.
func (c *Class) SuggestAssignments(q Query) (found []Suggestion) {
	g := c.Graph()
	var random, informed []knowledge.Assignment
	trialLike := true
	for _, x := range byName(g, q.Do) {
		if _, assigned := c.k.Assigned(x); assigned {
			continue
		}
		others := g.All().Minus(q.Outcome).Minus(c.k.NotCauses(x)).Without(x)
		earlier := filter(others, func(n pag.Node) bool { return c.k.NotCause(x, n) })
		link := pag.Marks("<-*")
		// Were x random, it would be the cause of all that it is linked to. With most columns, that is far-fetched.
		if linked := c.dependent(x).Intersect(others); earlier.Empty() && 2*linked.Len() > others.Len() {
			link, trialLike = "*-*", false
		}
		earlier = earlier.Union(filter(others, func(n pag.Node) bool { return g.Is(x, link, n) && !g.Is(x, "-->", n) && !g.Is(x, "o->", n) }))
		random = append(random, knowledge.Assignment{Variable: x})
		informed = append(informed, knowledge.Assignment{Variable: x, DependsOn: earlier})
	}
	if !trialLike {
		random, informed = informed, random
	}
	for _, assignments := range slices.CompactFunc([][]knowledge.Assignment{random, informed}, slices.Equal) {
		if s, ok := c.supposing(Suggestion{Kind: SuggestAssignment, Statement: knowledge.Statements{Assignments: assignments}}, q); ok && assignments != nil {
			found = append(found, s)
		}
	}
	return found
}

// dependent returns the variables that the graph does not make independent of x.
func (c *Class) dependent(x pag.Node) pag.Set {
	m := c.member()
	return m.diagram.connected(pag.SetOf(m.to[x]), pag.Set{}, m.diagram.all).Relabel(m.back)
}

// denial returns the link from the one treatment to the one outcome, where no circle stands for it.
func (c *Class) denial(q Query) []knowledge.Link {
	x, y := first(q.Do), first(q.Outcome)
	if q.Variables().Len() > 2 || c.Graph().Adjacent(x, y) || c.mustCause(x, y) {
		return nil
	}
	return []knowledge.Link{{From: x, To: y}}
}

// Nobody knows of a long list of columns that each is not directly affected.
const mostExclusions = 4

// exclusions returns, for each assigned variable beside a treatment, its links to all else through which it may reach the outcomes.
func (c *Class) exclusions(q Query) (found [][]knowledge.Link) {
	g := c.Graph()
	for _, z := range byName(g, g.All().Minus(q.Variables())) {
		if !c.k.FullyAssigned(z) || !pag.SetOf(g.Neighbours(z)...).Meets(q.Do) {
			continue
		}
		var links []knowledge.Link
		for _, n := range byName(g, possibleCauses(c.k, q.Outcome).Minus(q.Do).Without(z)) {
			if !c.k.NotDirectCause(z, n) {
				links = append(links, knowledge.Link{From: z, To: n})
			}
		}
		if len(links) <= mostExclusions {
			found = append(found, links)
		}
	}
	return found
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

// supposing completes s, unless its statement contradicts the rest or does nothing for q.
func (c *Class) supposing(s Suggestion, q Query) (Suggestion, bool) {
	k, err := knowledge.New(c.p.Names(), c.k.Statements().With(s.Statement))
	if err != nil {
		return s, false
	}
	informed := c.knowing(k)
	answer, err := informed.Identify(q)
	var gain string
	switch {
	case err != nil:
		return s, false
	case answer.NoEffect:
		gain = "there is then no effect"
	case answer.Basis == ByAssignment:
		gain = "there is then a formula, whatever the graph is"
	case answer.Formula != nil:
		gain = "there is then a formula"
	case answer.Instruments != nil && s.Kind == SuggestNotDirectCause:
		s.Instrument = &answer.Instruments[0]
		gain = fmt.Sprintf("%s is then an instrument, which narrows the bounds", c.p.Name(s.Instrument.Variable))
	default:
		return s, false
	}
	s.Knowledge, s.NoEffect = k, answer.NoEffect
	s.Message = fmt.Sprintf("If you know that %s, declare it: %s.", strings.Join(s.Statement.Describe(c.p.Names()), ", and that "), gain)
	s.Clashes = len(informed.marked().disputed) > len(c.marked().disputed)
	return s, true
}
