package factor

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/dopag/dopag/internal/coordinate"
)

// join multiplies two tables and sums the product down to keep. Tables are
// numbered as in Plan.values.
type join struct {
	left, right int
	keep        []coordinate.Var
}

// outline is what is known of a table before it is built.
type outline struct {
	id    int
	vars  []coordinate.Var
	cells float64 // an upper bound
}

// scheduler plays an elimination through on outlines.
type scheduler struct {
	levels   map[coordinate.Var]float64
	holders  map[coordinate.Var][]*outline // the tables not yet used that have the variable
	keep     []coordinate.Var
	unit     *outline
	tables   []*outline // nil once used
	joins    []join
	products float64 // an upper bound
}

// Below this many products, a better order saves less than its search costs.
const cheap = 1 << 14

// bestSchedule returns the better of two greedy orders and a bound on its
// products. Least work suits sparse tables and least fill suits dense networks.
func bestSchedule(factors []Factor, keep []coordinate.Var) ([]join, float64) {
	levels := map[coordinate.Var]float64{}
	for _, f := range factors {
		for k, v := range f.vars {
			var top coordinate.Level
			for i := range f.Len() {
				if l := f.Cell(i)[k]; l != coordinate.Missing {
					top = max(top, l)
				}
			}
			levels[v] = max(levels[v], float64(top)+1)
		}
	}
	best := schedule(factors, keep, levels, (*scheduler).work)
	if best.products > cheap {
		if s := schedule(factors, keep, levels, (*scheduler).fill); s.products < best.products {
			best = s
		}
	}
	return best.joins, best.products
}

func schedule(factors []Factor, keep []coordinate.Var, levels map[coordinate.Var]float64, cost func(*scheduler, coordinate.Var) float64) *scheduler {
	s := &scheduler{levels: levels, holders: map[coordinate.Var][]*outline{}, keep: keep, unit: &outline{id: len(factors), cells: 1}}
	for _, f := range factors {
		s.add(f.vars, float64(f.Len()))
	}
	s.tables = append(s.tables, nil) // the unit's number
	vars, costs := slices.Sorted(maps.Keys(levels)), map[coordinate.Var]float64{}
	for {
		vars = slices.DeleteFunc(vars, func(v coordinate.Var) bool { return len(s.holders[v]) == 0 || slices.Contains(keep, v) })
		if len(vars) == 0 {
			break
		}
		next, least := vars[0], math.Inf(1)
		for _, v := range vars {
			c, known := costs[v]
			if !known {
				c = cost(s, v)
				costs[v] = c
			}
			if c < least {
				next, least = v, c
			}
		}
		for _, v := range s.merge(s.holders[next]).vars {
			for _, w := range s.neighbours(v) {
				delete(costs, w)
			}
		}
	}
	rest := slices.DeleteFunc(slices.Clone(s.tables), func(t *outline) bool { return t == nil })
	if len(rest) != 1 || len(s.joins) == 0 {
		s.merge(rest)
	}
	s.joins[len(s.joins)-1].keep = keep
	return s
}

func (s *scheduler) add(vars []coordinate.Var, cells float64) *outline {
	t := &outline{len(s.tables), vars, cells}
	s.tables = append(s.tables, t)
	for _, v := range vars {
		s.holders[v] = append(s.holders[v], t)
	}
	return t
}

// merge joins tables into one, summing each variable out as soon as no other
// table has it.
func (s *scheduler) merge(tables []*outline) *outline {
	tables = s.largestFirst(tables)
	merged := tables[0]
	for _, t := range tables[1:] {
		for _, used := range []*outline{merged, t} {
			s.tables[used.id] = nil
			for _, v := range used.vars {
				s.holders[v] = slices.DeleteFunc(s.holders[v], func(h *outline) bool { return h == used })
			}
		}
		whole := s.product(*merged, *t)
		kept := slices.DeleteFunc(whole.vars, func(v coordinate.Var) bool { return len(s.holders[v]) == 0 && !slices.Contains(s.keep, v) })
		s.products += whole.cells
		s.joins = append(s.joins, join{merged.id, t.id, kept})
		merged = s.add(kept, min(whole.cells, s.span(kept, nil)))
	}
	return merged
}

// largestFirst orders at least two tables for joining. A wide sparse table goes
// first because it keeps the product of the narrow ones sparse.
func (s *scheduler) largestFirst(tables []*outline) []*outline {
	tables = slices.Clone(tables)
	slices.SortStableFunc(tables, func(a, b *outline) int { return cmp.Compare(len(b.vars), len(a.vars)) })
	for len(tables) < 2 {
		tables = append(tables, s.unit)
	}
	return tables
}

func (s *scheduler) product(a, b outline) outline {
	return outline{
		vars:  union(slices.Clone(a.vars), b.vars),
		cells: min(a.cells*b.cells, a.cells*s.span(b.vars, a.vars), b.cells*s.span(a.vars, b.vars)),
	}
}

// span returns the number of combinations of the vars that are not in except.
func (s *scheduler) span(vars, except []coordinate.Var) float64 {
	n := 1.0
	for _, v := range vars {
		if !slices.Contains(except, v) {
			n = min(n*s.levels[v], 1e100)
		}
	}
	return n
}

// work bounds the cells in the product of the tables that have v.
func (s *scheduler) work(v coordinate.Var) float64 {
	whole := *s.unit
	for _, t := range s.largestFirst(s.holders[v]) {
		whole = s.product(whole, *t)
	}
	return whole.cells
}

// fill weighs the pairs of variables that summing v out would newly tie together.
func (s *scheduler) fill(v coordinate.Var) float64 {
	weight, around := 0.0, s.neighbours(v)
	for i, a := range around {
		for _, b := range around[:i] {
			if !slices.ContainsFunc(s.holders[a], func(t *outline) bool { return slices.Contains(t.vars, b) }) {
				weight += float64(s.levels[a] * s.levels[b])
			}
		}
	}
	return weight
}

// neighbours lists v and the variables that share a table with it.
func (s *scheduler) neighbours(v coordinate.Var) []coordinate.Var {
	var around []coordinate.Var
	for _, t := range s.holders[v] {
		around = union(around, t.vars)
	}
	return around
}

// union appends to a the variables of b that it lacks.
func union(a, b []coordinate.Var) []coordinate.Var {
	for _, v := range b {
		if !slices.Contains(a, v) {
			a = append(a, v)
		}
	}
	return a
}
