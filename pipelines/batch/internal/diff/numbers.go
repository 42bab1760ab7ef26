package diff

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pipelines/result"
)

// span returns where a value lies before sampling error: at its estimate, or else within its bounds.
func span(v *result.Value) (at result.Interval, known bool) {
	switch {
	case v == nil:
	case v.Estimate != nil:
		return result.Interval{*v.Estimate, *v.Estimate}, true
	case v.Bounds != nil:
		return *v.Bounds, true
	}
	return at, false
}

// A match is one quantity in two results.
type match struct{ before, after number }

// spans returns where the quantity was and is, if both results say.
func (m match) spans() (from, to result.Interval, known bool) {
	from, was := span(m.before.Value)
	to, is := span(m.after.Value)
	return from, to, was && is
}

func pair(a, b answer) (pairs []match) {
	earlier := map[string]number{}
	for n := range a.numbers {
		earlier[n.subject] = n
	}
	pairs = make([]match, 0, len(earlier))
	for n := range b.numbers {
		if old, ok := earlier[n.subject]; ok {
			pairs = append(pairs, match{old, n})
		}
	}
	return pairs
}

// beside pairs the ratios and companions.
func (m match) beside() (pairs []match) {
	earlier := m.before.beside()
	for i, n := range m.after.beside() {
		if n.Value != nil {
			n.subject = m.after.subject + n.subject
			pairs = append(pairs, match{earlier[i], n})
		}
	}
	return append(pairs, m.events()...)
}

// Rounding is the least distance between two numbers that counts, as a share of them if they exceed 1.
const Rounding = 1e-9

// A test says whether a number has moved. It holds the gap between two spans against the standard errors
// that their intervals imply on the facing sides, as for independent samples.
type test struct {
	before, after float64 // the standard errors in half of each result's intervals
	critical      float64
}

// newTest applies Bonferroni's correction for an answer's count of numbers, so that an answer
// that has not changed is reported no more often than the level allows.
func newTest(levelBefore, levelAfter float64, count int) test {
	z := func(level float64, tests int) float64 {
		return -portable.NormalQuantile((1 - min(max(level, 0.01), 1-1e-9)) / 2 / float64(max(1, tests)))
	}
	return test{z(levelBefore, 1), z(levelAfter, 1), z(levelAfter, count)}
}

func (t test) moved(m match) bool {
	from, to, known := m.spans()
	if !known {
		return false
	}
	variance := func(v *result.Value, at result.Interval, side int, z float64) float64 {
		if v.Interval == nil {
			return 0
		}
		standardError := (v.Interval[side] - at[side]) / z
		return float64(standardError * standardError)
	}
	gap, side := to[0]-from[1], 1
	if gap <= 0 {
		gap, side = from[0]-to[1], 0
	}
	noise := math.Sqrt(variance(m.before.Value, from, side, t.before) + variance(m.after.Value, to, 1-side, t.after))
	return gap-float64(noise*t.critical) > Rounding*max(1, math.Abs(to[0]))
}

// moves lists the numbers of an answer that moved beyond their sampling error. A ratio or a companion
// is listed only if the number that it stands beside is not.
func moves(a, b answer, levelBefore, levelAfter float64) (changes []Change) {
	pairs, count := pair(a, b), 0
	for _, m := range pairs {
		for _, m := range append(m.beside(), m) {
			if _, _, known := m.spans(); known {
				count++
			}
		}
	}
	t := newTest(levelBefore, levelAfter, count)
	for _, m := range pairs {
		if t.moved(m) {
			changes = append(changes, m.change(a, b))
			continue
		}
		for _, side := range m.beside() {
			if t.moved(side) {
				side.before.companions, side.after.companions = m.before.companions, m.after.companions
				changes = append(changes, side.change(a, b))
			}
		}
	}
	return changes
}

func (m match) change(a, b answer) Change {
	return Change{
		Kind: m.after.kind, Answer: b.name, Subject: m.after.subject,
		Before: m.before.describe(a.Status), After: m.after.describe(b.Status), Old: m.before.Value, New: m.after.Value,
	}
}

// Figure writes x to four significant digits, and a large mean in full.
func Figure(x float64) string {
	if size := math.Abs(x); size >= 1000 && size < 1e15 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

func (n number) describe(status result.Status) string {
	at, _ := span(n.Value)
	text := Figure(at[0])
	if n.Estimate == nil {
		text += " to " + Figure(at[1])
	}
	if n.Interval != nil {
		text += fmt.Sprintf(" [%s, %s]", Figure(n.Interval[0]), Figure(n.Interval[1]))
	}
	text += " (" + plain(status)
	if c := n.companions; c != nil && c.TippingOdds != nil {
		text += fmt.Sprintf(", tipping odds %.3g", *c.TippingOdds)
	}
	return text + ")"
}

// Drift is the largest move among the numbers of one query or policy, in their own units.
type Drift struct {
	Distance float64
	Largest  Change
	Compared int      // how many numbers both results have
	Gone     []string // the numbers that only the earlier result has
}

// Drifts measures each answer that both results have, whatever its sampling error.
// Where there is no estimate, the ends of the bounds are measured. Ratios and companions do not count.
func Drifts(before, after *result.Result) map[string]Drift {
	drifts, was := map[string]Drift{}, answers(before)
	for name, b := range answers(after) {
		a, ok := was[name]
		if !ok {
			continue
		}
		var d Drift
		compared := map[string]bool{}
		for _, m := range pair(a, b) {
			from, to, known := m.spans()
			if !known {
				continue
			}
			if distance := max(math.Abs(to[0]-from[0]), math.Abs(to[1]-from[1])); d.Compared == 0 || distance > d.Distance+Rounding {
				d.Distance, d.Largest = distance, m.change(a, b)
			}
			d.Compared, compared[m.before.subject] = d.Compared+1, true
		}
		for n := range a.numbers {
			if _, known := span(n.Value); known && !compared[n.subject] && (!picked(a.query) || n.kind == Slope && len(a.query.Given) == 0) {
				d.Gone = append(d.Gone, n.subject)
			}
		}
		drifts[name] = d
	}
	return drifts
}
