package moments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/internal/linear"
	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// Interaction is three variables that seem to depend on each other in a way that no two of them show, as in a product
// or a parity.
type Interaction struct {
	Nodes pag.Set
	// Effects has the nodes that the product of the other two predicts about as well as any. In a parity, that is all three.
	Effects   pag.Set
	Statistic float64
}

// Interactions returns those that the third moments suggest, strongest first. Skewed noise suggests them too, so each needs a test.
// The first call looks for them, on so many workers.
func (m *Moments) Interactions(workers int) []Interaction {
	m.scanning.Do(func() { m.findInteractions(workers) })
	return m.interactions
}

// MayInteract reports whether x and y make an interaction with one of the given nodes.
func (m *Moments) MayInteract(x, y pag.Node, given []pag.Node) bool {
	return len(m.Interactions(1)) > 0 && slices.ContainsFunc(given, m.modifiers[pag.PairOf(x, y)].Has)
}

// findInteractions is the score test of a term in three features at the normal distribution. Its statistic is the mean
// product of their innovations, which are what all other features leave unexplained of each.
// The work grows with the cube of the features, so a wide table gives fewer rows, and only strong interactions show.
func (m *Moments) findInteractions(workers int) {
	const work, fewestRows, mostRows = 2e8, 200, 4000
	var leads []int
	var owners []pag.Node
	for v, b := range m.chosen.bases {
		for j, i := range m.chosen.of(v) {
			if j == 0 || !b.ordered && j < 3 {
				leads, owners = append(leads, i), append(owners, pag.Node(v))
			}
		}
	}
	triples := float64(len(leads)) * float64(len(leads)-1) * float64(len(leads)-2) / 6
	if triples < 1 || work/triples < fewestRows {
		return
	}
	s := m.thinned(int(min(work/(triples+float64(10*len(leads)*m.chosen.width())), mostRows)), m.frame.Weights)
	innovations, rows := m.innovations(s, leads)
	found := make([][]Interaction, len(leads))
	_ = parallel.For(context.Background(), workers, len(leads)-2, func(_, i int) error {
		c := i + 2
		for ab, mean := range thirdMoments(innovations, c) {
			a, b := ab/c, ab%c
			if owners[c] == owners[a] || a <= b || owners[a] == owners[b] || rows*mean*mean < 2*portable.Log(triples)+6 {
				continue
			}
			if t := triple(innovations, [3]int{a, b, c}, owners); portable.ChiSquaredSurvival(t.Statistic, 1)*triples < 0.01 {
				found[c] = append(found[c], t)
			}
		}
		return nil
	})
	m.interactions, m.modifiers = slices.Concat(found...), map[pag.Pair]pag.Set{}
	slices.SortStableFunc(m.interactions, func(s, t Interaction) int { return cmp.Compare(t.Statistic, s.Statistic) })
	m.interactions = m.interactions[:min(len(m.interactions), m.Len())]
	for _, t := range m.interactions {
		for v := range t.Nodes.All() {
			others := t.Nodes.Without(v).Nodes()
			m.modifiers[pag.PairOf(others[0], others[1])] = m.modifiers[pag.PairOf(others[0], others[1])].With(v)
		}
	}
}

// An innovation is rounded to a multiple of 1/coarse, and held within 8 standard deviations, so that a product of three is exact.
const coarse = 1 << 9

// innovations returns those of some features, in blocks, and the effective number of rows.
// Each is times the cube root of its row's share of the mass, so that a sum of products of three is a mean.
func (m *Moments) innovations(s sample, leads []int) (blocks []block, rows float64) {
	width := m.chosen.width()
	precision, values := m.covariance.Inverse(ridge(width, m.Rows)), make(block, width*chunk)
	total := s.total()
	for start := 0; start < len(s.rows); start += chunk {
		rows := s.rows[start:min(start+chunk, len(s.rows))]
		m.chosen.fill(0, rows, values)
		for j, mean := range m.means {
			for r := range rows {
				values.column(j)[r] -= mean
			}
		}
		var factors [chunk]float64
		for r := range rows {
			if factors[r] = coarse; s.mass != nil {
				factors[r] *= portable.Pow(s.mass[start+r]/total*float64(len(s.rows)), 1./3)
			}
		}
		b := make(block, (len(leads)+4)*chunk)
		for i, lead := range leads {
			column := b.column(i)
			for j, weight := range precision.Row(lead) {
				linear.AddScaled(column, weight/math.Sqrt(precision.At(lead, lead)), values.column(j))
			}
			for r, x := range column {
				column[r] = min(max(x*factors[r], -8*coarse), 8*coarse)
			}
			round(column, ones[:])
		}
		blocks = append(blocks, b)
	}
	return blocks, float64(len(s.rows))
}

var ones = [chunk]float64(slices.Repeat([]float64{1}, chunk))

// thirdMoments returns the mean product of innovation c with each two before it, a and b ≤ a, at a·c + b.
func thirdMoments(blocks []block, c int) []float64 {
	sums, products := make([]float64, (c+4)*c+4), make(block, 4*chunk)
	var eight [8]float64
	for _, innovations := range blocks {
		for a := 0; a < c; a += 4 {
			for k := range 4 {
				multiply(products.column(k), innovations.column(a+k), innovations.column(c))
			}
			for b := 0; b < min(a+4, c); b += 2 {
				tile(&eight, products, innovations.from(b), chunk)
				for k, sum := range eight {
					if b+k%2 < c {
						sums[(a+k/2)*c+b+k%2] += sum
					}
				}
			}
		}
	}
	linear.Scale(sums, 1/float64(coarse*coarse*coarse)/float64(len(blocks)*chunk))
	return sums[:c*c]
}

// triple returns the interaction of three innovations, with a statistic that allows for heavy tails.
func triple(blocks []block, of [3]int, owners []pag.Node) Interaction {
	var sum, squares float64
	var others [3]float64 // the sum of the squared products of the other two
	for _, b := range blocks {
		for r := range chunk {
			x, y, z := b.column(of[0])[r], b.column(of[1])[r], b.column(of[2])[r]
			sum, squares = sum+float64(x*y*z), squares+float64(x*y*z*x*y*z)
			others[0], others[1], others[2] = others[0]+float64(y*z*y*z), others[1]+float64(x*z*x*z), others[2]+float64(x*y*x*y)
		}
	}
	const alike = 1.25
	t := Interaction{Statistic: sum * sum / squares}
	for i, feature := range of {
		if t.Nodes = t.Nodes.With(owners[feature]); others[i] < alike*slices.Min(others[:]) {
			t.Effects = t.Effects.With(owners[feature])
		}
	}
	return t
}
