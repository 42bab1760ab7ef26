package moments

import (
	"cmp"
	"math"
	"slices"

	"github.com/dopag/dopag/internal/linear"
	"github.com/dopag/dopag/internal/portable"
)

// chooser picks the few functions of each number that carry its dependence on the other variables. Each further
// function costs the score power and adds to its error, so a number that acts along a straight line keeps only itself.
type chooser struct {
	features
	covariance linear.Matrix
	rows       float64
	// designEffects has, by variable, the most by which its units inflate a statistic.
	designEffects []float64
	// leads has the functions that every variable keeps: a number itself or its normal score, and all of a label's.
	leads [][]int
}

// choose returns the bases with only the functions that matter, given the covariance of all in so many rows.
func choose(all features, covariance linear.Matrix, rows float64, designEffects []float64) []basis {
	c := &chooser{features: all, covariance: covariance, rows: rows, designEffects: designEffects}
	for v, b := range all.bases {
		if c.leads = append(c.leads, all.of(v)); b.ordered {
			c.leads[v] = c.leads[v][:1]
		}
	}
	c.chooseLeads()
	leads := slices.Concat(c.leads...)
	precision := covariance.Pick(leads).Inverse(ridge(len(leads), rows))
	chosen := slices.Clone(all.bases)
	for v := range chosen {
		if c.isNumber(v) {
			const near = 0.95
			chosen[v].functions = c.functions(v, leads, precision)
			chosen[v].normal = chosen[v].numbers != nil && len(chosen[v].functions) == 1 && c.correlate(c.leads[v][0], c.starts[v]+normalScore) > near
		}
	}
	return chosen
}

func (c *chooser) isNumber(v int) bool {
	return c.bases[v].ordered
}

// ridge keeps the inverse of a covariance stable where the features are many for the rows.
func ridge(features int, rows float64) float64 {
	share := float64(features) / rows
	return linear.Singular + float64(share*share)
}

// chooseLeads gives a number its normal score if the others predict that clearly better than they predict the number, as in
// alternating conditional expectations (Breiman and Friedman 1985). It starts from all scores if those are the more dependent.
func (c *chooser) chooseLeads() {
	set := func(function int) (logDeterminant float64) {
		for v := range c.leads {
			if c.isNumber(v) && c.variance(c.starts[v]+function) > linear.Singular {
				c.leads[v][0] = c.starts[v] + function
			}
		}
		leads := slices.Concat(c.leads...)
		factor := c.correlation(leads).Factorise()
		for i := range leads {
			logDeterminant += float64(2 * portable.Log(factor.At(i, i)))
		}
		return logDeterminant
	}
	if set(normalScore) < set(identity) {
		set(normalScore)
	}
	for range 2 {
		leads := slices.Concat(c.leads...)
		precision, at := c.correlation(leads).Inverse(0), 0
		for v, own := range c.leads {
			if c.isNumber(v) {
				plain, scored := c.unexplained(c.starts[v]+identity, leads, at, precision), c.unexplained(c.starts[v]+normalScore, leads, at, precision)
				if own[0] = c.starts[v] + identity; float64(c.rows*portable.Log(plain/scored)) > portable.Log(c.rows) {
					own[0] = c.starts[v] + normalScore
				}
			}
			at += len(own)
		}
	}
}

func (c *chooser) variance(i int) float64 { return c.covariance.At(i, i) }

func (c *chooser) correlate(i, j int) float64 {
	return c.covariance.At(i, j) / math.Sqrt((c.variance(i)+linear.Singular)*(c.variance(j)+linear.Singular))
}

func (c *chooser) correlation(positions []int) linear.Matrix {
	m := linear.New(len(positions))
	for i, p := range positions {
		for j, q := range positions {
			m.Row(i)[j] = c.correlate(p, q)
		}
		m.Row(i)[i] = 1 + ridge(len(positions), c.rows)
	}
	return m
}

