package rulelist

import (
	"slices"

	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/internal/portable"
)

// list is rules over rows. The last has no conditions.
type list []rule

type rule struct {
	when   box
	action int
	choose []float64 // set once the budget is shared out
}

// first returns the first rule that a row meets.
func (l list) first(row int32) (i int) {
	for !l[i].when.holds(row) {
		i++
	}
	return i
}

// simplified drops the rules that choose as the last one does, and come just before it.
func (l list) simplified() list {
	for len(l) > 1 && slices.Equal(l[len(l)-2].choose, l[len(l)-1].choose) {
		l = slices.Delete(l, len(l)-2, len(l)-1)
	}
	return l
}

// worded returns l in the columns' own levels and numbers.
func (l list) worded() []estimand.Rule {
	rules := make([]estimand.Rule, len(l))
	for i, r := range l {
		rules[i] = estimand.Rule{When: r.when.worded(), Choose: r.choose}
	}
	return rules
}

// search fits lists to a regression's predictions.
type search struct {
	columns []*column
	rows    []int32
	worth   [][]float64 // by action and position in rows: its weighted prediction at the budget's price, less the best action's
	// penalty is what a condition must earn.
	penalty float64
}

const (
	// conditionShare is the penalty as a share of all that the regression could gain over one action.
	conditionShare = 0.003
	triedActions   = 3 // for a new rule: those that have the most to gain
)

// discounts are the shares of the budget's price at which lists are sought. At the price itself, a group
// that the budget can treat only in part gains nothing, so it would get no rule.
var discounts = []float64{1, 0.9, 0.6}

// lists returns the best lists found of at most 1, 2, … rules, up to most or until no rule is worth adding.
func (r *regression) lists(most int) (best []list) {
	_, price := r.prices(r.units)
	var values []float64
	for _, discount := range discounts {
		for i, l := range r.newSearch(discount * price).path(most) {
			if l, value := r.allocate(l, r.groups(l)); i == len(best) {
				best, values = append(best, l), append(values, value)
			} else if value > values[i] {
				best[i], values[i] = l, value
			}
		}
		if price == 0 {
			break
		}
	}
	for i := range best {
		best[i] = best[argmax(values[:i+1])]
	}
	return best
}

func (r *regression) newSearch(price float64) *search {
	s := &search{columns: r.columns, rows: r.rows, worth: make([][]float64, r.actions)}
	for _, g := range r.units {
		best := g.best(r.Cost, price)
		for a := range s.worth {
			s.worth[a] = append(s.worth[a], g.weight*(g.means[a]-g.means[best]-float64(price*(r.Cost[a]-r.Cost[best]))))
		}
	}
	return s
}

// path returns the best single action, and the list after each further rule.
func (s *search) path(most int) []list {
	totals := make([]float64, len(s.worth))
	for a, worth := range s.worth {
		totals[a] = portable.Sum(worth)
	}
	path := []list{{{action: argmax(totals)}}}
	s.penalty = conditionShare * s.loss(path[0])
	for len(path) < most && len(s.columns) > 0 {
		longer := s.grow(path[len(path)-1])
		if longer == nil {
			break
		}
		path = append(path, s.polish(longer))
	}
	return path
}

// loss returns what l loses against the best action for each row, plus the penalties for its conditions.
func (s *search) loss(l list) (sum float64) {
	for i, row := range s.rows {
		sum -= s.worth[l[l.first(row)].action][i]
	}
	for _, r := range l {
		sum += float64(s.penalty * float64(len(r.when)))
	}
	return sum
}

// gains returns the rows that meet none of the rules before, and what
// each of them would gain from an action in place of the rules after.
func (s *search) gains(before, after list, action int) gains {
	g := gains{make([]int32, 0, len(s.rows)), make([]float64, 0, len(s.rows))}
	rules := slices.Concat(before, after)
	for i, row := range s.rows {
		if first := rules.first(row); first >= len(before) {
			g.rows, g.values = append(g.rows, row), append(g.values, s.worth[action][i]-s.worth[rules[first].action][i])
		}
	}
	return g
}

// grow returns l with the best new rule, or nil if none is worth adding. The rule goes first or
// just before the last, or else it goes last and the old last rule gets conditions.
func (s *search) grow(l list) (longer list) {
	last := len(l) - 1
	least := s.loss(l) - s.penalty
	try := func(l list, at, action int) {
		when, _ := s.newBox(s.gains(l[:at], l[at:], action))
		other := slices.Insert(slices.Clone(l), at, rule{when: when, action: action})
		if loss := s.loss(other); loss < least && len(when) > 0 {
			least, longer = loss, other
		}
	}
	for _, a := range s.promising(l) {
		if a != l[last].action {
			try(l, last, a)
			try(append(slices.Clone(l[:last]), rule{action: a}), last, l[last].action)
		}
		if last > 0 {
			try(l, 0, a)
		}
	}
	return longer
}

// promising returns the few actions that could gain most over l.
func (s *search) promising(l list) (actions []int) {
	potential := make([]float64, len(s.worth))
	for i, row := range s.rows {
		earned := s.worth[l[l.first(row)].action][i]
		for a, worth := range s.worth {
			potential[a] += max(0, worth[i]-earned)
		}
	}
	for len(actions) < triedActions && slices.Max(potential) > s.penalty {
		a := argmax(potential)
		actions, potential[a] = append(actions, a), 0
	}
	return actions
}

// polish fits each rule's conditions again with the others fixed, and drops a rule that earns nothing.
func (s *search) polish(l list) list {
	for range 2 {
		for i := len(l) - 2; i >= 0; i-- {
			when, gain := s.bestBox(l[i].when, s.gains(l[:i], l[i+1:], l[i].action))
			switch l[i].when = when; {
			case gain <= 0:
				l = slices.Delete(l, i, i+1)
			case len(when) == 0:
				l = l[:i+1]
			}
		}
	}
	return l
}

// argmax returns the position of the first greatest value.
func argmax(values []float64) int { return slices.Index(values, slices.Max(values)) }
