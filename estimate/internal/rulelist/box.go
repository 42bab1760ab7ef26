package rulelist

import (
	"slices"

	"github.com/dopag/dopag/estimate/internal/estimand"
)

// box holds the rows that lie in all of its regions, which are of different columns.
type box []region

const maxConditions = 3

func (b box) holds(row int32) bool {
	for _, r := range b {
		if !r.has[r.bins[row]] {
			return false
		}
	}
	return true
}

func (b box) worded() (conditions []estimand.Condition) {
	for _, r := range b {
		conditions = append(conditions, r.worded())
	}
	return conditions
}

// gains has what some rows would gain by lying in a box.
type gains struct {
	rows   []int32
	values []float64
}

// sides returns the sum of the gains, and the sum of the losses.
func (g gains) sides() (up, down float64) {
	for _, v := range g.values {
		up, down = up+max(v, 0), down-min(v, 0)
	}
	return up, down
}

// balanced scales the losses to match the gains. A small box can then be approached one
// condition at a time, although no single condition would gain anything.
func (g gains) balanced() gains {
	up, down := g.sides()
	scaled := gains{g.rows, slices.Clone(g.values)}
	for i, v := range g.values {
		if v < 0 {
			scaled.values[i] = v * up / down
		}
	}
	return scaled
}

// newBox returns the best box that local search finds from nothing, with its gain.
func (s *search) newBox(g gains) (box, float64) {
	start, _ := s.bestBox(nil, g.balanced())
	return s.bestBox(start, g)
}

// bestBox improves b by coordinate ascent: each step adds, moves or drops the condition that gains most.
// It returns the box with its gain, less the penalty for each condition.
func (s *search) bestBox(b box, g gains) (box, float64) {
	for {
		sums, inside := s.sums(b, g)
		gain := inside - float64(s.penalty*float64(len(b)))
		best, most := b, gain+s.penalty/100 // a margin, so that rounding cannot make a cycle
		consider := func(other box, sum float64) {
			if sum -= float64(s.penalty * float64(len(other))); sum > most && len(other) <= maxConditions {
				best, most = other, sum
			}
		}
		for j, c := range s.columns {
			others := slices.DeleteFunc(slices.Clone(b), func(r region) bool { return r.column == c })
			all := 0.0
			for _, sum := range sums[j] {
				all += sum
			}
			consider(others, all)
			if r, sum := s.bestRegion(c, sums[j]); sum > 0 {
				consider(append(slices.Clip(others), r), sum)
			}
		}
		if most <= gain+s.penalty/100 {
			return b, gain
		}
		b = best
	}
}

// sums returns, by column and bin, the gain of the rows that meet b on the other columns; and the gain of b.
func (s *search) sums(b box, g gains) (sums [][]float64, inside float64) {
	for _, c := range s.columns {
		sums = append(sums, make([]float64, c.size))
	}
	for i, row := range g.rows {
		failures := 0
		var failed *column
		for _, r := range b {
			if !r.has[r.bins[row]] {
				failures, failed = failures+1, r.column
			}
		}
		if failures > 1 {
			continue
		}
		for j, c := range s.columns {
			if failures == 0 || c == failed {
				sums[j][c.bins[row]] += g.values[i]
			}
		}
		if failures == 0 {
			inside += g.values[i]
		}
	}
	return sums, inside
}

// bestRegion returns the levels that gain or, for numbers, the best range. It never holds a missing value.
func (s *search) bestRegion(c *column, sums []float64) (r region, gain float64) {
	r = region{c, make([]bool, c.size)}
	sums = sums[:c.missing()]
	if !c.ordered() {
		for bin, sum := range sums {
			r.has[bin], gain = sum > 0, gain+max(sum, 0)
		}
		return r, gain
	}
	var from, to int
	var most float64
	for low := range sums {
		sum := 0.0
		for high := low; high < len(sums); high++ {
			sum += sums[high]
			merit := sum
			switch openBelow, openAbove := low == 0, high == len(sums)-1; {
			case openBelow && openAbove:
				continue // a condition needs a bound
			case !openBelow && !openAbove:
				merit -= s.penalty // a second bound must earn as much as a condition
			}
			if merit > most {
				from, to, most = low, high+1, merit
			}
		}
	}
	for bin := from; bin < to; bin++ {
		r.has[bin], gain = true, gain+sums[bin]
	}
	return r, gain
}
