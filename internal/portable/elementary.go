// Package portable holds the mathematical functions that results depend on, written so that every processor
// gives the same bits.
//
// Packages math and gonum do not: they use assembly on some processors, and elsewhere the compiler may fuse
// x*y+z into one instruction that rounds once. Here there is only IEEE 754 arithmetic and the square root, and
// each product that is then added is rounded first by float64(...), which the language forbids to fuse.
package portable

import "math"

const (
	// steps is how many entries the tables of Exp and Log have for each factor of two.
	steps = 128

	// ln2High is ln 2 cut to 32 bits, so that its product with an exponent is exact.
	ln2High = 0xb17217f7p-32
	ln2Low  = math.Ln2 - ln2High
)

// powersOfTwo[j] is 2^(j/steps), by Taylor's series.
var powersOfTwo = func() (table [steps]float64) {
	for j := range table {
		x, sum := float64(j)*(math.Ln2/steps), 1.0
		for n := 20.0; n > 0; n-- {
			sum = 1 + sum*x/n
		}
		table[j] = sum
	}
	return table
}()

// logarithms[j] holds ln c and 1/c for c = j/steps near 1, by the series of ln c = 2 artanh((c-1)/(c+1)).
var logarithms = func() (table [2 * steps]struct{ log, inverse float64 }) {
	for j := steps / 2; j < len(table); j++ {
		s, sum := float64(j-steps)/float64(j+steps), 0.0
		for n := 41.0; n > 0; n -= 2 {
			sum = 2/n + float64(sum*s*s)
		}
		table[j].log, table[j].inverse = s*sum, steps/float64(j)
	}
	return table
}()

// Exp returns e^x, to a few units in the last place (Tang 1989).
func Exp(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case x > 710:
		return math.Inf(1)
	case x < -746:
		return 0
	}
	// x = k ln2/steps + r. Adding 1.5·2^52 rounds to a whole number.
	const shift = 3 << 51
	k := float64(x*(steps/math.Ln2)) + shift - shift
	r := x - float64(k*(ln2High/steps)) - float64(k*(ln2Low/steps))
	r2 := r * r
	expm1 := r + float64(r2*(1./2+float64(r*(1./6))+float64(r2*(1./24+float64(r*(1./120))))))
	power, exponent := powersOfTwo[int(k)&(steps-1)], int(k)>>7
	y := power + float64(power*expm1)
	if exponent < -1022 || exponent > 1023 {
		return math.Ldexp(y, exponent)
	}
	return float64(y * math.Float64frombits(uint64(exponent+1023)<<52))
}

// Log returns the natural logarithm of x, to a few units in the last place (Tang 1990).
func Log(x float64) float64 {
	if !(x >= 0x1p-1022 && x <= math.MaxFloat64) {
		return unusualLog(x)
	}
	// x = 2^e m with m in [3/4, 3/2), and m = c(1+r) with c in the table.
	const threeQuarters = 0x3fe8 << 48
	bits := int64(math.Float64bits(x))
	e := (bits - threeQuarters) >> 52
	m := math.Float64frombits(uint64(bits - e<<52))
	j := uint8(float64(m*steps) + 0.5)
	c := &logarithms[j]
	r := float64((m - float64(float64(j)/steps)) * c.inverse)
	r2 := r * r
	series := float64(r*(1./7)) - 1./6
	series = float64(r*(1./5)) - 1./4 + float64(r2*series)
	series = float64(r*(1./3)) - 1./2 + float64(r2*series)
	return float64(float64(e)*ln2High) + c.log + (r + (float64(r2*series) + float64(float64(e)*ln2Low)))
}

func unusualLog(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0 || math.IsNaN(x):
		return math.NaN()
	case math.IsInf(x, 1):
		return x
	}
	return Log(x*0x1p54) - 54*math.Ln2
}

// Log1p returns ln(1+x), accurately also for x near zero.
func Log1p(x float64) float64 {
	u := 1 + x
	if u == 0 || math.IsInf(u, 1) {
		return Log(u)
	}
	return Log(u) + (x-(u-1))/u // the second term gives back what rounding took from u
}

// Pow returns x^y. A small whole y is taken by squaring, so that 3^4 is exactly 81; any other needs x ≥ 0.
func Pow(x, y float64) float64 {
	if y != math.Trunc(y) || math.Abs(y) > 1024 {
		return Exp(float64(y * Log(x)))
	}
	power := 1.0
	for n := int(math.Abs(y)); n > 0; n, x = n/2, x*x {
		if n%2 == 1 {
			power *= x
		}
	}
	if y < 0 {
		return 1 / power
	}
	return power
}

// Sum adds the numbers from first to last.
func Sum(numbers []float64) (sum float64) {
	for _, x := range numbers {
		sum += x
	}
	return sum
}
