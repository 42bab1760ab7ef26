package robustness

import (
	"fmt"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// The codes of what is said about a dose, and about how an effect varies.
const (
	NoCommonDose  result.Code = "no_common_dose"
	MovedModifier result.Code = "moved_modifier"
	NoVariation   result.Code = "no_variation"
)

// unsupportedNumber words the lack of overlap, for some share of the units, of a target about a dose or at a point of a condition.
func unsupportedNumber(c *Case, fit *estimate.DoseFit, t estimate.Target, share string) *Doubt {
	names, term := c.Names(), t.Terms[0]
	x := c.Do.InWords(names)
	reason := func(format string, args ...any) result.Reason {
		return names.Reason(Unsupported, c.Do, format, args...)
	}
	const anyOutcome = " The interval allows for any outcome among them."
	switch {
	case t.At != nil:
		z := pag.SetOf(pag.Node(t.At.Var))
		return &Doubt{
			names.Reason(Unsupported, c.Do.Union(z), "Where %s is about %v, no rows show what %s does for %s of the units."+anyOutcome, z.InWords(names), t.At.Number, x, share),
			names.Reason(Unsupported, c.Do.Union(z), "Ask at other numbers of %s, with `at`.", z.InWords(names)),
		}
	case fit.Fixed():
		return &Doubt{
			reason("%s is fixed, or all but fixed, by what the answer adjusts for. Like units get the same, so no rows show what another would do.", x),
			reason("Let %s vary at random among like units, even by a little.", x),
		}
	case term.Slope:
		return &Doubt{
			reason("For %s of the units, all that are like them get about the same %s, so no rows show their slope. The interval allows for any that the outcome's range does.", share, x),
			reason("Ask about the other units alone, with data.where, or let %s vary at random among these.", x),
		}
	}
	remedy := "Let like units get more varied doses, or ask about some units alone, with data.where."
	if open := estimate.SpreadOf(c.Fits.Table, estimate.Columns(c.Do)[0]).OpenGrid(fit.Open, 20); len(open) > 1 && term.Dose != nil {
		remedy = "Ask at doses that all kinds of unit get, from about " + span(open) + ", or about some units alone, with data.where."
	} else if term.Dose == nil {
		remedy = "Keep the rules to doses that like units get: make a shift smaller, or stop it with at_least or at_most."
	}
	if term.Dose != nil {
		return &Doubt{reason("For %s of the units, those that are like them never get %s near %v."+anyOutcome, share, x, term.Dose.Plus), reason("%s", remedy)}
	}
	return &Doubt{reason("For %s of the units, the policy picks a value of %s that those like them never get."+anyOutcome, share, x), reason("%s", remedy)}
}

func span(numbers []float64) string { return fmt.Sprint(numbers[0], " to ", numbers[len(numbers)-1]) }