// unexplained returns the share of a function's variance that is left given all leads but one.
func (c *chooser) unexplained(function int, leads []int, but int, precision linear.Matrix) float64 {
	with := make([]float64, len(leads))
	for i, lead := range leads {
		if i != but {
			with[i] = c.correlate(function, lead)
		}
	}
	own := linear.Dot(with, precision.Row(but))
	left := 1 + own*own/precision.At(but, but)
	for i, r := range with {
		left -= float64(r * linear.Dot(with, precision.Row(i)))
	}
	return max(left, linear.Singular)
}

// functions returns a number's lead, and the combinations of its other functions that are clearly related to another variable.
func (c *chooser) functions(v int, leads []int, precision linear.Matrix) []function {
	own := c.of(v)
	order := append([]int{c.leads[v][0]}, slices.DeleteFunc(slices.Clone(own), func(i int) bool { return i == c.leads[v][0] })...)
	// The rows of directions are orthonormal combinations of the functions, of which the first is the lead.
	var directions [][]float64
	with := func(weights []float64, function int) float64 {
		return linear.Dot(weights, c.covariance.Row(function)[own[0]:])
	}
	inner := func(a, b []float64) (sum float64) {
		for i, weight := range b {
			sum += float64(weight * with(a, own[i]))
		}
		return sum
	}
	for _, i := range order {
		weights := make([]float64, len(own))
		weights[i-own[0]] = 1
		for _, d := range directions {
			linear.AddScaled(weights, -with(d, i), d)
		}
		const negligible = 1e-4
		if variance := inner(weights, weights); variance > negligible || directions == nil {
			linear.Scale(weights, 1/math.Sqrt(max(variance, linear.Singular)))
			directions = append(directions, weights)
		}
	}
	kept, rest := []function{c.bases[v].functions[order[0]-own[0]]}, directions[1:]

	// A signal has the correlation of each of the rest with something that no function of v but its lead should tell of.
	var signals [][]float64
	withLeads := make([][]float64, len(rest))
	for k, d := range rest {
		for _, lead := range leads {
			withLeads[k] = append(withLeads[k], with(d, lead))
		}
	}
	for i, lead := range leads {
		if u, _ := slices.BinarySearch(c.starts, lead+1); lead != order[0] {
			// That is what all the other leads leave unexplained of this one.
			signal := make([]float64, len(rest))
			for k := range rest {
				signal[k] = linear.Dot(withLeads[k], precision.Row(i)) / math.Sqrt(precision.At(i, i)*c.designEffects[u-1])
			}
			signals = append(signals, signal)
		}
	}
	for u, b := range c.bases {
		// The square of another number may be related to them too. Up to the square of the leads' correlation, that is no news.
		if other := c.starts[u] + square; u != v && b.numbers != nil && c.variance(other) > linear.Singular {
			signal := make([]float64, len(rest))
			for k, d := range rest {
				signal[k] = with(d, other) / math.Sqrt(c.variance(other))
			}
			if size, known := math.Sqrt(linear.Dot(signal, signal)), math.Abs(c.correlate(order[0], c.leads[u][0])); size > known {
				linear.Scale(signal, (1-known/size)/math.Sqrt(c.designEffects[u]))
				signals = append(signals, signal)
			}
		}
	}
	for len(signals) > 0 {
		best := slices.Clone(slices.MaxFunc(signals, func(a, b []float64) int { return cmp.Compare(linear.Dot(a, a), linear.Dot(b, b)) }))
		strength, df := linear.Dot(best, best), len(rest)+1-len(kept)
		if df == 0 || portable.ChiSquaredSurvival(c.rows*strength, float64(df))*float64(len(signals)*len(c.leads)) > 0.01 {
			break
		}
		linear.Scale(best, 1/math.Sqrt(strength))
		weights := make([]float64, len(own))
		for k, d := range rest {
			linear.AddScaled(weights, best[k], d)
		}
		kept = append(kept, c.bases[v].combination(weights))
		for _, signal := range signals {
			linear.AddScaled(signal, -linear.Dot(signal, best), best)
		}
	}
	return kept
}
