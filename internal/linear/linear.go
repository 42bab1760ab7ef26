// Package linear is the algebra of small covariance matrices. It gives the same bits on every processor, and allocates little.
package linear

import (
	"math"
	"slices"

	"github.com/dopag/dopag/internal/portable"
)

// Singular is the least variance that a standardised variable is given, however well others predict it.
const Singular = 1e-8

// Matrix is square, and stored by rows.
type Matrix struct {
	Size  int
	Cells []float64
}

// New returns a matrix of zeros.
func New(size int) Matrix { return Matrix{size, make([]float64, size*size)} }

// In returns a matrix that is stored in space if that is enough. Its cells may have any values.
func In(space []float64, size int) Matrix {
	return Matrix{size, slices.Grow(space[:0], size*size)[:size*size]}
}

// Row returns a row, which may be changed.
func (m Matrix) Row(i int) []float64 { return m.Cells[i*m.Size:][:m.Size] }

// At returns a cell.
func (m Matrix) At(i, j int) float64 { return m.Cells[i*m.Size+j] }

// Pick returns the rows and columns at some positions.
func (m Matrix) Pick(positions []int) Matrix {
	picked := New(len(positions))
	for i, p := range positions {
		for j, q := range positions {
			picked.Row(i)[j] = m.At(p, q)
		}
	}
	return picked
}

// Factorise overwrites the lower triangle of a covariance with its Cholesky factor, and returns it.
func (m Matrix) Factorise() Matrix {
	for i := range m.Size {
		row := m.Row(i)
		m.Solve(row[:i])
		row[i] = math.Sqrt(max(row[i]-Dot(row[:i], row), Singular))
	}
	return m
}

// Solve overwrites x with L⁻¹x, where L is as much of the Cholesky factor m as x needs.
func (m Matrix) Solve(x []float64) {
	for i := range x {
		row := m.Row(i)
		x[i] = (x[i] - Dot(x[:i], row)) / row[i]
	}
}

// SolveTransposed overwrites x with L⁻ᵀx.
func (m Matrix) SolveTransposed(x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		row := m.Row(i)
		x[i] /= row[i]
		AddScaled(x[:i], -x[i], row)
	}
}

// Divide overwrites x with its product by the inverse of the covariance whose Cholesky factor is m.
func (m Matrix) Divide(x []float64) {
	m.Solve(x)
	m.SolveTransposed(x)
}

// LogDiagonal returns the sum of the logarithms of the diagonal, from one row on. For a Cholesky factor, that
// is half the logarithm of the determinant of the later variables' covariance given the earlier ones.
func (m Matrix) LogDiagonal(from int) (sum float64) {
	product := 1.0
	for i := from; i < m.Size; i++ {
		if product *= m.At(i, i); product < 1e-100 {
			sum, product = sum+portable.Log(product), 1
		}
	}
	return sum + portable.Log(product)
}

// Inverse returns that of a covariance with ridge added to its diagonal.
func (m Matrix) Inverse(ridge float64) Matrix {
	factor, inverse := Matrix{m.Size, slices.Clone(m.Cells)}, New(m.Size)
	for i := range m.Size {
		factor.Row(i)[i] += ridge
		inverse.Row(i)[i] = 1
	}
	factor.Factorise()
	for i := range m.Size {
		factor.Divide(inverse.Row(i))
	}
	return inverse
}

// Dot returns the scalar product of x and the start of y.
func Dot(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for i, value := range x {
		sum += float64(value * y[i])
	}
	return sum
}

// AddScaled adds a multiple of the start of y to x.
func AddScaled(x []float64, factor float64, y []float64) {
	for i, value := range y[:len(x)] {
		x[i] += float64(factor * value)
	}
}

// Scale multiplies x by a factor.
func Scale(x []float64, factor float64) {
	for i := range x {
		x[i] *= factor
	}
}

// LogRatio returns half the logarithm of the ratio of two covariances' determinants. It overwrites both.
func LogRatio(a, b Matrix) float64 {
	if a.Size == 1 {
		return float64(portable.Log(max(a.Cells[0], Singular)/max(b.Cells[0], Singular)) / 2)
	}
	return a.Factorise().LogDiagonal(0) - b.Factorise().LogDiagonal(0)
}
