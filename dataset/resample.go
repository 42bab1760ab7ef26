package dataset

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// Sample draws the given number of units with replacement. An empty table gives none.
func (t *Table) Sample(rng *rand.Rand, draws int64) *Table {
	weights, units := make([]int64, t.Distinct()), t.Total()
	for i, w := range t.Weights() {
		weights[i] = binomial(rng, draws, w, units)
		draws, units = draws-weights[i], units-w
	}
	return t.reweigh(weights)
}

// Split sends each unit to one of two tables by a fair coin, which makes them
// independent samples of about half the size. The time follows the distinct rows.
func (t *Table) Split(rng *rand.Rand) (half, rest *Table) {
	heads, tails := make([]int64, t.Distinct()), make([]int64, t.Distinct())
	for i, w := range t.Weights() {
		if w <= 64 {
			heads[i] = int64(bits.OnesCount64(rng.Uint64() >> (64 - w)))
		} else {
			heads[i] = binomial(rng, w, 1, 2)
		}
		tails[i] = w - heads[i]
	}
	return t.reweigh(heads), t.reweigh(tails)
}

// binomial draws the successes in n trials of probability part/whole. Gonum's
// sampler subtracts log factorials, which lose their digits at counts of 1e12.
func binomial(rng *rand.Rand, n, part, whole int64) int64 {
	if part > whole-part {
		return n - binomial(rng, n, whole-part, whole)
	}
	if n <= 0 || part == 0 {
		return 0
	}
	p := float64(part) / float64(whole)
	if float64(n)*p < 10 {
		return binomialByInversion(rng, float64(n), p)
	}
	return binomialByRejection(rng, float64(n), p)
}

func binomialByInversion(rng *rand.Rand, n, p float64) int64 {
	odds, mass := p/(1-p), math.Exp(n*math.Log1p(-p))
	k := 0.0
	for u := rng.Float64(); u > mass && mass > 0 && k < n; k++ {
		u -= mass
		mass *= odds * (n - k) / (k + 1)
	}
	return int64(k)
}

// binomialByRejection is Hörmann's BTRS (1993), for p ≤ 1/2 and np ≥ 10.
func binomialByRejection(rng *rand.Rand, n, p float64) int64 {
	sd := math.Sqrt(n * p * (1 - p))
	b := 1.15 + 2.53*sd
	a := -0.0873 + 0.0248*b + 0.01*p
	for {
		u, v := rng.Float64()-0.5, rng.Float64()
		edge := 0.5 - math.Abs(u)
		k := math.Floor((2*a/edge+b)*u + n*p + 0.5)
		if k < 0 || k > n {
			continue
		}
		if edge >= 0.07 && v <= 0.92-4.2/b {
			return int64(k)
		}
		// The log of P(k)/P(mode), arranged so that no large terms cancel.
		mode := math.Floor((n + 1) * p)
		d := k - mode
		ratio := d*math.Log(p*(n-mode+1)/((1-p)*(mode+1))) -
			(k+0.5)*math.Log1p(d/(mode+1)) - (n-k+0.5)*math.Log1p(-d/(n-mode+1)) +
			stirlingError(mode+1) + stirlingError(n-mode+1) - stirlingError(k+1) - stirlingError(n-k+1)
		if math.Log(v*(2.83+5.1/b)*sd/(a/(edge*edge)+b)) <= ratio {
			return int64(k)
		}
	}
}

// stirlingError returns ln Γ(x) less Stirling's formula.
func stirlingError(x float64) float64 {
	if x < 10 {
		exact, _ := math.Lgamma(x)
		return exact - (x-0.5)*math.Log(x) + x - 0.5*math.Log(2*math.Pi)
	}
	inverse := 1 / (x * x)
	return (1.0/12 - (1.0/360-inverse/1260)*inverse) / x
}
