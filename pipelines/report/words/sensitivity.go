package words

import (
	"fmt"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/result"
)

// Sensitivity is how an effect would fare under a hidden cause. It is empty if there is no effect to lose.
type Sensitivity struct {
	Sentence    string
	TippingOdds float64
	Title       string // of a plot of [result.Adjustment.Sensitivity]
	Unit        Unit
}

// sensitivity words the tipping odds of an effect, which may be called a lift. The subject names it among several, or is empty.
func (a Answer) sensitivity(c result.Companions, effect, subject string, unit Unit, level float64) Sensitivity {
	if c.TippingOdds == nil || *c.TippingOdds <= 1 {
		return Sensitivity{}
	}
	if c.Adjusted != nil {
		effect = "adjusted " + effect
	}
	if subject != "" {
		effect += " (" + subject + ")"
	}
	text := fmt.Sprintf("it would take a hidden cause that moves the odds of %s by a factor of %s to explain away the %s", List(a.Do), Factor(*c.TippingOdds), effect)
	if identify.Basis(a.Basis) == identify.ByAssignment && c.Adjusted == nil {
		text = "were the assignment not as declared, " + text
	}
	if a.Adjustment != nil && len(a.Adjustment.Benchmarks) > 0 {
		strongest := a.Adjustment.Benchmarks[0]
		text += fmt.Sprintf("; the strongest recorded covariate, %s, moves them by %s", strongest.Covariate, Factor(strongest.Odds))
	}
	return Sensitivity{
		Sentence: capitalised(text) + ".", TippingOdds: *c.TippingOdds, Unit: unit,

		Title: fmt.Sprintf("The %s interval of the %s as a hidden cause grows%s", Level(level), effect, unit.suffix()),
	}
}
