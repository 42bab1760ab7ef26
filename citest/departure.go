package citest

import "math"

// departure is a stratum's distance from independence.
//
// Given its margins, a table has a probability P ∝ 1/Π o!, and -2 ln P is G² before
// Stirling's approximation, up to a constant (Freeman and Halton 1951). Each cell
// is hypergeometric, so the mean of -2 ln P is known however thin the table is,
// and its variance stays near or below that of χ².
type departure struct {
	pearson float64 // scaled by (n-1)/n, which makes its mean df
	excess  float64 // -2 ln P less its mean
	coarse  bool    // some cell is empty or expects few units
}

// From this expectation on, a series gives a cell's mean to about 0.01.
const fewExpected = 5

func (s *strata) departure() departure {
	var d departure
	n := float64(s.n)
	// A cell's variance is e(n-r)(n-c)/(n(n-1)), and its third moment that times (n-2r)(n-2c)/(n(n-2)).
	perUnit, perPair, perTriple := 1/n, 1/(n*(n-1)), 1/(n*(n-2))
	for _, row := range s.rows {
		for i := row.start; i < row.end; i++ {
			s.line[s.y(i)] = s.counts.N[i]
		}
		r := float64(row.total)
		for _, y := range s.columns {
			count, c := s.line[y], float64(s.totals[y])
			s.line[y] = 0
			o, e := float64(count), r*c*perUnit
			inverse := 1 / e
			d.pearson += (o - e) * (o - e) * inverse
			if e < fewExpected {
				d.excess += 2 * (logFactorial(count) - meanLogFactorial(r, c, n) - (o-e)*math.Log(e))
				d.coarse = true
				continue
			}
			spread, skew := (n-r)*(n-c)*perPair, (n-2*r)*(n-2*c)*perTriple
			d.excess += surprise(count, e, inverse) - spread*(1+(spread/2-0.5-skew/3)*inverse)
			d.coarse = d.coarse || count == 0
		}
	}
	d.pearson *= 1 - perUnit
	return d
}

// surprise returns 2(ln o! - ln e! - (o-e) ln e) for e that is not small. Terms
// linear in o sum to a constant over a table; this one stops large counts from cancelling.
func surprise(count int64, e, inverse float64) float64 {
	o := float64(count)
	if count < int64(len(logFactorials)) {
		log := math.Log(e)
		return 2*(logFactorials[count]-(o+0.5)*log+e) - math.Log(2*math.Pi) - inverse/6
	}
	return 2*((o+0.5)*logRatio(o, e)-(o-e)) + (1/o-inverse)/6
}

// meanLogFactorial returns the mean of ln o! in a cell of margins r and c that expects few of n units.
func meanLogFactorial(r, c, n float64) float64 {
	var sum, total float64
	k, mass := max(0, r+c-n), 1.0
	for mass > 1e-6*total {
		sum += mass * logFactorials[int(k)]
		total += mass
		mass *= (r - k) * (c - k) / ((k + 1) * (n - r - c + k + 1))
		k++
	}
	return sum / total
}

var logFactorials = func() (table [64]float64) {
	for k := range table {
		table[k], _ = math.Lgamma(float64(k + 1))
	}
	return table
}()

func logFactorial(k int64) float64 {
	if k < int64(len(logFactorials)) {
		return logFactorials[k]
	}
	log, _ := math.Lgamma(float64(k) + 1)
	return log
}

// factorialRest returns ln k! - (k ln k - k), for k > 0.
func factorialRest(k int64) float64 {
	x := float64(k)
	if k < int64(len(logFactorials)) {
		return logFactorials[k] - x*math.Log(x) + x
	}
	return 0.5*math.Log(2*math.Pi*x) + 1/(12*x)
}
