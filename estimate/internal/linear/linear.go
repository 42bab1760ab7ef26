// Package linear has the algebra of small symmetric systems. Unlike gonum's, it gives the same bits on every processor.
package linear

import (
	"math"
	"slices"

	"github.com/dopag/dopag/internal/portable"
)

// Dot returns the inner product of a with the start of b.
func Dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, x := range a {
		sum += float64(x * b[i])
	}
	return sum
}

// AddScaled adds a multiple of values to into.
func AddScaled(into []float64, times float64, values []float64) {
	for i, x := range values {
		into[i] += float64(times * x)
	}
}

// Matrix is a list of rows.
type Matrix [][]float64

// Square returns n rows of n zeros.
func Square(n int) Matrix { return zeros(n, n) }

func zeros(rows, columns int) Matrix {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), max(columns, 1)))
}

// Clone returns a copy of a square matrix.
func (m Matrix) Clone() Matrix {
	c := Square(len(m))
	c.Add(1, m)
	return c
}

// Add adds a multiple of other.
func (m Matrix) Add(times float64, other Matrix) {
	for i, row := range other {
		AddScaled(m[i], times, row)
	}
}

// AddOuter adds a multiple of v·vᵀ.
func (m Matrix) AddOuter(times float64, v []float64) {
	for i, x := range v {
		AddScaled(m[i], times*x, v)
	}
}

// Times returns m·v.
func (m Matrix) Times(v []float64) []float64 {
	product := make([]float64, len(m))
	for i, row := range m {
		product[i] = Dot(row, v)
	}
	return product
}

// Transposed returns mᵀ.
func (m Matrix) Transposed() Matrix {
	t := zeros(len(m[0]), len(m))
	for i, row := range m {
		for j, x := range row {
			t[j][i] = x
		}
	}
	return t
}

// Sandwich returns m·s·mᵀ for a symmetric s.
func (m Matrix) Sandwich(s Matrix) Matrix {
	product := make(Matrix, len(m))
	for i, row := range m {
		product[i] = m.Times(s.Times(row))
	}
	return product
}

// Cholesky is the lower factor of a positive semi-definite matrix. A variable that adds nothing to those before it has a column of zeros.
type Cholesky Matrix

// Factor reads the lower triangle of m.
func Factor(m Matrix) Cholesky {
	const roundingError = 1e-11
	l := Cholesky(Square(len(m)))
	for i, row := range l {
		copy(row, m[i][:i])
		l.forward(row[:i])
		if left := m[i][i] - Dot(row[:i], row); left > roundingError*math.Abs(m[i][i]) {
			row[i] = math.Sqrt(left)
		}
	}
	return l
}

func (l Cholesky) forward(b []float64) {
	for i := range b {
		b[i] = l.over(i, b[i]-Dot(b[:i], l[i]))
	}
}

func (l Cholesky) over(i int, x float64) float64 {
	if l[i][i] == 0 {
		return 0
	}
	return x / l[i][i]
}

// Solve returns the x for which the matrix times x is b, with 0 for the variables that add nothing.
func (l Cholesky) Solve(b []float64) []float64 {
	x := slices.Clone(b)
	l.forward(x)
	for i := len(x) - 1; i >= 0; i-- {
		x[i] = l.over(i, x[i])
		AddScaled(x, -x[i], l[i][:i])
	}
	return x
}

// Inverse returns that of the matrix.
func (l Cholesky) Inverse() Matrix {
	inverse := Square(len(l))
	for i, row := range inverse {
		row[i] = 1
		inverse[i] = l.Solve(row)
	}
	return inverse
}

// Rank counts the variables that add something.
func (l Cholesky) Rank() (rank int) {
	for i := range l {
		if l[i][i] > 0 {
			rank++
		}
	}
	return rank
}

// LogDeterminant returns that of the matrix of those variables.
func (l Cholesky) LogDeterminant() (sum float64) {
	for i := range l {
		if l[i][i] > 0 {
			sum += float64(2 * portable.Log(l[i][i]))
		}
	}
	return sum
}
