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
	Answer   Kind = "answer" // a query or policy came or went
	Status   Kind = "status"
	Formula  Kind = "formula"
	Lift     Kind = "lift"
	Value    Kind = "value" // of a policy
	Contrast Kind = "contrast"
	Effect   Kind = "effect"
	Variable Kind = "variable" // one came or went, or its levels changed
	Edge     Kind = "edge"
)

var order = []Kind{Answer, Status, Formula, Lift, Value, Contrast, Effect, Variable, Edge}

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
}

// String returns the change as a line for people.
func (c Change) String() string {
	what := cmp.Or(c.Subject, string(c.Kind))
	switch {
	case c.Kind == Answer:
		what = c.Answer
	case c.Answer != "":
		what = c.Answer + ": " + what
	case c.Kind == Edge:
		what = "edge"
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
		differing(Edge, edges(before), edges(after)),
	)
	was, is := answers(before), answers(after)
	for _, name := range keys(was, is) {
		a, inBefore := was[name]
		b, inAfter := is[name]
		if !inBefore || !inAfter {
			changes = append(changes, Change{Kind: Answer, Answer: name, Before: string(a.Status), After: string(b.Status)})
			continue
		}
		if a.Status != b.Status {
			changes = append(changes, Change{Kind: Status, Answer: name, Before: string(a.Status), After: string(b.Status)})
		}
		if formulaOf(a) != formulaOf(b) {
			changes = append(changes, Change{Kind: Formula, Answer: name, Before: formulaOf(a), After: formulaOf(b)})
		}
		pairs := pair(a, b)
		for _, p := range pairs {
			if p.moved(before.Level, after.Level, len(pairs)) {
				changes = append(changes, p.change(a, b))
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	return append([]Change{}, changes...)
}

func formulaOf(a answer) string {
	if a.Formula == nil {
		return ""
	}
	return a.Formula.Text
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
	}
	return levels
}

// edges writes each edge one way, whichever end the result has first.
func edges(r *result.Result) map[string]string {
	found := map[string]string{}
	for _, e := range r.Graph.Edges {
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
