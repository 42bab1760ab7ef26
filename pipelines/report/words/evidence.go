package words

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// Meaning says what the pair's edge, or its absence, claims.
func (p Pair) Meaning() string {
	text := Meaning(result.Edge{From: p.A, Marks: p.Marks, To: p.B, Visible: p.Visible, Misfit: p.Misfit})
	if p.Marks == "" && p.Learned && (p.Separation == nil || !p.Separation.Known) {
		text += " A weak effect can escape the search, so ask a query to estimate one."
	}
	return text
}

// Presence says why the pair has an edge, or has none.
func (p Pair) Presence() string {
	t := p.Separation
	switch {
	case !p.Learned && p.Marks == "":
		return "The given graph has no such edge."
	case !p.Learned:
		return "The given graph has this edge."
	case p.Unfinished && p.Marks != "":
		return "The search ran out of its budget before it had tried every set that might separate them."
	case p.Marks != "" && p.Repair != nil && p.Repair.Before == "":
		return "The tests removed this edge, but the graph accounts for the data better with it."
	case p.Marks != "" && len(p.Conflicts) > 0:
		return "The data and the job's knowledge disagree here, and the knowledge stands."
	case p.Marks != "":
		return "The search found no set of other variables that makes them independent."
	case p.Unfinished && t == nil:
		return "The search ran out of its budget before it had settled this pair."
	case t == nil:
		return "The result holds no test for this pair. A wide table lists none for pairs without a common neighbour, or that the budget did not reach."
	case t.Known:
		return "The job's knowledge rules the edge out."
	case t.Untested:
		return "The graph separates them" + given(t.Given) + ", but the rows are too few or too uniform to test that."
	case t.P < p.alpha:
		return "The graph accounts for the data better without the edge, although a test finds them dependent" + given(t.Given) + " (" + Statistic(*t) + ")."
	}
	return "No dependence shows" + given(t.Given) + " (" + Statistic(*t) + ")."
}

// Reasons says why each mark is there, and what speaks against the pair's state.
func (p Pair) Reasons() []string {
	var lines []string
	if o := p.Orientations; len(o) == 2 && o[0].Rule == o[1].Rule && slices.Equal(o[0].Because, o[1].Because) &&
		o[0].Mark == pag.Tail.String() && o[1].Mark == pag.Arrow.String() {
		// One step set both marks.
		lines = append(lines, "Arrowhead at "+o[1].At+" and t"+strings.TrimPrefix(orientation(o[0]), "T"))
	} else {
		for _, o := range p.Orientations {
			lines = append(lines, orientation(o))
		}
	}
	if p.Repair != nil {
		lines = append(lines, "Repaired: the tests alone gave "+Edge(p.A, p.Repair.Before, p.B)+".")
	}
	for _, c := range p.Conflicts {
		lines = append(lines, c.Message)
	}
	if n := len(p.Violations); n > 0 {
		worst, which := p.Violations[0], ""
		if n > 1 {
			which = ", most clearly"
		}
		lines = append(lines, fmt.Sprintf("Against the graph, %s found them dependent%s%s (%s).", Count(n, "test"), which, given(worst.Given), Statistic(worst)))
	}
	if n := len(p.Untested); n > 0 && (p.Separation == nil || !p.Separation.Untested) {
		lines = append(lines, fmt.Sprintf("Their independence%s could not be tested.", given(p.Untested[0].Given)))
	}
	return lines
}

// Shares says what the pair was in the half-samples, or nothing.
func (p Pair) Shares() string {
	if len(p.Stability) == 0 {
		return ""
	}
	items := make([]string, len(p.Stability))
	for i, s := range p.Stability {
		items[i] = cmp.Or(string(s.Marks), "no edge") + " in " + Share(s.Share)
	}
	return "The graphs of " + halves(p.halfSamples) + " of the rows had " + List(items) + "."
}

func given(names []string) string {
	if len(names) == 0 {
		return " with nothing held fixed"
	}
	return " with " + list(names, 40) + " held fixed"
}

// Statistic writes a test's numbers.
func Statistic(t result.Test) string {
	p := "p = " + P(t.P)
	return fmt.Sprintf("statistic %s, %d df, %s", strconv.FormatFloat(t.Statistic, 'f', 1, 64), t.DF, strings.Replace(p, "= <", "<", 1))
}

// orientation words the rules of [pag.Orienter].
func orientation(o result.Orientation) string {
	claim := fmt.Sprintf("Arrowhead at %[1]s, so %[1]s does not cause %[2]s", o.At, o.Other)
	tail, head := o.Other, o.At
	if o.Mark == pag.Tail.String() {
		claim = fmt.Sprintf("Tail at %[1]s, so %[1]s causes %[2]s", o.At, o.Other)
		tail, head = head, tail
	}
	if o.Rule == pag.R5 || o.Rule == pag.R6 || o.Rule == pag.R7 {
		claim += " or bears on which rows were selected"
	}
	if o.Rule == pag.Known {
		return claim + ": the job's knowledge says so."
	}
	// %[1]s is at the tail's end of the edge, %[2]s at the arrowhead's, and %[3]s the rest of the pattern.
	why, known := map[pag.Rule]string{
		pag.R0:  "%[1]s and %[3]s are both linked to %[2]s, yet are separated without it, as two causes of one effect are",
		pag.R1:  "%[3]s points into %[1]s, and %[1]s is needed to separate %[3]s from %[2]s, so the influence passes on through %[1]s",
		pag.R2:  "the reverse would contradict the arrowheads on the way from %[1]s through %[3]s to %[2]s",
		pag.R3:  "%[3]s point into %[2]s and are separated with %[1]s held fixed, which would fail if %[2]s caused %[1]s",
		pag.R4:  "%[1]s and %[2]s lie on a discriminating path with %[3]s, and the set that separates the path's ends settles the mark",
		pag.R8:  "%[1]s causes %[3]s, which causes %[2]s",
		pag.R9:  "a second route runs from %[1]s through %[3]s to %[2]s, and unless %[1]s causes %[2]s it would have a common effect on it that the data do not show",
		pag.R10: "routes run from %[1]s through %[3]s to causes of %[2]s, and at least one of them must be causal",
	}[o.Rule]
	if !known || len(o.Because) == 0 {
		return fmt.Sprintf("%s: it follows from the marks around it (rule %s).", claim, o.Rule)
	}
	return fmt.Sprintf("%s: %s (rule %s).", claim, fmt.Sprintf(why, tail, head, List(o.Because)), o.Rule)
}
