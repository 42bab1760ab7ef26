// Package diff says what moved between two results of a job.
package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// Kind is what a change is about.
type Kind string

// The kinds of change, in the order in which [Compare] lists them.
const (
	Answer      Kind = "answer" // a query or policy came or went
	Status      Kind = "status"
	Role        Kind = "role"    // of a column among the drivers of an outcome
	Basis       Kind = "basis"   // what a formula rests on
	Actions     Kind = "actions" // a policy treats units differently
	Setting     Kind = "setting" // a cost, a budget, hidden_odds or among
	Formula     Kind = "formula"
	Estimator   Kind = "estimator"
	Lift        Kind = "lift"
	Value       Kind = "value" // of a policy
	Slope       Kind = "slope"
	Variation   Kind = "variation" // whether an effect varies, and with which column most
	Contrast    Kind = "contrast"
	Effect      Kind = "effect"
	Ratio       Kind = "ratio"
	Adjusted    Kind = "adjusted"
	Overlapping Kind = "overlapping"
	Compliers   Kind = "compliers"
	Variable    Kind = "variable" // one came or went, or its levels changed
	Edge        Kind = "edge"
	Diagram     Kind = "diagram" // an edge of the job's own diagram
)

var order = []Kind{
	Answer, Status, Role, Basis, Actions, Setting, Formula, Estimator, Lift, Value, Slope, Variation, Contrast, Effect, Ratio, Adjusted, Overlapping, Compliers, Variable, Edge, Diagram,
}

// Change is one difference. Before or After is empty where there was or is nothing.
type Change struct {
	Kind    Kind   `json:"kind"`
	Answer  string `json:"answer,omitempty"`  // the name of the query or policy
	Subject string `json:"subject,omitempty"` // the quantity, variable or pair
	Before  string `json:"before"`
	After   string `json:"after"`
	// Old and New are set where a number moved.
	Old *result.Value `json:"old,omitempty"`
	New *result.Value `json:"new,omitempty"`
	// Share is, for [Actions], that of the units whose action has changed. It is nil if the results cannot tell.
	Share *float64 `json:"share,omitempty"`
}

// String returns the change as a line for people.
func (c Change) String() string {
	if c.Kind == Actions {
		return c.Answer + ": " + c.Subject
	}
	what := cmp.Or(c.Subject, string(c.Kind))
	switch {
	case c.Kind == Answer:
		what = c.Answer
	case c.Answer != "":
		what = c.Answer + ": " + what
	case c.Kind == Edge:
		what = "edge"
	case c.Kind == Diagram:
		what = "the diagram's edge"
	}
	switch {
	case c.Before == "":
		return fmt.Sprintf("%s is new: %s", what, c.After)
	case c.After == "":
		return fmt.Sprintf("%s is gone: it was %s", what, c.Before)
	}
	return fmt.Sprintf("%s was %s, and is now %s", what, c.Before, c.After)
}

// Compare lists the answers, statuses, formulas, variables and edges that differ, and
// the numbers that moved beyond their sampling error. Everything is matched by name.
func Compare(before, after *result.Result) []Change {
	changes := slices.Concat(
		differing(Variable, variables(before), variables(after)),
		differing(Edge, edges(before.Graph), edges(after.Graph)),
		differing(Role, roles(before), roles(after)),
		differing(Diagram, drawn(before), drawn(after)),
	)
	was, is := answers(before), answers(after)
	for _, name := range keys(was, is) {
		a, inBefore := was[name]
		b, inAfter := is[name]
		if !inBefore || !inAfter {
			changes = append(changes, Change{Kind: Answer, Answer: name, Before: string(a.Status), After: string(b.Status)})
			continue
		}
		changes = append(changes, grounds(a, b)...)
		if was, is := varies(a.query, before.Level), varies(b.query, after.Level); was != is {
			changes = append(changes, Change{Kind: Variation, Answer: name, Before: was, After: is})
		}
		changes = append(changes, actions(a.policy, b.policy)...)
		changes = append(changes, moves(a, b, before.Level, after.Level)...)
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	return append([]Change{}, changes...)
}

func keys[V any](maps ...map[string]V) []string {
	var all []string
	for _, m := range maps {
		for key := range m {
			all = append(all, key)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func differing(kind Kind, before, after map[string]string) (changes []Change) {
	for _, subject := range keys(before, after) {
		if before[subject] != after[subject] {
			changes = append(changes, Change{Kind: kind, Subject: subject, Before: before[subject], After: after[subject]})
		}
	}
	return changes
}

func variables(r *result.Result) map[string]string {
	levels := map[string]string{}
	for _, v := range r.Data.Variables {
		levels[v.Name] = "{" + strings.Join(v.Levels, ", ") + "}"
		if v.Numeric { // its bins follow the data, and serve only the search
			levels[v.Name] = "numeric"
		}
		if v.Derived != "" {
			levels[v.Name] += ", derived as " + v.Derived
		}
	}
	return levels
}

// edges writes each edge one way, whichever end the result has first.
func edges(g result.Graph) map[string]string {
	found := map[string]string{}
	for _, e := range g.Links() {
		first, second := min(e.From, e.To), max(e.From, e.To)
		if _, err := pag.ParseMarks(string(e.Marks)); err == nil {
			if left, right := e.Marks.Ends(); left == right {
				e.From, e.To = first, second
			}
		}
		found[fmt.Sprintf("%q and %q", first, second)] = fmt.Sprintf("%s %s %s", e.From, e.Marks, e.To)
	}
	return found
}

// drawn lists the edges of the job's diagram, in which a pair can have two.
func drawn(r *result.Result) map[string]string {
	found := map[string]string{}
	if r.Diagram != nil {
		for _, e := range r.Diagram.Edges {
			for _, text := range edges(result.Graph{Edges: []result.Edge{e}}) {
				found[text] = text
			}
		}
	}
	return found
}
