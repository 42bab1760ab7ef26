package moments

import "math"

// matrix is square, and stored by rows.
type matrix struct {
	size  int
	cells []float64
}

func newMatrix(size int) matrix { return matrix{size, make([]float64, size*size)} }

func (m matrix) row(i int) []float64 { return m.cells[i*m.size:][:m.size] }
func (m matrix) at(i, j int) float64 { return m.cells[i*m.size+j] }

// pick returns the rows and columns at some positions.
func (m matrix) pick(positions []int) matrix {
	picked := newMatrix(len(positions))
	for i, p := range positions {
		for j, q := range positions {
			picked.row(i)[j] = m.at(p, q)
		}
	}
	return picked
}

// singular is the least variance that a feature has given any others. It is well above the rounding of the sums.
const singular = 1e-8

// factorise overwrites the lower triangle of a covariance with its Cholesky factor.
func (m matrix) factorise() matrix {
	for i := range m.size {
		row := m.row(i)
		m.solve(row[:i])
		row[i] = math.Sqrt(max(row[i]-dot(row[:i], row), singular))
	}
	return m
}

// solve overwrites x with L⁻¹x, where L is as much of the Cholesky factor m as x needs.
func (m matrix) solve(x []float64) {
	for i := range x {
		row := m.row(i)
		x[i] = (x[i] - dot(x[:i], row)) / row[i]
	}
}

// solveTransposed overwrites x with L⁻ᵀx.
func (m matrix) solveTransposed(x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		row := m.row(i)
		x[i] /= row[i]
		addScaled(x[:i], -x[i], row)
	}
}

// inverse returns that of a covariance with ridge added to its diagonal.
func (m matrix) inverse(ridge float64) matrix {
	factor, inverse := newMatrix(m.size), newMatrix(m.size)
	copy(factor.cells, m.cells)
	for i := range m.size {
		factor.row(i)[i] += ridge
	}
	factor.factorise()
	for i := range m.size {
		row := inverse.row(i)
		row[i] = 1
		factor.solve(row)
		factor.solveTransposed(row)
	}
	return inverse
}

// dot returns the scalar product of x and the start of y.
func dot(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for i, value := range x {
		sum += float64(value * y[i])
	}
	return sum
}

// addScaled adds a multiple of the start of y to x.
func addScaled(x []float64, factor float64, y []float64) {
	for i, value := range y[:len(x)] {
		x[i] += float64(factor * value)
	}
}

func scale(x []float64, factor float64) {
	for i := range x {
		x[i] *= factor
	}
}

// span lists the positions from one up to another.
func span(from, to int) []int {
	positions := make([]int, to-from)
	for i := range positions {
		positions[i] = from + i
	}
	return positions
}
