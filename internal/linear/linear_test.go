package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func draw(rng *rand.Rand, rows, columns int, scale float64) Matrix {
	m := Matrix{columns, make([]float64, rows*columns)}
	for i := range m.Cells {
		m.Cells[i] = scale * rng.NormFloat64()
	}
	return m
}

// gram returns m·mᵀ.
func gram(m Matrix) Matrix {
	products, columns := New(m.Rows()), m.Transposed()
	for j := range columns.Rows() {
		products.AddOuter(1, columns.Row(j))
	}
	return products
}

func dense(m Matrix) *mat.Dense { return mat.NewDense(m.Rows(), m.Size, slices.Clone(m.Cells)) }

func TestAlgebraAgreesWithGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	// At the larger scale, the determinant is too large for a float.
	for _, scale := range []float64{1, 1e12} {
		s, m := gram(draw(rng, 30, 60, scale)), draw(rng, 4, 30, 1/scale)
		var sandwich, inverse mat.Dense
		sandwich.Product(dense(m), dense(s), dense(m).T())
		if !mat.EqualApprox(dense(m.Sandwich(s)), &sandwich, 1e-9) {
			t.Errorf("scale %g: the sandwiches differ", scale)
		}
		if err := inverse.Inverse(dense(s)); err != nil {
			t.Fatal(err)
		}
		Scale(inverse.RawMatrix().Data, scale*scale)
		logDeterminant, _ := mat.LogDet(dense(s))
		for _, factor := range []Matrix{s.Clone().Factorise(), s.Clone().FactoriseDropping()} {
			own := factor.Inverted()
			if Scale(own.Cells, scale*scale); !mat.EqualApprox(dense(own), &inverse, 1e-9) {
				t.Errorf("scale %g: the inverses differ", scale)
			}
			if got := 2 * factor.LogDiagonal(0); !(math.Abs(got-logDeterminant) < 1e-9) {
				t.Errorf("scale %g: the log determinant is %v, want %v", scale, got, logDeterminant)
			}
		}
	}
}

func TestAVariableThatAddsNothingIsDropped(t *testing.T) {
	variables := draw(rand.New(rand.NewPCG(2, 2)), 4, 20, 1e3)
	copy(variables.Row(2), variables.Row(0))
	AddScaled(variables.Row(2), -3, variables.Row(1))
	s := gram(variables)
	factor, x := s.Clone().FactoriseDropping(), s.Times([]float64{1, 1, 1, 1})
	if factor.Divide(x); factor.Rank(0, 4) != 3 || !floats.EqualApprox(x, []float64{2, -2, 0, 1}, 1e-9) {
		t.Errorf("the rank is %d and the solution %v", factor.Rank(0, 4), x)
	}
}
