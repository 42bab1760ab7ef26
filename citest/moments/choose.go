package moments

import (
	"cmp"
	"math"
	"slices"

	"github.com/dopag/dopag/internal/portable"
)

// chooser picks the few functions of each number that carry its dependence on the other variables. Each further
// function costs the score power and adds to its error, so a number that acts along a straight line keeps only itself.
type chooser struct {
	features
	covariance matrix
	rows       float64
	// leads has the functions that every variable keeps: a number itself or its normal score, and all of a label's.
	leads [][]int
}

// choose returns the bases with only the functions that matter, given the covariance of all in so many rows.
func choose(all features, covariance matrix, rows float64) []basis {
	c := &chooser{features: all, covariance: covariance, rows: rows}
	for v, b := range all.bases {
		if c.leads = append(c.leads, all.of(v)); b.numbers != nil {
			c.leads[v] = c.leads[v][:1]
		}
	}
	c.chooseLeads()
	leads := slices.Concat(c.leads...)
	precision := covariance.pick(leads).inverse(ridge(len(leads), rows))
	chosen := slices.Clone(all.bases)
	for v := range chosen {
		if c.isNumber(v) {
			chosen[v].functions = c.functions(v, leads, precision)
		}
	}
	return chosen
}

func (c *chooser) isNumber(v int) bool {
	return c.bases[v].numbers != nil
}

// ridge keeps the inverse of a covariance stable where the features are many for the rows.
func ridge(features int, rows float64) float64 {
	share := float64(features) / rows
	return singular + float64(share*share)
}

// chooseLeads gives a number its normal score if the others predict that clearly better than they predict the number, as in
// alternating conditional expectations (Breiman and Friedman 1985). It starts from all scores if those are the more dependent.
func (c *chooser) chooseLeads() {
	set := func(function int) (logDeterminant float64) {
		for v := range c.leads {
			if c.isNumber(v) && c.variance(c.starts[v]+function) > singular {
				c.leads[v][0] = c.starts[v] + function
			}
		}
		leads := slices.Concat(c.leads...)
		factor := c.correlation(leads).factorise()
		for i := range leads {
			logDeterminant += float64(2 * portable.Log(factor.at(i, i)))
		}
		return logDeterminant
	}
	if set(normalScore) < set(identity) {
		set(normalScore)
	}
	for range 2 {
		leads := slices.Concat(c.leads...)
		precision, at := c.correlation(leads).inverse(0), 0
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

func (c *chooser) variance(i int) float64 { return c.covariance.at(i, i) }

func (c *chooser) correlate(i, j int) float64 {
	return c.covariance.at(i, j) / math.Sqrt((c.variance(i)+singular)*(c.variance(j)+singular))
}

func (c *chooser) correlation(positions []int) matrix {
	m := newMatrix(len(positions))
	for i, p := range positions {
		for j, q := range positions {
			m.row(i)[j] = c.correlate(p, q)
		}
		m.row(i)[i] = 1 + ridge(len(positions), c.rows)
	}
	return m
}

// unexplained returns the share of a function's variance that is left given all leads but one.
func (c *chooser) unexplained(function int, leads []int, but int, precision matrix) float64 {
	with := make([]float64, len(leads))
	for i, lead := range leads {
		if i != but {
			with[i] = c.correlate(function, lead)
		}
	}
	own := dot(with, precision.row(but))
	left := 1 + own*own/precision.at(but, but)
	for i, r := range with {
		left -= float64(r * dot(with, precision.row(i)))
	}
	return max(left, singular)
}

// functions returns a number's lead, and the combinations of its other functions that are clearly related to another variable.
func (c *chooser) functions(v int, leads []int, precision matrix) []function {
	own := c.of(v)
	order := append([]int{c.leads[v][0]}, slices.DeleteFunc(slices.Clone(own), func(i int) bool { return i == c.leads[v][0] })...)
	// The rows of directions are orthonormal combinations of the functions, of which the first is the lead.
	var directions [][]float64
	with := func(weights []float64, function int) float64 {
		return dot(weights, c.covariance.row(function)[own[0]:])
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
			addScaled(weights, -with(d, i), d)
		}
		const negligible = 1e-4
		if variance := inner(weights, weights); variance > negligible || directions == nil {
			scale(weights, 1/math.Sqrt(max(variance, singular)))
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
		if lead != order[0] {
			// That is what all the other leads leave unexplained of this one.
			signal := make([]float64, len(rest))
			for k := range rest {
				signal[k] = dot(withLeads[k], precision.row(i)) / math.Sqrt(precision.at(i, i))
			}
			signals = append(signals, signal)
		}
	}
	for len(signals) > 0 {
		best := slices.Clone(slices.MaxFunc(signals, func(a, b []float64) int { return cmp.Compare(dot(a, a), dot(b, b)) }))
		strength, df := dot(best, best), len(rest)+1-len(kept)
		if df == 0 || portable.ChiSquaredSurvival(c.rows*strength, float64(df))*float64(len(signals)*len(c.leads)) > 0.01 {
			break
		}
		scale(best, 1/math.Sqrt(strength))
		weights := make([]float64, len(own))
		for k, d := range rest {
			addScaled(weights, best[k], d)
		}
		kept = append(kept, c.bases[v].combination(weights))
		for _, signal := range signals {
			addScaled(signal, -dot(signal, best), best)
		}
	}
	return kept
}
