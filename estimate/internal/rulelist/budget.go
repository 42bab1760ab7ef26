package rulelist

import (
	"math"
	"slices"

	"github.com/dopag/dopag/internal/linear"
)

// group is some units that get one action, with their mean score for each.
type group struct {
	weight float64
	means  []float64
}

// best returns the group's best action when each unit of cost has a further price. Ties go to the cheaper.
func (g group) best(cost []float64, price float64) (best int) {
	for a := range cost {
		if gain := g.means[a] - g.means[best] - float64(price*(cost[a]-cost[best])); gain > 0 || gain == 0 && cost[a] < cost[best] {
			best = a
		}
	}
	return best
}

// slack returns what is left of the budget for all groups, if each takes its best action at a price.
func (s *sample) slack(groups []group, price float64) (left float64) {
	for _, g := range groups {
		left += float64(g.weight * (*s.Budget - s.Cost[g.best(s.Cost, price)]))
	}
	return left
}

// prices brackets the Lagrange multiplier of the budget, which holds at the higher price. Both are 0 if it does not bind.
func (s *sample) prices(groups []group) (low, high float64) {
	if s.Budget == nil || s.slack(groups, 0) >= 0 {
		return 0, 0
	}
	for high = 1; s.slack(groups, high) < 0; {
		high *= 2
	}
	for high-low > 1e-6*high && high > 1e-100 {
		if middle := (low + high) / 2; s.slack(groups, middle) < 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return low, high
}

// allocate gives each rule its best action within the budget. What is then left pays
// for a dearer action in a random part of one rule, as in the fractional knapsack. It also returns the predicted value.
func (r *regression) allocate(l list, groups []group) (_ list, value float64) {
	low, high := r.prices(groups)
	left := 0.0
	if high > 0 {
		left = r.slack(groups, high)
	}
	l = slices.Clone(l)
	for i, g := range groups {
		cheap, dear := g.best(r.Cost, high), g.best(r.Cost, low)
		l[i].choose = make([]float64, r.actions)
		l[i].choose[cheap] = 1
		if extra := float64(g.weight * (r.Cost[dear] - r.Cost[cheap])); extra > 0 && left > 0 {
			// Two digits, rounded down.
			chance, scale := min(1, left/extra), 100.0
			for chance*scale < 10 && scale < 1e6 {
				scale *= 10
			}
			parts := math.Floor(float64(chance*scale) + 1e-9)
			l[i].choose[cheap], l[i].choose[dear], left = (scale-parts)/scale, parts/scale, left-extra
		}
		value += float64(g.weight * linear.Dot(l[i].choose, g.means))
	}
	return l, value
}

// spend allocates the budget again, so that it holds where the rules have some exact shares.
func (r *regression) spend(l list, shares []float64) list {
	groups := r.groups(l)
	for i, share := range shares {
		groups[i].weight = share
	}
	l, _ = r.allocate(l, groups)
	return l
}

// groups returns the rows of each rule as a group.
func (r *regression) groups(l list) []group {
	groups := make([]group, len(l))
	for i := range groups {
		groups[i].means = make([]float64, r.actions)
	}
	for i, unit := range r.units {
		g := &groups[l.first(r.rows[i])]
		g.weight += unit.weight
		for a, score := range unit.means {
			g.means[a] += float64(unit.weight / g.weight * (score - g.means[a]))
		}
	}
	return groups
}
