package estimate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
)

// payoff is a [Utility] on a grid.
type payoff struct {
	event     int       // the one outcome that is worth 1, if there are no worths
	worths    []float64 // by outcome
	ascending []int     // the outcomes by worth
	cost      []float64
	gross     Interval // the least and the greatest worth
	possible  Interval // the same, less any cost
}

func newPayoff(u *Utility, g grid, outcomeAt func([]dataset.Level) int, knots []float64) (*payoff, error) {
	p := &payoff{worths: u.Worth, cost: u.Cost, gross: anyProbability}
	if u.Event != nil {
		if p.event = outcomeAt(u.Event); p.event < 0 {
			return nil, fmt.Errorf("the outcomes have no levels %v", u.Event)
		}
	} else {
		if u.Worth == nil {
			p.worths = knots
		}
		if len(p.worths) != g.outcome.size {
			return nil, fmt.Errorf("there are %d utilities for %d levels of the outcome", len(p.worths), g.outcome.size)
		}
		p.gross = Interval{slices.Min(p.worths), slices.Max(p.worths)}
		for y := range p.worths {
			p.ascending = append(p.ascending, y)
		}
		slices.SortStableFunc(p.ascending, func(a, b int) int { return cmp.Compare(p.worths[a], p.worths[b]) })
	}
	if p.possible = p.gross; p.cost != nil {
		p.possible = p.gross.minus(Interval{slices.Min(p.cost), slices.Max(p.cost)})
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
func (p *payoff) net(r Interval, x int) Interval {
	if p.cost == nil {
		return r
	}
	return r.minus(Interval{p.cost[x], p.cost[x]})
}

// mean returns the range of the mean worth over all distributions within the block's ranges:
// what the lower limits leave of 1 fills the worst outcomes first, or the best.
func (p *payoff) mean(block []Interval) Interval {
	if p.worths == nil {
		return block[p.event]
	}
	var m Interval
	whole := total(block)
	down := lacking(whole.Low)
	up := down
	for i, worse := range p.ascending {
		better := p.ascending[len(block)-1-i]
		toWorse, toBetter := min(down, max(0, block[worse].Width())), min(up, max(0, block[better].Width()))
		down, up = down-toWorse, up-toBetter
		m.add(1, Interval{
			(block[worse].Low + toWorse) * (p.worths[worse] - p.gross.Low),
			(block[better].Low + toBetter) * (p.worths[better] - p.gross.Low),
		})
	}
	if whole.Width() == 0 {
		m.High = m.Low // the two sums differ by rounding alone
	}
	return Interval{p.gross.Low + m.Low, p.gross.Low + m.High}
}
