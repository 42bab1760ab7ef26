package estimate

import (
	"context"

	"github.com/dopag/dopag/pag"
)

// distribution is the range of P(y | do(x), z) at each row of a grid.
type distribution struct {
	grid
	ranges []Interval
	// update computes the ranges under the present weights of the counts.
	update func()
	// identified says that the ranges are points wherever rows support them.
	identified bool
	// ignored has the treatments on which the ranges do not depend.
	ignored pag.Set
	// beforeResampling, if set, fixes what must not vary from one resample to the next.
	beforeResampling func(context.Context, Resampling) error
}

func newDistribution(g grid) *distribution {
	return &distribution{grid: g, ranges: make([]Interval, g.do.size*g.given.size*g.outcome.size)}
}

func (d *distribution) block(b int) []Interval { return d.ranges[b*d.outcome.size:][:d.outcome.size] }

// total adds up the ranges of the outcomes of a block.
func total(block []Interval) (sum Interval) {
	for _, r := range block {
		sum.add(1, r)
	}
	return sum
}

// completeFromBelow sets the upper limits of a block from its lower
// ones: any outcome may have all the mass that they leave over.
func completeFromBelow(block []Interval) {
	mass := total(block).Low
	rest := lacking(mass)
	for i := range block {
		if mass > 1+rounding {
			block[i].Low /= mass
		}
		block[i].High = block[i].Low + rest
	}
}
