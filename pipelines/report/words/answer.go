package words

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/result"
)

// Answer is a query or a policy, as it is shown.
type Answer struct {
	Name     string
	Question string // such as P(Y | do(X), Z)
	Sentence string // the answer in plain words; show it with the status
	result.Verdict
	Do, Outcome, Given []string // for a policy: its action, outcome and context
	// Tables has at least one table. A rival's estimates are indexed by [Row.Index] of the first.
	Tables []Table
}

// Answers returns the queries and then the policies, each table cut to so many rows.
func Answers(r *result.Result, rows int) []Answer {
	var answers []Answer
	for _, q := range r.Queries {
		effects, contrasts := queryTables(q, r.Level, rows)
		a := Answer{Name: q.Name, Verdict: q.Verdict, Do: q.Do, Outcome: q.Outcome, Given: q.Given, Tables: []Table{effects}}
		a.Question = "P(" + strings.Join(q.Outcome, ", ") + " | " + strings.Join(append([]string{"do(" + strings.Join(q.Do, ", ") + ")"}, q.Given...), ", ") + ")"
		a.Sentence = querySentence(q, r.Level)
		if len(contrasts.Rows) > 0 {
			a.Tables = append(a.Tables, contrasts)
		}
		answers = append(answers, a)
	}
	for _, p := range r.Policies {
		a := Answer{Name: p.Name, Verdict: p.Verdict, Do: []string{p.Action}, Outcome: []string{p.Outcome}, Given: p.Context}
		a.Question = "A policy that sets " + p.Action
		if len(p.Context) > 0 {
			a.Question += " by " + List(p.Context)
		} else if len(p.Contexts) == 1 {
			a.Question += " to " + choice(p.Contexts[0].Choose)
		}
		a.Sentence, a.Tables = policySentence(p, r.Level), policyTables(p, r.Level, rows)
		answers = append(answers, a)
	}
	return answers
}

// Basis says what an answer's formula follows from, or nothing.
func Basis(v result.Verdict) string {
	return map[identify.Basis]string{
		identify.ByAssignment:        "It follows from the declared assignment, whatever the rest of the graph is.",
		identify.ByNotCause:          "It follows from what the job declares cannot be a cause, whatever the rest of the graph is.",
		identify.ByGraph:             "It holds in every causal diagram that fits the graph.",
		identify.ByGraphAndKnowledge: "It holds in every causal diagram that fits the graph and the job's knowledge.",
	}[identify.Basis(v.Basis)]
}

// Agreement says how often half of the rows led to the same answer, or nothing.
func Agreement(v result.Verdict) string {
	switch {
	case v.Stability == nil:
		return ""
	case v.Formula == nil:
		return Share(*v.Stability) + " of the graphs learned from random halves of the rows give no formula either."
	}
	return Share(*v.Stability) + " of the graphs learned from random halves of the rows give this formula."
}

// querySentence words the comparison that is most clearly not zero.
func querySentence(q result.Query, level float64) string {
	do, outcome := List(q.Do), List(q.Outcome)
	lead := ""
	if q.Status == result.NotIdentified {
		lead = fmt.Sprintf("The data cannot pin down what setting %s does to %s. ", do, outcome)
	}
	hidden := redundantLevel(q)
	contrasts := slices.DeleteFunc(slices.Clone(q.Contrasts), func(c result.Contrast) bool { return hidden(c.Outcome) })
	if len(contrasts) == 0 {
		return lead + fmt.Sprintf("There is no second level of %s to compare with.", do)
	}
	if span, none := noEffect(contrasts); none {
		return noEffectSentence(q, span, level)
	}
	c := slices.MaxFunc(contrasts, func(a, b result.Contrast) int { return compareClarity(a.Value, b.Value) })
	versus := pick(c.Versus, q.Do)
	for i, label := range versus {
		versus[i] = quoted(label)
	}
	s := change{
		cause:  fmt.Sprintf("setting %s rather than %s", each(c.Do, q.Do, " to "), List(versus)),
		object: "the chance that " + each(c.Outcome, q.Outcome, " is "),
		figure: Points.Figure(c.Value), status: q.Status, level: level,
	}
	if len(q.Given) > 0 {
		s.cause = "where " + each(c.Given, q.Given, " is ") + ", " + s.cause
	}
	if from, to := estimateAt(q, c, c.Versus), estimateAt(q, c, c.Do); from != nil && to != nil {
		s.fromTo = Chance.Number(from) + " to " + Chance.Number(to)
	}
	text := lead + s.String()
	switch n := len(contrasts); {
	case n == 1:
	case holdsZero(Span(c.Value)):
		text += fmt.Sprintf(" Each of the %s leaves the direction open.", Count(n, "comparison"))
	case n == 2:
		text += " That is the clearer of 2 comparisons."
	default:
		text += fmt.Sprintf(" That is the clearest of %s.", Count(n, "comparison"))
	}
	return text
}

// noEffect reports whether all estimates are zero, and returns the hull of the spans.
func noEffect(contrasts []result.Contrast) (hull result.Interval, none bool) {
	for _, c := range contrasts {
		if c.Estimate != nil {
			if math.Abs(*c.Estimate) > negligible {
				return hull, false
			}
			none = true
		}
		if span := Span(c.Value); span != nil {
			hull = result.Interval{min(hull[0], span[0]), max(hull[1], span[1])}
		}
	}
	return hull, none
}

