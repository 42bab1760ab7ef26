package dataset_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dopag/dopag/dataset"
)

// TestResampledCountsAreBinomial holds the last row's count to its exact
// distribution, by the Kolmogorov distance.
func TestResampledCountsAreBinomial(t *testing.T) {
	const draws = 20000
	column := []dataset.Column{{Name: "X", Labels: []string{"a", "b", "c"}, Codes: []dataset.Level{0, 1, 2}}}
	for _, weights := range [][]int64{{1, 1, 1}, {40, 3, 9}, {500, 700, 12}, {30, 30, 65}, {5, 5, 3000}, {1e12, 1e12, 4}, {3e11, 2e11, 5e11}} {
		table := buildTable(t, column, weights)
		last, total := float64(weights[2]), float64(table.Total())
		for name, c := range map[string]struct {
			exact distuv.Binomial
			seed  uint64
		}{"bootstrap": {distuv.Binomial{N: total, P: last / total}, 1}, "split": {distuv.Binomial{N: last, P: 0.5}, 2}} {
			rng := rand.New(rand.NewPCG(c.seed, 8))
			seen := make([]float64, draws)
			for i := range seen {
				sample, rest := table.Sample(rng, table.Total()), table.Where(0, dataset.Missing)
				if name == "split" {
					sample, rest = table.Split(rng)
				}
				if sample.Total()+rest.Total() != table.Total() || slices.Contains(sample.Weights(), 0) {
					t.Fatalf("%s of %v gave %v and %v", name, weights, sample.Weights(), rest.Weights())
				}
				seen[i] = float64(sample.Where(0, 2).Total())
			}
			cdf := c.exact.CDF
			if last > 1e6 {
				cdf = distuv.Normal{Mu: c.exact.Mean(), Sigma: c.exact.StdDev()}.CDF
			} else if c.exact.N > 1e6 {
				cdf = distuv.Poisson{Lambda: c.exact.Mean()}.CDF
			}
			slices.Sort(seen)
			var distance float64
			for i, k := range seen {
				if i == draws-1 || seen[i+1] != k {
					distance = max(distance, math.Abs(cdf(k)-float64(i+1)/draws))
				}
			}
			if distance > 1.95/math.Sqrt(draws) { // the 0.1% point
				t.Errorf("%s of %v is %.4f from binomial", name, weights, distance)
			}
		}
	}
}

func BenchmarkBootstrapSmallTable(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	table := buildTable(b, randomColumns(rng, 100_000, 0, 2, 3, 3, 4), nil)
	for b.Loop() {
		table.Sample(rng, table.Total()).Count(0, 1, 2)
	}
}

// BenchmarkHalfSample draws a half-sample and counts every column, which indexes it.
func BenchmarkHalfSample(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	table := buildTable(b, randomColumns(rng, 100_000, 0, slices.Repeat([]int{3}, 40)...), nil)
	for b.Loop() {
		half, _ := table.Split(rng)
		for v := range dataset.Var(80) {
			half.Entropy(v % 40)
		}
	}
}
