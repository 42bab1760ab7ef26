package moments

import (
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/linear"
)

// exactSum adds up numbers between 0 and a bound, with a result that owes nothing to their order.
func exactSum(n int, term func(i int) float64) float64 {
	var bound float64
	for i := range n {
		bound = max(bound, term(i))
	}
	if bound == 0 {
		return 0
	}
	const unit = 1 << 31
	var coarse, fine int64
	for i := range n {
		whole, fraction := math.Modf(float64(term(i) / bound * unit))
		coarse, fine = coarse+int64(whole), fine+int64(fraction*unit)
	}
	return (float64(coarse) + float64(float64(fine)/unit)) / unit * bound
}

func (s sample) total() float64 {
	if s.mass == nil {
		return float64(len(s.rows))
	}
	return exactSum(len(s.mass), s.massAt)
}

// effectiveRows returns how many rows of equal weight would be as good as those of the sample (Kish 1965).
func (s sample) effectiveRows(f *dataset.Frame) float64 {
	total := s.total()
	if f.Weights == nil || total == 0 {
		return total
	}
	return 1 / exactSum(len(s.rows), func(i int) float64 { return s.mass[i] / total * f.Weights[s.rows[i]] / total })
}

// clusters returns where the rows of each unit end in a sample that has them together, and each unit's share of the mass.
// Without units, each row of the file is one, and equal rows add to the variance as one with the root of their number.
func (s sample) clusters(f *dataset.Frame) (ends []int, shares []float64) {
	total, start := s.total(), 0
	if f.Units == nil {
		shares = make([]float64, len(s.rows))
		for i, row := range s.rows {
			shares[i] = s.massAt(i) / total / math.Sqrt(float64(countOf(f, row)))
		}
		return nil, shares
	}
	for i, row := range s.rows {
		if i+1 == len(s.rows) || f.Units[s.rows[i+1]] != f.Units[row] {
			mass := float64(i + 1 - start)
			if s.mass != nil {
				mass = sample{mass: s.mass[start : i+1]}.total()
			}
			ends, shares, start = append(ends, i+1), append(shares, mass/total), i+1
		}
	}
	return ends, shares
}

// sandwich returns the means of some features, and the covariance of those means if their expectation is 0.
// It sums over the units if there are any. The third result is that variance for a feature that is always 1.
func (s sample) sandwich(f *dataset.Frame, width int, fill filler) (means []float64, covariance linear.Matrix, ofOnes float64) {
	const fine = 1 << 40
	mass, a := s.total(), newAccumulator(width)
	ends, shares := s.clusters(f)
	greatest, values := slices.Max(shares), make(block, width*chunk)
	sums, totals := make([]int64, width), make([]int64, width)
	unit, filled := 0, 0
	for start := 0; start < len(s.rows); start += chunk {
		rows := s.rows[start:min(start+chunk, len(s.rows))]
		fill(0, rows, values)
		for r, row := range rows {
			share := s.massAt(start+r) / mass
			within, overall := share/greatest*fine, share*(fine<<12)
			if f.Units == nil {
				within /= math.Sqrt(float64(countOf(f, row)))
			}
			for j := range sums {
				value := min(max(values[j*chunk+r], -largest/resolution), largest/resolution)
				sums[j], totals[j] = sums[j]+int64(value*within), totals[j]+int64(value*overall)
			}
			if f.Units != nil && start+r+1 < ends[unit] {
				continue
			}
			for j, sum := range sums {
				a.block[j*chunk+filled], sums[j] = float64(sum), 0
			}
			a.factors[filled] = float64(resolution) / fine
			if unit, filled = unit+1, filled+1; filled == chunk || unit == len(shares) {
				a.add(filled)
				filled = 0
			}
		}
	}
	for _, total := range totals {
		means = append(means, float64(total)/(fine<<12))
	}
	covariance = total([]*accumulator{a}, width)
	linear.Scale(covariance.Cells, greatest*greatest)
	return means, covariance, exactSum(len(shares), func(i int) float64 { return shares[i] * shares[i] })
}

// measureClustering finds the intraclass correlation of what the other variables leave unexplained of each.
func (m *Moments) measureClustering() {
	width := m.chosen.width()
	_, variance, ofOnes := m.all.sandwich(m.frame, width, func(worker int, rows []int32, b block) {
		m.chosen.fill(worker, rows, b)
		for j, mean := range m.means {
			for r := range rows {
				b.column(j)[r] -= mean
			}
		}
	})
	if m.clusterSize = ofOnes * m.Rows; m.clusterSize <= 1 {
		return
	}
	precision := m.covariance.Inverse(ridge(width, m.Rows))
	for v := range m.intraclass {
		m.intraclass[v] = 0
		for _, i := range m.chosen.of(v) {
			weights, between, within := precision.Row(i), 0.0, 0.0
			for j, weight := range weights {
				between += float64(weight * linear.Dot(weights, variance.Row(j)))
				within += float64(weight * linear.Dot(weights, m.covariance.Row(j)))
			}
			if within > 0 {
				m.intraclass[v] = max(m.intraclass[v], min((m.Rows*between/within-1)/(m.clusterSize-1), 1))
			}
		}
	}
}
