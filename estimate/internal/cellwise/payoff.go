package cellwise

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
)

// payoff is a [Utility] on a grid.
type payoff struct {
	event     int       // the one outcome that is worth 1, if there are no worths
	worths    []float64 // by outcome
	ascending []int     // the outcomes by worth
	cost      []float64
	gross     inference.Interval // the least and the greatest worth
	possible  inference.Interval // the same, less any cost
}

func newPayoff(u *estimand.Utility, g grid, outcomeAt func([]dataset.Level) int, knots []float64) (*payoff, error) {
	p := &payoff{worths: u.Worth, cost: u.Cost, gross: inference.AnyProbability}
	if u.Event != nil {
		if p.event = outcomeAt(u.Event); p.event < 0 {
			return nil, fmt.Errorf("the outcomes have no levels %v", u.Event)
		}
	} else {
		if u.Worth == nil {
			p.worths = knots
		}
		if len(p.worths) != g.outcome.Size {
			return nil, fmt.Errorf("there are %d utilities for %d levels of the outcome", len(p.worths), g.outcome.Size)
		}
		p.gross = inference.Interval{Low: slices.Min(p.worths), High: slices.Max(p.worths)}
		for y := range p.worths {
			p.ascending = append(p.ascending, y)
		}
		slices.SortStableFunc(p.ascending, func(a, b int) int { return cmp.Compare(p.worths[a], p.worths[b]) })
	}
	if p.possible = p.gross; p.cost != nil {
		p.possible = p.gross.Minus(inference.Interval{Low: slices.Min(p.cost), High: slices.Max(p.cost)})
	}
	return p, nil
}

func (p *payoff) worth(y int) float64 {
	switch {
	case p.worths != nil:
		return p.worths[y]
	case y == p.event:
		return 1
	}
	return 0
}

// net takes the cost of the treatment x off a range.
func (p *payoff) net(r inference.Interval, x int) inference.Interval {
	if p.cost == nil {
		return r
	}
	return r.Minus(inference.Interval{Low: p.cost[x], High: p.cost[x]})
}

// mean returns the range of the mean worth over all distributions within the block's ranges:
// what the lower limits leave of 1 fills the worst outcomes first, or the best.
func (p *payoff) mean(block []inference.Interval) inference.Interval {
	if p.worths == nil {
		return block[p.event]
	}
	var m inference.Interval
	whole := total(block)
	down := lacking(whole.Low)
	up := down
	for i, worse := range p.ascending {
		better := p.ascending[len(block)-1-i]
		toWorse, toBetter := min(down, max(0, block[worse].Width())), min(up, max(0, block[better].Width()))
		down, up = down-toWorse, up-toBetter
		m.Add(1, inference.Interval{Low: (block[worse].Low + toWorse) * (p.worths[worse] - p.gross.Low), High: (block[better].Low + toBetter) * (p.worths[better] - p.gross.Low)})
	}
	if whole.Width() == 0 {
		m.High = m.Low // the two sums differ by rounding alone
	}
	return inference.Interval{Low: p.gross.Low + m.Low, High: p.gross.Low + m.High}
}
