package words

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

// Scorecard sets side by side what one treatment does to several metrics.
type Scorecard struct {
	Treatment string
	Reference string // the level that the others are compared with
	Split     string // the arms' sizes, and their check
	Arms      bool   // there are several to compare
	Level     string
	Lines     []ScoreLine
	Omitted   int
	Note      string
	// Reasons and Suggestions are those of its queries, each said once.
	Reasons, Suggestions []result.Reason
}

// ScoreLine is one metric in one arm. Its intervals allow for all the lines.
type ScoreLine struct {
	Query, Metric, Arm string
	Status             result.Status
	Reference          string
	Change, Relative   Row
	// Direction is "higher" or "lower" if the interval settles that. Which of them is good is for the reader to say.
	Direction string
	varies    bool // the query also says who gains most
}

// Scorecards returns one for each treatment that has several metrics, cut to so many lines.
func Scorecards(r *result.Result, most int) (cards []Scorecard) {
	for i := range r.Queries {
		if q := &r.Queries[i]; len(q.Contrasts) > 0 && q.Contrasts[0].Scorecard != nil {
			at := slices.IndexFunc(cards, func(c Scorecard) bool { return c.Treatment == q.Do[0] })
			if at < 0 {
				at, cards = len(cards), append(cards, Scorecard{
					Treatment: q.Do[0], Reference: q.Contrasts[0].Versus[q.Do[0]], Split: cmp.Or(Split(q.Verdict), armSizes(q)), Level: Level(r.Level),
				})
			}
			cards[at].add(newQuery(q, r.Level, most))
		}
	}
	for i := range cards {
		c := &cards[i]
		c.Note = fmt.Sprintf("The intervals hold for all %s at once.", Count(len(c.Lines), "comparison"))
		if slices.ContainsFunc(c.Lines, func(l ScoreLine) bool { return l.Change.Unit.points() }) {
			c.Note += " A chance changes in percentage points."
		}
		c.Lines, c.Omitted = c.Lines[:min(len(c.Lines), most)], max(0, len(c.Lines)-most)
	}
	return cards
}

// Shows reports whether a query's lines say all that it asked.
func (s Scorecard) Shows(query string) bool {
	return slices.ContainsFunc(s.Lines, func(l ScoreLine) bool { return l.Query == query && !l.varies })
}

func (s *Scorecard) add(q *query) {
	s.Arms = len(q.contrasts) > 1
	s.Reasons, s.Suggestions = withNew(s.Reasons, q.Reasons), withNew(s.Suggestions, q.Suggestions)
	for _, i := range q.contrasts {
		c := &q.Contrasts[i]
		line := ScoreLine{Query: q.Name, Metric: strings.TrimPrefix(q.Name, s.Treatment+"-on-"), Arm: q.setting(c.Do), Status: q.Status, Reference: q.unit.Number(q.estimateAt(c, c.Versus))}
		line.varies = q.Variation != nil
		change := c.Value
		change.Interval = c.Scorecard.Interval
		line.Change, line.Relative = scored(change, q.unit.Difference(), q.Status), scored(relativeChange(c), relative(), q.Status)
		if span := change.Interval; span != nil {
			line.Direction = map[int]string{1: "higher", -1: "lower"}[q.unit.direction(*span)]
		}
		s.Lines = append(s.Lines, line)
	}
}

func withNew(known, more []result.Reason) []result.Reason {
	for _, r := range more {
		if !slices.ContainsFunc(known, func(k result.Reason) bool { return k.Message == r.Message }) {
			known = append(known, r)
		}
	}
	return known
}

func scored(v result.Value, unit Unit, status result.Status) Row {
	row := Row{Value: v, Unit: unit, Status: status, Figure: unit.Figure(v)}
	row.write()
	return row
}

// relativeChange returns the contrast's ratio less one, or no value.
func relativeChange(c *result.Contrast) (v result.Value) {
	if c.Ratio == nil || c.Ratio.Estimate == nil {
		return v
	}
	if v.Estimate = new(*c.Ratio.Estimate - 1); c.Scorecard.Ratio != nil {
		v.Interval = &result.Interval{c.Scorecard.Ratio[0] - 1, c.Scorecard.Ratio[1] - 1}
	}
	return v
}

// armSizes serves a treatment whose assignment implies no split.
func armSizes(q *result.Query) string {
	if q.Adjustment == nil || len(q.Adjustment.Weights) == 0 {
		return ""
	}
	var arms []string
	for _, w := range q.Adjustment.Weights {
		arms = append(arms, quoted(w.Do[q.Do[0]])+" has "+Count(w.Rows, "row"))
	}
	return List(arms) + "."
}

// Split gives the sizes of a trial's arms and the check of those, or nothing.
func Split(v result.Verdict) string {
	s := v.Split
	if s == nil {
		return ""
	}
	// share has one decimal, since a mismatch is often less than a point.
	share := func(x float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*x), ".0") + "%" }
	var arms, planned []string
	nearlyEven := true
	for _, a := range s.Arms {
		size := Count(a.Rows, "row")
		if a.Units > 0 {
			size = Count(a.Units, "unit")
		}
		arms = append(arms, fmt.Sprintf("%s has %s (%s)", quoted(a.Level), size, share(a.Share)))
		if nearlyEven = nearlyEven && math.Abs(float64(a.Share*float64(len(s.Arms)))-1) < 0.1; a.Planned != nil {
			planned = append(planned, share(*a.Planned))
		}
	}
	check := "The assignment has no `shares` to check that against."
	switch {
	case s.P != nil && s.Mismatch:
		check = fmt.Sprintf("That does not fit the plan of %s (%s).", few(planned), result.PValue(*s.P))
	case s.P != nil:
		check = fmt.Sprintf("That fits the plan of %s (%s).", few(planned), result.PValue(*s.P))
	case s.EvenP != nil && *s.EvenP >= 0.001:
		check = fmt.Sprintf("That fits an even split (%s).", result.PValue(*s.EvenP))
	case s.EvenP != nil && nearlyEven:
		check = fmt.Sprintf("If the plan was an even split, that is a mismatch (%s); state the assignment's `shares`.", result.PValue(*s.EvenP))
	}
	return few(arms) + ". " + check
}
