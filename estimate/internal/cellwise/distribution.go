package cellwise

import (
	"context"

	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
	"github.com/dopag/dopag/pag"
)

// distribution is the range of P(y | do(x), z) at each row of a grid.
type distribution struct {
	grid
	ranges []inference.Interval
	// update computes the ranges under the present weights of the counts.
	update func()
	// identified says that the ranges are points wherever rows support them.
	identified bool
	// ignored has the treatments on which the ranges do not depend.
	ignored pag.Set
	// beforeResampling, if set, fixes what must not vary from one resample to the next.
	beforeResampling func(context.Context, inference.Resampling) error
}

func newDistribution(g grid) *distribution {
	return &distribution{grid: g, ranges: make([]inference.Interval, g.do.Size*g.given.Size*g.outcome.Size)}
}

func (d *distribution) block(b int) []inference.Interval {
	return d.ranges[b*d.outcome.Size:][:d.outcome.Size]
}

// total adds up the ranges of the outcomes of a block.
func total(block []inference.Interval) (sum inference.Interval) {
	for _, r := range block {
		sum.Add(1, r)
	}
	return sum
}

// completeFromBelow sets the upper limits of a block from its lower
// ones: any outcome may have all the mass that they leave over.
func completeFromBelow(block []inference.Interval) {
	mass := total(block).Low
	rest := lacking(mass)
	for i := range block {
		if mass > 1+rounding {
			block[i].Low /= mass
		}
		block[i].High = block[i].Low + rest
	}
}

// grid lays out the rows of an answer. A block is one combination of treatments
// and conditions, the latter changing faster, and has a row for each outcome.
type grid struct{ do, given, outcome estimand.Axis }

func (g grid) blocks() estimand.Axis { return g.do.Times(g.given) }

func (g grid) rows() estimand.Axis { return g.blocks().Times(g.outcome) }
