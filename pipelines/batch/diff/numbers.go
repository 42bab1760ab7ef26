package diff

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dopag/dopag/pipelines/result"
)

// An answer is a query or a policy.
type answer struct {
	name string
	result.Verdict
	numbers []number
}

type number struct {
	kind    Kind
	subject string
	result.Value
}

func answers(r *result.Result) map[string]answer {
	found := map[string]answer{}
	for _, q := range r.Queries {
		a := answer{name: q.Name, Verdict: q.Verdict}
		for _, e := range q.Effects {
			a.numbers = append(a.numbers, number{Effect, probability(e.Outcome, e.Do, e.Given), e.Value})
		}
		for _, c := range q.Contrasts {
			a.numbers = append(a.numbers, number{Contrast, probability(c.Outcome, c.Do, c.Given) + " minus that at " + spell(c.Versus), c.Value})
		}
		found[q.Name] = a
	}
	for _, p := range r.Policies {
		found[p.Name] = answer{p.Name, p.Verdict, []number{{Lift, "lift", p.Lift}, {Value, "value", p.Value}}}
	}
	return found
}

func probability(outcome, do, given result.Levels) string {
	condition := "do(" + spell(do) + ")"
	if len(given) > 0 {
		condition += ", " + spell(given)
	}
	return "P(" + spell(outcome) + " | " + condition + ")"
}

// spell quotes what could be read two ways, since numbers are matched by their text.
func spell(levels result.Levels) string {
	quote := func(text string) string {
		if strings.ContainsAny(text, `,="|`) {
			return fmt.Sprintf("%q", text)
		}
		return text
	}
	var parts []string
	for _, name := range keys(levels) {
		parts = append(parts, quote(name)+"="+quote(levels[name]))
	}
	return strings.Join(parts, ", ")
}

// span returns where a value lies before sampling error: at its estimate, or else within its bounds.
func span(v result.Value) (at result.Interval, known bool) {
	switch {
	case v.Estimate != nil:
		return result.Interval{*v.Estimate, *v.Estimate}, true
	case v.Bounds != nil:
		return *v.Bounds, true
	}
	return at, false
}

// A match is one quantity in two results.
type match struct {
	before, after number
	from, to      result.Interval
}

func pair(a, b answer) (pairs []match) {
	earlier := map[string]number{}
	for _, n := range a.numbers {
		earlier[n.subject] = n
	}
	for _, n := range b.numbers {
		from, was := span(earlier[n.subject].Value)
		if to, is := span(n.Value); was && is {
			pairs = append(pairs, match{earlier[n.subject], n, from, to})
		}
	}
	return pairs
}

// Rounding is the least distance between two numbers that counts.
const Rounding = 1e-9

// moved tests the gap between the two spans against the standard errors that their intervals imply on
// the facing sides, as for independent samples. Bonferroni's correction for the answer's count
// of numbers keeps an answer that has not changed from being reported more often than the level allows.
func (m match) moved(levelBefore, levelAfter float64, count int) bool {
	z := func(level float64, tests int) float64 {
		return distuv.UnitNormal.Quantile(1 - (1-min(max(level, 0.01), 1-1e-9))/2/float64(tests))
	}
	standardError := func(v result.Value, at result.Interval, side int, level float64) float64 {
		if v.Interval == nil {
			return 0
		}
		return math.Abs(v.Interval[side]-at[side]) / z(level, 1)
	}
	gap, side := m.to[0]-m.from[1], 1
	if gap <= 0 {
		gap, side = m.from[0]-m.to[1], 0
	}
	noise := math.Hypot(standardError(m.before.Value, m.from, side, levelBefore), standardError(m.after.Value, m.to, 1-side, levelAfter))
	return gap > Rounding+noise*z(levelAfter, count)
}

func (m match) change(a, b answer) Change {
	return Change{
		Kind: m.after.kind, Answer: b.name, Subject: m.after.subject,
		Before: describe(m.before.Value, a.Status), After: describe(m.after.Value, b.Status), Old: &m.before.Value, New: &m.after.Value,
	}
}

func describe(v result.Value, status result.Status) string {
	at, _ := span(v)
	text := fmt.Sprintf("%.4g", at[0])
	if v.Estimate == nil {
		text += fmt.Sprintf(" to %.4g", at[1])
	}
	if v.Interval != nil {
		text += fmt.Sprintf(" [%.4g, %.4g]", v.Interval[0], v.Interval[1])
	}
	return fmt.Sprintf("%s (%s)", text, strings.ReplaceAll(string(status), "_", " "))
}

// Drift is the largest move among the numbers of one query or policy.
type Drift struct {
	Distance float64
	Largest  Change
	Compared int // how many numbers both results have
}

// Drifts measures each answer that both results have, whatever its sampling error.
// Where there is no estimate, the ends of the bounds are measured.
func Drifts(before, after *result.Result) map[string]Drift {
	drifts, was := map[string]Drift{}, answers(before)
	for name, b := range answers(after) {
		a, ok := was[name]
		if !ok {
			continue
		}
		var d Drift
		for _, m := range pair(a, b) {
			if distance := max(math.Abs(m.to[0]-m.from[0]), math.Abs(m.to[1]-m.from[1])); d.Compared == 0 || distance > d.Distance+Rounding {
				d.Distance, d.Largest = distance, m.change(a, b)
			}
			d.Compared++
		}
		drifts[name] = d
	}
	return drifts
}
