package citest

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// strata walks through the tables of X by Y, one for each value of Z that
// occurs. It reuses its memory from test to test.
type strata struct {
	vars   []dataset.Var // Z, X, Y
	counts dataset.Counts
	end    int // the first cell after the stratum

	// The stratum in hand, without its empty rows and columns.
	n       int64
	rows    []row
	columns []dataset.Level
	totals  []int64 // by level of Y
	line    []int64 // by level of Y; zero between uses
}

// row holds the cells from start up to end.
type row struct {
	start, end int
	total      int64
}

// ranks gives each column's place in the canonical order. Counting in that order
// makes every floating-point sum independent of how the question was put.
func ranks(t *dataset.Table) []int {
	rank := make([]int, t.Width())
	for i, v := range t.CanonicalOrder() {
		rank[v] = i
	}
	return rank
}

func (s *strata) count(t *dataset.Table, rank []int, x, y pag.Node, given []pag.Node) {
	if rank[x] > rank[y] {
		x, y = y, x
	}
	s.vars = s.vars[:0]
	for _, z := range given {
		s.vars = append(s.vars, dataset.Var(z))
	}
	slices.SortFunc(s.vars, func(a, b dataset.Var) int { return rank[a] - rank[b] })
	s.vars = append(s.vars, dataset.Var(x), dataset.Var(y))
	t.CountInto(&s.counts, s.vars...)
	if levels := len(t.Labels(dataset.Var(y))); levels > len(s.totals) {
		s.totals, s.line = make([]int64, levels), make([]int64, levels)
	}
	s.end = 0
}

// next moves to the next stratum in which both X and Y vary.
// After the last it returns false and starts over.
func (s *strata) next() bool {
	for s.end < len(s.counts.N) {
		if s.read(); s.df() > 0 {
			return true
		}
	}
	s.end = 0
	return false
}

func (s *strata) read() {
	for _, y := range s.columns {
		s.totals[y] = 0
	}
	s.n, s.rows, s.columns = 0, s.rows[:0], s.columns[:0]
	width := len(s.vars)
	z, x := s.counts.Cell(s.end)[:width-2], dataset.Missing
	for ; s.end < len(s.counts.N); s.end++ {
		cell, o := s.counts.Cells[s.end*width:][:width], s.counts.N[s.end]
		if !slices.Equal(cell[:width-2], z) {
			return
		}
		if cell[width-2] != x {
			x, s.rows = cell[width-2], append(s.rows, row{start: s.end})
		}
		y, r := cell[width-1], &s.rows[len(s.rows)-1]
		if s.totals[y] == 0 {
			s.columns = append(s.columns, y)
		}
		r.end = s.end + 1
		r.total += o
		s.totals[y] += o
		s.n += o
	}
}

func (s *strata) df() int { return (len(s.rows) - 1) * (len(s.columns) - 1) }

// y returns the level of Y in cell i.
func (s *strata) y(i int) dataset.Level { return s.counts.Cells[(i+1)*len(s.vars)-1] }
