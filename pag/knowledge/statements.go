package knowledge

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pag"
)

// Envelope returns the diagram with every edge that k does not rule out. It can have cycles. k must not be nil.
func (k *Knowledge) Envelope() pag.Diagram {
	all, d := k.Variables(), pag.NewDiagram(len(k.names))
	unassigned := all
	for v := range k.assigned {
		unassigned = unassigned.Without(v)
	}
	for b := range all.All() {
		inputs, assigned := k.assigned[b]
		if !assigned {
			inputs, d.Siblings[b] = all.Without(b), unassigned.Without(b).Minus(k.apart[b])
		}
		d.Parents[b] = inputs.Minus(k.notCauses[b]).Minus(k.notDirect[b]).Minus(k.apart[b])
	}
	return d
}

// Minimal returns a part of k that is still enough, and from which no statement can be dropped.
// The tiers count as one statement. All of k must be enough.
func (k *Knowledge) Minimal(enough func(*Knowledge) bool) *Knowledge {
	s := k.statements
	try := func() bool {
		fewer, _ := New(k.names, s) // fewer statements cannot contradict each other
		if !enough(fewer) {
			return false
		}
		k = fewer
		return true
	}
	for _, links := range []*[]Link{&s.Monotone, &s.DirectCauses, &s.NotAdjacent, &s.NotCauses, &s.NotDirectCauses} {
		prune(links, 0, len(*links), try)
	}
	prune(&s.Assignments, 0, len(s.Assignments), try)
	s.Tiers = nil
	try()
	return k
}

// prune drops what it can of the items from low up to high, by halves, as long as ok holds.
func prune[T any](list *[]T, low, high int, ok func() bool) {
	before := *list
	if *list = slices.Concat(before[:low], before[high:]); low == high || ok() {
		return
	}
	if *list = before; high-low > 1 {
		middle := (low + high) / 2
		prune(list, middle, high, ok)
		prune(list, low, middle, ok)
	}
}

// With returns s and more, whose tiers come after those of s.
func (s Statements) With(more Statements) Statements {
	return Statements{
		slices.Concat(s.Tiers, more.Tiers), slices.Concat(s.Assignments, more.Assignments),
		slices.Concat(s.NotCauses, more.NotCauses), slices.Concat(s.NotDirectCauses, more.NotDirectCauses),
		slices.Concat(s.DirectCauses, more.DirectCauses), slices.Concat(s.NotAdjacent, more.NotAdjacent),
		slices.Concat(s.Monotone, more.Monotone),
	}
}

// Describe gives a clause for each statement, such as "X was assigned at random". Variable i is called names[i].
func (s Statements) Describe(names []string) (clauses []string) {
	for _, a := range s.Assignments {
		how := "at random"
		if !a.DependsOn.Empty() {
			how = "from " + a.DependsOn.InWords(names) + " alone"
		}
		clauses = append(clauses, names[a.Variable]+" was assigned "+how)
	}
	describe := func(links []Link, format string) {
		for _, l := range links {
			clauses = append(clauses, fmt.Sprintf(format, names[l.From], names[l.To]))
		}
	}
	describe(s.NotCauses, "%s is not a cause of %s")
	describe(s.NotDirectCauses, "%s is not a direct cause of %s")
	describe(s.DirectCauses, "%s is a direct cause of %s")
	describe(s.NotAdjacent, "%s and %s are not adjacent")
	describe(s.Monotone, "%s moves every unit's %s the same way, if at all")
	if len(s.Tiers) > 0 {
		clauses = append(clauses, "the tiers are in order of time")
	}
	return clauses
}
