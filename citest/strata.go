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

	// The stratum in hand.
	start, end              int // its cells
	n                       int64
	rows, columns           []dataset.Level // the levels of X and of Y that occur
	rowTotals, columnTotals []int64         // by level
	line                    []int64         // by level of Y; zero between uses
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
	if levels := max(len(t.Labels(dataset.Var(x))), len(t.Labels(dataset.Var(y)))); levels > len(s.line) {
		s.rowTotals, s.columnTotals, s.line = make([]int64, levels), make([]int64, levels), make([]int64, levels)
	}
	s.end = 0
}

// pair returns X and Y in the order in which they were counted.
func (s *strata) pair() (x, y dataset.Var) { return s.vars[len(s.vars)-2], s.vars[len(s.vars)-1] }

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
	for _, x := range s.rows {
		s.rowTotals[x] = 0
	}
	for _, y := range s.columns {
		s.columnTotals[y] = 0
	}
	s.start, s.n, s.rows, s.columns = s.end, 0, s.rows[:0], s.columns[:0]
	width := len(s.vars)
	z := s.counts.Cell(s.end)[:width-2]
	for ; s.end < len(s.counts.N); s.end++ {
		cell, o := s.counts.Cells[s.end*width:][:width], s.counts.N[s.end]
		if !slices.Equal(cell[:width-2], z) {
			return
		}
		x, y := cell[width-2], cell[width-1]
		if s.rowTotals[x] == 0 {
			s.rows = append(s.rows, x)
		}
		if s.columnTotals[y] == 0 {
			s.columns = append(s.columns, y)
		}
		s.rowTotals[x] += o
		s.columnTotals[y] += o
		s.n += o
	}
}

func (s *strata) df() int { return (len(s.rows) - 1) * (len(s.columns) - 1) }

// cell returns the levels of X and Y in cell i.
func (s *strata) cell(i int) (x, y dataset.Level) {
	end := (i + 1) * len(s.vars)
	return s.counts.Cells[end-2], s.counts.Cells[end-1]
}

// rowEnd returns the first cell after the row that starts at cell i.
func (s *strata) rowEnd(i int) int {
	row, _ := s.cell(i)
	for i++; i < s.end; i++ {
		if x, _ := s.cell(i); x != row {
			break
		}
	}
	return i
}
