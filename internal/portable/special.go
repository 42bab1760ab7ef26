package portable

import "math"

const (
	logSqrt2Pi = 0.91893853320467274178032973640562
	epsilon    = 0x1p-52
)

// polynomial evaluates at x the polynomial with these coefficients, the constant first.
func polynomial(x float64, coefficients ...float64) (sum float64) {
	for i := len(coefficients) - 1; i >= 0; i-- {
		sum = coefficients[i] + float64(sum*x)
	}
	return sum
}

// Lgamma returns ln Γ(x) for finite x > 0, by Stirling's series (Abramowitz and Stegun 6.1.40).
func Lgamma(x float64) float64 {
	const large = 16
	switch {
	case !(x > 0):
		return math.NaN()
	case x == 1 || x == 2:
		return 0
	case x < large:
		product := 1.0
		for ; x < large; x++ {
			product *= x
		}
		return Lgamma(x) - Log(product)
	}
	series := polynomial(1/(x*x), 1./12, -1./360, 1./1260, -1./1680, 1./1188) / x
	return float64((x-0.5)*Log(x)) - x + logSqrt2Pi + series
}

// gaussian[n] is exp(-(n/2)²).
var gaussian = func() (table [13]float64) {
	for n := range table {
		table[n] = Exp(-float64(n*n) / 4)
	}
	return table
}()

// Erfc returns the complementary error function of x.
func Erfc(x float64) float64 {
	square := float64(x * x)
	switch {
	case x < 0:
		return 2 - Erfc(-x)
	case x > 28:
		return 0
	case x < 0.5: // Abramowitz and Stegun 7.1.6
		sum := 1.0
		for n := 25.0; n > 1; n -= 2 {
			sum = 1 + 2*square*sum/n
		}
		return 1 - float64(2/math.SqrtPi*x*Exp(-square)*sum)
	}
	// The trapezoid rule at step 1/2, with the correction for its poles (Chiarella and Reichel 1968).
	sum := 0.5 / square
	for n := 1; n < len(gaussian); n++ {
		sum += gaussian[n] / (float64(float64(n*n)/4) + square)
	}
	erfc := float64(x / math.Pi * sum * Exp(-square))
	if x < 2*math.Pi {
		erfc += 2 / (1 - Exp(4*math.Pi*x))
	}
	return erfc
}

// continuedFraction returns b0 + a1/(b1 + a2/(b2 + ...)) by Lentz's method. terms(n) gives an and bn.
func continuedFraction(b0 float64, terms func(n float64) (a, b float64)) float64 {
	value, c, d := b0, b0, 0.0
	for n := 1.0; ; n++ {
		a, b := terms(n)
		c, d = b+a/c, 1/(b+float64(a*d))
		factor := float64(c * d)
		value *= factor
		if !(math.Abs(factor-1) > 2*epsilon) {
			return value
		}
	}
}

// upperGamma returns the regularised incomplete gamma function Q(a, x), for a > 0 and finite x > 0.
func upperGamma(a, x float64) float64 {
	scale := Exp(float64(a*Log(x)) - x - Lgamma(a))
	if x < a+1 { // Abramowitz and Stegun 6.5.29
		sum := 0.0
		for term, n := 1/a, a+1; term > epsilon*sum; term, n = term*x/n, n+1 {
			sum += term
		}
		return 1 - float64(scale*sum)
	}
	// The even part of Abramowitz and Stegun 6.5.31.
	return scale / continuedFraction(x+1-a, func(n float64) (float64, float64) {
		return n * (a - n), x + 1 - a + (n + n)
	})
}

// incompleteBeta returns the regularised incomplete beta function at x = 1-y (Abramowitz and Stegun 26.5.8).
// It takes both x and y since either may be too near 1 to give the other.
func incompleteBeta(a, b, x, y float64) float64 {
	if x*(b+1) > y*(a+1) {
		return 1 - incompleteBeta(b, a, y, x)
	}
	scale := Exp(float64(a*Log(x)) + float64(b*Log(y)) + Lgamma(a+b) - Lgamma(a) - Lgamma(b))
	return scale / a / continuedFraction(1, func(n float64) (float64, float64) {
		m := math.Floor(n / 2)
		if n == m+m {
			return m * (b - m) * x / ((a + n - 1) * (a + n)), 1
		}
		return -(a + m) * (a + b + m) * x / ((a + n - 1) * (a + n)), 1
	})
}
