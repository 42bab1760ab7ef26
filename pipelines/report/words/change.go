package words

import (
	"fmt"
	"math"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// change is the sentence "cause changes object by so much", for a contrast or a lift.
type change struct {
	result.Value
	scope         string // whom it is about, such as "where Z is “z”, "
	cause, object string
	unit          Unit
	figure        Figure
	from, to      *float64
	status        result.Status
	level         float64
	// It is the clearest of so many comparisons. Only simultaneous, which holds for them all, can settle its direction.
	comparisons  int
	simultaneous *result.Interval
}

// direction is 1 or −1 if the span lies on one side of zero, and otherwise 0.
func (u Unit) direction(span result.Interval) int {
	switch {
	case span[0] > u.noise:
		return 1
	case span[1] < -u.noise:
		return -1
	}
	return 0
}

// clarity is greater for the value that is surely further from zero. Among those that may be zero it
// is greater for the larger estimate, and then for the wider span, so that the sentence understates no doubt.
type clarity [4]float64

func clarityOf(v result.Value, simultaneous *result.Interval) (c clarity) {
	for i, span := range []*result.Interval{simultaneous, Span(v)} {
		if span != nil {
			c[i], c[3] = max(span[0], -span[1], 0), span[1]-span[0]
		}
	}
	if c[2] = -1; v.Estimate != nil {
		c[2] = math.Abs(*v.Estimate)
	}
	return c
}

func (c clarity) exceeds(other clarity) bool { return slices.Compare(c[:], other[:]) > 0 }

// headline words the change as the answer to a question, such as "what this policy is worth".
func (c change) headline(v result.Verdict, question string) string {
	switch {
	case v.Status != result.NotIdentified && c.Estimate == nil && Span(c.Value) != nil:
		return c.after("") + " No rows support a single estimate."
	case v.Status != result.NotIdentified:
		return c.after("")
	case v.Adjustment != nil && v.Adjustment.HiddenOdds > 1:
		return c.after(fmt.Sprintf("with hidden causes as strong as the job allows (hidden_odds %g), ", v.Adjustment.HiddenOdds))
	case c.direction() != 0:
		return "The data give the direction, but not the size. " + c.after("")
	}
	return "The data cannot pin down " + question + ". " + c.after("")
}

// after completes a sentence that starts with the premise, which may be empty.
func (c change) after(premise string) string {
	if c.status == result.Uncertain && c.Estimate != nil && c.direction() != 0 {
		premise = "provisionally, " + premise
	}
	return sentences(capitalised(premise+c.scope+c.claim()), c.multiplicity())
}

func (c change) claim() string {
	f, span := c.figure, Span(c.Value)
	unit := ""
	if c.unit.points() {
		unit = " percentage points"
	}
	name := rangeHeading(c.Value, c.status, c.level)
	estimate := "estimate"
	if c.status == result.Uncertain {
		estimate = "provisional estimate"
	}
	verb := map[int]string{1: "raises", -1: "lowers"}[c.direction()]
	switch {
	case c.Estimate == nil && span == nil:
		return fmt.Sprintf("no rows show how %s changes %s.", c.cause, c.object)
	case span == nil:
		return fmt.Sprintf("the %s is that %s changes %s by %s%s%s. It has no interval, so that may be chance.", estimate, c.cause, c.object, f.Point(), unit, c.fromTo(f))
	case c.Estimate == nil && verb == "":
		return fmt.Sprintf("%s may change %s by anything from %s%s (%s).", c.cause, c.object, f.Range(), unit, name)
	case c.Estimate == nil:
		return fmt.Sprintf("%s %s %s by anything from %s%s (%s).", c.cause, verb, c.object, f.sizes(*span), unit, name)
	case verb == "":
		return fmt.Sprintf("the data do not show whether %s raises or lowers %s: the %s is %s%s (%s %s).", c.cause, c.object, estimate, f.Point(), unit, name, f.Range())
	}
	return fmt.Sprintf("%s %s %s by %s%s (%s %s)%s.", c.cause, verb, c.object, f.size(*c.Estimate), unit, name, f.sizes(*span), c.fromTo(f))
}

func (c change) direction() int {
	span := Span(c.Value)
	if span == nil || c.simultaneous != nil && c.unit.direction(*c.simultaneous) == 0 {
		return 0
	}
	return c.unit.direction(*span)
}

// fromTo writes the two values that were compared, no less finely than their difference.
func (c change) fromTo(difference Figure) string {
	if c.from == nil || c.to == nil {
		return ""
	}
	ends := result.Interval{*c.from, *c.to}
	level := Unit{percent: c.unit.percent, noise: c.unit.noise}
	f := level.Figure(result.Value{Interval: &result.Interval{slices.Min(ends[:]), slices.Max(ends[:])}})
	f.last = min(f.last, max(difference.last, f.last-1))
	return ", from " + f.between(ends)
}

// multiplicity says what it means that the change was picked from several.
func (c change) multiplicity() string {
	span := Span(c.Value)
	if c.comparisons <= 1 {
		return ""
	}
	picked := "That is the clearest of " + Count(c.comparisons, "comparison")
	if c.comparisons == 2 {
		picked = "That is the clearer of 2 comparisons"
	}
	switch {
	case span == nil:
		return "That is the largest of " + Count(c.comparisons, "comparison") + "."
	case c.unit.direction(*span) == 0:
		return fmt.Sprintf("Each of the %s leaves the direction open.", Count(c.comparisons, "comparison"))
	case c.direction() == 0:
		return fmt.Sprintf("%s, and may be chance: allowing for their number, the interval is %s.", picked, c.figure.between(*c.simultaneous))
	}
	return picked + ", and its direction holds after allowing for that."
}
