package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/batch/internal/diff"
	"github.com/dopag/dopag/pipelines/result"
)

// side is where a value must lie, from a limit.
type side string

const (
	above side = "above"
	below side = "below"
)

// threshold is a limit that the whole of an interval must clear.
type threshold struct {
	limit    float64
	side     side
	readOnce bool
}

// comparison is a contrast, a lift or a difference, with what to call it.
type comparison struct {
	subject string
	result.Value
}

func (t threshold) interval(c comparison) *result.Interval {
	if t.readOnce {
		return c.Interval
	}
	return c.Anytime
}

// clearance is above 0 just if the comparison passes.
func (t threshold) clearance(c comparison) float64 {
	switch i := t.interval(c); {
	case i == nil:
		return math.Inf(-1)
	case t.side == above:
		return i[0] - t.limit
	default:
		return t.limit - i[1]
	}
}

// judge words the worst of some comparisons. Since all must pass, their number needs no allowance (Berger 1982).
func (t threshold) judge(v result.Verdict, all ...comparison) (passed bool, message string) {
	worst := slices.MinFunc(all, func(a, b comparison) int { return cmp.Compare(t.clearance(a), t.clearance(b)) })
	i, looks := t.interval(worst), ", allowing for a look every night"
	if i == nil {
		return false, worst.subject + " has no interval"
	}
	if t.readOnce {
		looks = ""
	}
	return t.clearance(worst) > 0, fmt.Sprintf("%s lies between %s and %s (%s%s), and must be %s %v",
		worst.subject, diff.Figure(i[0]), diff.Figure(i[1]), status(v), looks, t.side, t.limit)
}

// judgeQuery judges every contrast of the mean, or of the second of two levels.
func (t threshold) judgeQuery(q result.Query) (passed bool, message string) {
	level, ok := q.Metric()
	switch {
	case len(q.Moved) > 0:
		return false, fmt.Sprintf("the treatment may change %s, so its contrasts compare different units and are no effects", strings.Join(q.Moved, ", "))
	case ok && q.Slope != nil && len(q.At[q.Do[0]]) < 2:
		return t.judgeSlopes(q, level)
	case len(q.Contrasts) == 0:
		return false, "it has no second treatment to compare with"
	case !ok:
		return false, "its outcome is neither a number nor of two levels; list it in data.numeric, or merge its levels with data.recode"
	}
	var all []comparison
	for _, c := range q.Contrasts {
		if c.Outcome[q.Outcome[0]] != level {
			continue
		}
		subject := fmt.Sprintf("the effect of %s against %s", c.Do.Spell(), c.Versus.Spell())
		if len(q.Given) > 0 {
			subject += " given " + c.Given.Spell()
		}
		all = append(all, comparison{subject, c.Value})
	}
	return t.judge(q.Verdict, all...)
}

// judgeSlopes judges a dose whose job picks no doses to compare: by its slope, overall and at each level of the conditions.
func (t threshold) judgeSlopes(q result.Query, level string) (passed bool, message string) {
	all := []comparison{{"the slope", q.Slope.Value}}
	for _, s := range q.Slopes {
		if len(s.Given) > 0 && s.Outcome[q.Outcome[0]] == level {
			all = append(all, comparison{"the slope given " + s.Given.Spell(), s.Value})
		}
	}
	return t.judge(q.Verdict, all...)
}

// judgeLead judges the value of one policy less that of a rival.
func (t threshold) judgeLead(differences []result.Difference, policy, rival string) (passed bool, message string) {
	for _, d := range differences {
		switch {
		case d.Policy == rival && d.Versus == policy:
			d.Interval, d.Anytime = negated(d.Interval), negated(d.Anytime)
		case d.Policy != policy || d.Versus != rival:
			continue
		}
		return t.judge(result.Verdict{Status: d.Status}, comparison{"its lead over " + rival, d.Value})
	}
	return false, fmt.Sprintf("so many policies are compared only with the first; list %s first", rival)
}

func negated(i *result.Interval) *result.Interval {
	if i == nil {
		return nil
	}
	return &result.Interval{0 - i[1], 0 - i[0]}
}
