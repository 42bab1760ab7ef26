package linear

import (
	"math"

	"github.com/dopag/dopag/internal/portable"
)

// Singular is the least variance that a standardised variable is given, however well others predict it.
const Singular = 1e-8

// Factorise overwrites the lower triangle of a covariance of standardised variables with its Cholesky factor, and returns it.
func (m Matrix) Factorise() Matrix {
	for i := range m.Size {
		m.Row(i)[i] = math.Sqrt(max(m.eliminate(i), Singular))
	}
	return m
}

// FactoriseDropping is [Matrix.Factorise] for variables of any scale, of which some may add nothing
// to those before them. Each of those gets a column of zeros, and a coefficient of 0 in every solution.
func (m Matrix) FactoriseDropping() Matrix {
	const roundingError = 1e-10 // as a share of a variance
	for i := range m.Size {
		left, row := m.eliminate(i), m.Row(i)
		if left <= roundingError*math.Abs(row[i]) {
			left = 0
		}
		row[i] = math.Sqrt(left)
	}
	return m
}

// eliminate turns a row into the factor's, up to the diagonal, and returns the variance that the earlier variables leave.
func (m Matrix) eliminate(i int) float64 {
	row := m.Row(i)
	m.Solve(row[:i])
	return row[i] - Dot(row[:i], row)
}

// Solve overwrites x with L⁻¹x, where L is as much of the Cholesky factor m as x needs.
func (m Matrix) Solve(x []float64) {
	for i := range x {
		row := m.Row(i)
		x[i] = over(x[i]-Dot(x[:i], row), row[i])
	}
}

// SolveTransposed overwrites x with L⁻ᵀx.
func (m Matrix) SolveTransposed(x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		row := m.Row(i)
		x[i] = over(x[i], row[i])
		AddScaled(x[:i], -x[i], row)
	}
}

func over(x, pivot float64) float64 {
	if pivot == 0 {
		return 0
	}
	return x / pivot
}

// Divide overwrites x with its product by the inverse of the covariance whose Cholesky factor is m.
func (m Matrix) Divide(x []float64) {
	m.Solve(x)
	m.SolveTransposed(x)
}

// Inverted returns the inverse of the covariance whose Cholesky factor is m.
func (m Matrix) Inverted() Matrix {
	inverse := New(m.Size)
	for i := range m.Size {
		inverse.Row(i)[i] = 1
		m.Divide(inverse.Row(i))
	}
	return inverse
}

// Inverse returns that of a covariance with ridge added to its diagonal.
func (m Matrix) Inverse(ridge float64) Matrix {
	ridged := m.Clone()
	for i := range m.Size {
		ridged.Row(i)[i] += ridge
	}
	return ridged.Factorise().Inverted()
}

// Rank counts the variables of a Cholesky factor, from one up to another, that were not dropped.
func (m Matrix) Rank(from, to int) (rank int) {
	for i := from; i < to; i++ {
		if m.At(i, i) > 0 {
			rank++
		}
	}
	return rank
}

// LogDiagonal returns the sum of the logarithms of a Cholesky factor's diagonal, from one row on and without those that were
// dropped. That is half the logarithm of the determinant of the later variables' covariance given the earlier ones.
func (m Matrix) LogDiagonal(from int) (sum float64) {
	product := 1.0
	for i := from; i < m.Size; i++ {
		if m.At(i, i) == 0 {
			continue
		}
		if product *= m.At(i, i); product < 1e-100 || product > 1e100 {
			sum, product = sum+portable.Log(product), 1
		}
	}
	return sum + portable.Log(product)
}

// LogRatio returns half the logarithm of the ratio of two covariances' determinants. It overwrites both.
func LogRatio(a, b Matrix) float64 {
	if a.Size != 1 {
		return a.Factorise().LogDiagonal(0) - b.Factorise().LogDiagonal(0)
	}
	x, y := max(a.Cells[0], Singular), max(b.Cells[0], Singular)
	// Nearly all ratios are close to 1, where this is the start of the series of artanh.
	if s := (x - y) / (x + y); math.Abs(s) < 0.005 {
		return s + float64(s*s*s/3)
	}
	return float64(portable.Log(x/y) / 2)
}
