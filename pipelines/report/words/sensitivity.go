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
	Adjusted    bool // it is about the adjusted value
}

// sensitivity words the tipping odds of an effect, which may be called a lift. The subject names it among several, or is empty.
func (a *Answer) sensitivity(c result.Companions, effect, subject string, unit Unit, level float64) Sensitivity {
	if c.TippingOdds == nil || *c.TippingOdds <= 1 {
		return Sensitivity{}
	}
	if c.Adjusted != nil {
		effect = "adjusted " + effect
	}
	if subject != "" {
		effect += " (" + subject + ")"
	}
	format := "To explain the %s away, a hidden cause would have to move the odds of %s by a factor of %s"
	if identify.Basis(a.Basis) == identify.ByAssignment && c.Adjusted == nil {
		format = "The declared assignment allows no hidden cause. To explain the %s away, one would have to move the odds of %s by a factor of %s"
	}
	text := fmt.Sprintf(format, effect, List(a.Do), Factor(*c.TippingOdds))
	if a.Adjustment != nil && len(a.Adjustment.Benchmarks) > 0 {
		text += "; " + benchmark(a.Adjustment.Benchmarks, *c.TippingOdds)
	}
	return Sensitivity{text + ".", *c.TippingOdds, fmt.Sprintf("The %s interval of the %s as a hidden cause grows%s", Level(level), effect, unit.suffix()), unit, c.Adjusted != nil}
}

func benchmark(all []result.Benchmark, tipping float64) string {
	strongest := all[0]
	if strongest.Odds < tipping {
		return fmt.Sprintf("the strongest recorded covariate, %s, moves them by only %s", strongest.Covariate, Factor(strongest.Odds))
	}
	return fmt.Sprintf("the strongest recorded covariate, %s, moves them by %s, so one like it would be enough", strongest.Covariate, Factor(strongest.Odds))
}
