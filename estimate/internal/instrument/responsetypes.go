package instrument

import (
	"math"
	"slices"
)

// responseTypes is the linear program of Balke and Pearl (1997). A unit's type says which treatment it
// takes at each level of the instrument, and which outcome it has under each treatment. The unknowns are
// the types' shares, which must give the observed P(x, y | z).
type responseTypes struct {
	levels, treatments, outcomes int
	// monotone admits only the types that go from the first of two treatments to the second as the level rises.
	monotone bool
}

const (
	maxCells    = 400  // of P(x, y | z), which are the program's constraints
	maxPatterns = 1024 // of outcomes under all the treatments, which each step searches
)

func (t responseTypes) cells() int { return t.levels * t.treatments * t.outcomes }

func (t responseTypes) cell(z, x, y int) int { return (z*t.treatments+x)*t.outcomes + y }

func (t responseTypes) solvable() bool {
	patterns := 1.0
	for range t.treatments {
		patterns *= float64(t.outcomes)
	}
	return t.cells() <= maxCells && patterns <= maxPatterns
}

// dual returns λ, by cell, for the least mean of Σ_x worth[x][Y(x)]. Every distribution of types has
// a mean of at least Σ λ·P(x, y | z), and for the given p that bound is sharp.
//
// A sample may fit no distribution of types. So a cell may be missed at a price, which bounds λ.
func (t responseTypes) dual(worth [][]float64, p []float64) []float64 {
	var price, least float64
	shifted := make([][]float64, len(worth))
	for x, w := range worth {
		lowest := slices.Min(w)
		for _, v := range w {
			shifted[x] = append(shifted[x], v-lowest)
		}
		price, least = price+slices.Max(shifted[x]), least+lowest
	}
	if price == 0 {
		price = 1 // then Σ λ·p measures how far p is from fitting
	}
	s := newSimplex(t.perturbed(p), 2*price)
	cells := make([]int, t.levels)
	reduced := t.cheapest(shifted, s.dual, cells)
	for range 50 * len(p) {
		if !s.improve(cells, reduced) {
			break
		}
		reduced = t.cheapest(shifted, s.dual, cells)
	}
	// Whatever rounding has done, no type is left worth less than λ says.
	for i := range t.treatments * t.outcomes {
		s.dual[i] += least + min(reduced, 0)
	}
	return s.dual
}

// perturbed moves p a little towards the uniform distribution, and off every tie, so that the simplex method cannot cycle.
func (t responseTypes) perturbed(p []float64) []float64 {
	const uniform, jitter = 1e-8, 1e-11
	moved := make([]float64, len(p))
	for i := range p {
		moved[i] = p[i] + uniform + float64(jitter*math.Sqrt(float64(i+2)))
	}
	return moved
}

// cheapest returns the least reduced cost of any type, and sets the cell in which that type shows at each level.
func (t responseTypes) cheapest(worth [][]float64, dual []float64, cells []int) (reduced float64) {
	ys, best := make([]int, t.treatments), make([]int, t.treatments)
	reduced = math.Inf(1)
	for more := true; more; more = advance(ys, t.outcomes) {
		var c float64
		for x, y := range ys {
			c += worth[x][y]
		}
		if r := c - t.comply(ys, dual, cells); r < reduced {
			reduced = r
			copy(best, ys)
		}
	}
	t.comply(best, dual, cells)
	return reduced
}

// comply sets the cells of the treatments that, with the outcomes ys, have the greatest sum of dual values.
func (t responseTypes) comply(ys []int, dual []float64, cells []int) (total float64) {
	at := func(z, x int) int { return t.cell(z, x, ys[x]) }
	from := t.levels // the level from which a monotone type takes the second treatment
	for z, gain, most := t.levels-1, 0.0, 0.0; t.monotone && z >= 0; z-- {
		if gain += dual[at(z, 1)] - dual[at(z, 0)]; gain > most {
			from, most = z, gain
		}
	}
	for z := range cells {
		cells[z] = at(z, 0)
		for x := 1; x < t.treatments; x++ {
			if z >= from || !t.monotone && dual[at(z, x)] > dual[cells[z]] {
				cells[z] = at(z, x)
			}
		}
		total += dual[cells[z]]
	}
	return total
}

// advance counts digits up in a base, and reports false when they wrap round.
func advance(digits []int, base int) bool {
	for i := range digits {
		if digits[i]++; digits[i] < base {
			return true
		}
		digits[i] = 0
	}
	return false
}

// simplex is the revised simplex method for min c·q + price·|b − Aq|, q ≥ 0, where the caller generates
// the columns of A, which have zeros and ones. gonum's solver needs them all at once, and its bits vary by processor.
type simplex struct {
	inverse      [][]float64 // of the basis
	values, dual []float64
	column       []float64
	price        float64
}

// newSimplex starts with all of b missed.
func newSimplex(b []float64, price float64) *simplex {
	n := len(b)
	s := &simplex{slices.Collect(slices.Chunk(make([]float64, n*n), n)), b, slices.Repeat([]float64{price}, n), make([]float64, n), price}
	for i := range n {
		s.inverse[i][i] = 1
	}
	return s
}

// improve brings in the column with ones in some rows, or a miss if its reduced cost is less. It reports false at the optimum.
func (s *simplex) improve(rows []int, reduced float64) bool {
	const tolerance = 1e-9
	sign := 1.0
	for i, d := range s.dual {
		if r := s.price - math.Abs(d); r < reduced {
			rows, reduced, sign = []int{i}, r, math.Copysign(1, d)
		}
	}
	if reduced > -tolerance*s.price {
		return false
	}
	leaving := -1
	for i, row := range s.inverse {
		s.column[i] = 0
		for _, j := range rows {
			s.column[i] += float64(sign * row[j])
		}
		if s.column[i] > tolerance && (leaving < 0 || s.values[i]/s.column[i] < s.values[leaving]/s.column[leaving]) {
			leaving = i
		}
	}
	if leaving >= 0 {
		s.pivot(leaving, reduced)
	}
	return leaving >= 0
}

func (s *simplex) pivot(leaving int, reduced float64) {
	pivot := s.inverse[leaving]
	s.values[leaving] /= s.column[leaving]
	for j := range pivot {
		pivot[j] /= s.column[leaving]
		s.dual[j] += float64(reduced * pivot[j])
	}
	for i, row := range s.inverse {
		if c := s.column[i]; i != leaving && c != 0 {
			s.values[i] -= float64(c * s.values[leaving])
			for j, v := range pivot {
				row[j] -= float64(c * v)
			}
		}
	}
}
