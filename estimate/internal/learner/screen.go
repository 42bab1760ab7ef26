package learner

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/dopag/dopag/internal/portable"
)

const (
	// maxScreened is the most features whose pairs are all screened.
	maxScreened = 256
	// planes is the number of bits that a gradient is rounded to.
	planes = 4
)

// screen returns the pairs of features that clearly interact, whether or not they have effects of their own.
// It compares the residuals of the rows in which both or neither is high with those of the rest.
// Rows are bits, so that every pair costs a few population counts for 64 of them.
func (t *training) screen() (pairs [][2]*strong) {
	gradients, mean, variance := t.gradientPlanes()
	sides := make([][]uint64, min(len(t.features), maxScreened))
	profiles := make([]*strong, len(sides))
	for j := range sides {
		values := make([]float64, t.features[j].bins)
		for bin := range values {
			values[bin] = float64(bin)
			if !t.features[j].ordered {
				values[bin] = float64(bit(bin > 0))
			}
		}
		profiles[j], sides[j] = t.profile(effect{j, values}), make([]uint64, len(gradients))
		high := profiles[j].splitNear(0.5).sides
		for i, code := range t.codes[j] {
			sides[j][i/64] |= uint64(high[code]) << (i % 64)
		}
	}
	type pair struct {
		j, k      int
		statistic float64
	}
	var found []pair
	n, chance := float64(len(t.moments)), float64(4*portable.Log(float64(len(sides))))+cutCost
	for j := range sides {
		for k := range j {
			rows, sum := 0, 0
			for i, g := range gradients {
				unlike := sides[j][i] ^ sides[k][i]
				rows += bits.OnesCount64(unlike)
				sum += bits.OnesCount64(unlike&g[0]) + bits.OnesCount64(unlike&g[1])<<1 + bits.OnesCount64(unlike&g[2])<<2 + bits.OnesCount64(unlike&g[3])<<3
			}
			excess := float64(sum) - float64(mean*float64(rows))
			if statistic := excess * excess / (variance * float64(rows) * (1 - float64(rows)/n)); statistic > chance && 0 < rows && float64(rows) < n {
				found = append(found, pair{j, k, statistic})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b pair) int { return cmp.Compare(b.statistic, a.statistic) })
	for _, p := range found[:min(len(found), maxStrong)] {
		pairs = append(pairs, [2]*strong{profiles[p.j], profiles[p.k]})
	}
	return pairs
}

// gradientPlanes rounds the gradients to whole numbers from 0 to 15, and returns each bit for 64 rows at a time.
func (t *training) gradientPlanes() (gradients [][planes]uint64, mean, variance float64) {
	n, squares := float64(len(t.moments)), 0.0
	for _, m := range t.moments {
		squares += float64(m.g * m.g)
	}
	scale := 2.5 / max(math.Sqrt(squares/n), 1e-100)
	gradients = make([][planes]uint64, (len(t.moments)+63)/64)
	for i, m := range t.moments {
		rounded := uint64(clamp(float64(m.g*scale), 7.9) + 8)
		for plane := range planes {
			gradients[i/64][plane] |= rounded >> plane & 1 << (i % 64)
		}
		mean, variance = mean+float64(rounded), variance+float64(rounded*rounded)
	}
	return gradients, mean / n, variance/n - float64(mean/n*(mean/n))
}