func noEffectSentence(q result.Query, hull result.Interval, level float64) string {
	do, outcome := List(q.Do), List(q.Outcome)
	if len(q.Given) > 0 {
		outcome += " at any level of " + List(q.Given)
	}
	if identify.Basis(q.Basis) == identify.ByNotCause {
		return fmt.Sprintf("By the job's knowledge, setting %s does not change %s.", do, outcome)
	}
	text := fmt.Sprintf("No effect of %s on %s was found", do, outcome)
	if q.Status == result.Uncertain {
		text = fmt.Sprintf("The graph, which is in doubt, shows no effect of %s on %s", do, outcome)
	}
	if hull[1]-hull[0] > negligible {
		text += fmt.Sprintf(", but changes of %s percentage points cannot be ruled out", Points.Figure(result.Value{Interval: &hull}).Range())
		if q.Contrasts[0].Interval != nil {
			text += " at " + Level(level)
		}
	}
	return text + "."
}

func holdsZero(span *result.Interval) bool { return span != nil && span[0] <= 0 && span[1] >= 0 }

// compareClarity prefers the value that is surely further from zero. Among those that may be zero
// it prefers the largest estimate, and then the widest span, so that the sentence understates no doubt.
func compareClarity(a, b result.Value) int {
	clarity := func(v result.Value) []float64 {
		var distance, size, width float64
		if v.Estimate != nil {
			size = 1 + math.Abs(*v.Estimate)
		}
		if span := Span(v); span != nil {
			distance, width = max(span[0], -span[1], 0), span[1]-span[0]
		}
		return []float64{distance, size, width}
	}
	return slices.Compare(clarity(a), clarity(b))
}

func estimateAt(q result.Query, c result.Contrast, do result.Levels) *float64 {
	for _, e := range q.Effects {
		if maps.Equal(e.Do, do) && maps.Equal(e.Given, c.Given) && maps.Equal(e.Outcome, c.Outcome) {
			return e.Estimate
		}
	}
	return nil
}

// measure is what a policy's value is called, and how it and its lift are written.
type measure struct {
	name        string
	value, lift Unit
}

// measureOf calls a utility a chance if it is 1 for one level and 0 for the others.
func measureOf(p result.Policy) measure {
	paid := slices.DeleteFunc(slices.Collect(maps.Keys(p.Utility)), func(level string) bool { return p.Utility[level] == 0 })
	if len(paid) == 1 && p.Utility[paid[0]] == 1 {
		return measure{"chance that " + p.Outcome + " is " + quoted(paid[0]), Chance, Points}
	}
	return measure{"mean utility of " + p.Outcome, Utility, Gain}
}

func policySentence(p result.Policy, level float64) string {
	m := measureOf(p)
	s := change{
		cause: "choosing " + p.Action + " by this policy", object: "the " + m.name,
		figure: m.lift.Figure(p.Lift), status: p.Status, level: level,
	}
	if value := m.value.Figure(p.Value); p.Value.Estimate != nil {
		s.fromTo = value.Beside(&p.Logged) + " to " + value.Point()
	}
	text := s.String()
	if p.Status == result.NotIdentified {
		text = "The data cannot pin down what this policy is worth. " + text
	}
	if p.Learned {
		text += " It was chosen on half of the rows and valued on the rest."
	}
	return text
}

// change is the sentence "cause changes object by figure".
type change struct {
	cause, object, fromTo string
	figure                Figure
	status                result.Status
	level                 float64
}

func (c change) String() string {
	f, span := c.figure, Span(c.figure.Value)
	unit := ""
	if f.unit == Points {
		unit = " percentage points"
	}
	rangeName := rangeHeading(f.Value, c.status, c.level)
	var text string
	switch {
	case f.Estimate == nil && span == nil:
		text = fmt.Sprintf("no rows show how %s changes %s.", c.cause, c.object)
	case f.Estimate == nil:
		text = fmt.Sprintf("%s changes %s by anything from %s%s (%s).", c.cause, c.object, f.Range(), unit, rangeName)
		if c.status != result.NotIdentified {
			text += " No rows support a single estimate."
		}
	default:
		unclear := holdsZero(span)
		verb, amount, between := "changes", f.Point(), f.Range()
		if !unclear && math.Abs(*f.Estimate) > negligible {
			verb, amount = "raises", f.size(*f.Estimate)
			if *f.Estimate < 0 {
				verb = "lowers"
			}
			if span != nil {
				near, far := math.Abs(span[0]), math.Abs(span[1])
				between = f.size(min(near, far)) + " to " + f.size(max(near, far))
			}
		}
		text = fmt.Sprintf("%s %s %s by %s%s", c.cause, verb, c.object, amount, unit)
		if span != nil {
			text += fmt.Sprintf(" (%s %s)", rangeName, between)
		}
		if unclear {
			text += ", which cannot be told from no change"
		} else if c.fromTo != "" {
			text += ", from " + c.fromTo
		}
		text += "."
		if c.status == result.Uncertain {
			text = "provisionally, " + text
		}
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
