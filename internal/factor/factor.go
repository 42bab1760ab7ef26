// Package factor multiplies sparse tables and sums variables out of them.
//
// Memory and time follow the cells that are present, never the product of the
// levels. Sums run in an order fixed by the input, so results repeat to the bit.
package factor

import (
	"slices"

	"github.com/dopag/dopag/internal/coordinate"
)

// Factor is an immutable function of some variables, stored as a list of cells.
// An absent cell is 0.
type Factor struct {
	vars   []coordinate.Var
	cells  *index
	values []float64
}

// New returns the factor that has values[i] at the i-th of cells, which holds
// len(vars) levels for each value. The values of a repeated cell add up.
func New(vars []coordinate.Var, cells []coordinate.Level, values []float64) Factor {
	f := Factor{vars: slices.Clone(vars), cells: newIndex(len(vars), len(values)), values: make([]float64, len(values))}
	for i, v := range values {
		f.values[f.cells.add(cells[i*len(vars):][:len(vars)])] += v
	}
	f.values = f.values[:f.cells.size]
	return f
}

// Vars lists the variables. The caller must not change the slice.
func (f Factor) Vars() []coordinate.Var { return f.vars }

// Len returns the number of cells present.
func (f Factor) Len() int { return len(f.values) }

// Cell returns the levels of the i-th cell, in the order of Vars. The caller
// must not change them.
func (f Factor) Cell(i int) []coordinate.Level { return f.cells.at(i) }

// Values lists the value of each cell. The caller must not change the slice.
func (f Factor) Values() []float64 { return f.values }

// Index returns the number of the cell with the given levels, one for each of Vars, or -1.
func (f Factor) Index(levels []coordinate.Level) int { return int(f.cells.find(levels)) }

// At returns the value at the given levels, one for each of Vars.
func (f Factor) At(levels ...coordinate.Level) float64 {
	if i := f.cells.find(levels); i >= 0 {
		return f.values[i]
	}
	return 0
}

// Marginal sums f down to keep, which must be among its variables. Cell i of f
// went into cell into[i] of the result.
func (f Factor) Marginal(keep []coordinate.Var) (marginal Factor, into []int32) {
	marginal = Factor{vars: slices.Clone(keep), cells: newIndex(len(keep), 0)}
	into = make([]int32, f.Len())
	from, cell := positions(f.vars, keep), make([]coordinate.Level, len(keep))
	for i := range into {
		into[i] = marginal.cells.add(project(cell, f.Cell(i), from))
	}
	marginal.values = make([]float64, marginal.cells.size)
	for i, j := range into {
		marginal.values[j] += f.values[i]
	}
	return marginal, into
}

// Match returns, for each cell of f, the cell of g that agrees with it, or -1.
// The variables of g must be among those of f.
func (f Factor) Match(g Factor) []int32 { return g.Find(f.vars, f.cells.cells, f.Len()) }

// Find returns the cell of f that agrees with each of n cells over vars, or -1.
// The variables of f must be among vars.
func (f Factor) Find(vars []coordinate.Var, cells []coordinate.Level, n int) []int32 {
	found := make([]int32, n)
	from, cell := positions(vars, f.vars), make([]coordinate.Level, len(f.vars))
	for i := range found {
		found[i] = f.cells.find(project(cell, cells[i*len(vars):], from))
	}
	return found
}

// positions returns where each of wanted stands in vars, or -1.
func positions(vars, wanted []coordinate.Var) []int {
	at := make([]int, len(wanted))
	for i, v := range wanted {
		at[i] = slices.Index(vars, v)
	}
	return at
}

// project copies cell[from[i]] to dst[i] wherever from[i] is not -1.
func project(dst, cell []coordinate.Level, from []int) []coordinate.Level {
	for i, j := range from {
		if j >= 0 {
			dst[i] = cell[j]
		}
	}
	return dst
}
