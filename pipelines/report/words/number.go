package words

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/dopag/dopag/pipelines/result"
)

// None stands where there is no number.
const None = "–"

// negligible is the relative rounding error that an estimate can carry.
const negligible = 1e-12

// Unit says what a number measures, and so how it is written.
type Unit struct {
	percent, signed bool
	relative        bool    // a difference in per cent, and not in points
	noise           float64 // what is this close to zero is zero
}

// Chance is the unit of a probability, which is written in per cent.
func Chance() Unit { return Unit{percent: true, noise: negligible} }

// relative is the unit of a relative change.
func relative() Unit { return Unit{percent: true, signed: true, relative: true, noise: negligible} }

// Amount is the unit of a mean or a utility, for an outcome whose values are about so large.
func Amount(size float64) Unit { return Unit{noise: negligible * math.Abs(size)} }

// Difference is the unit of a difference, which is written with its sign. For chances that is percentage points.
func (u Unit) Difference() Unit {
	u.signed = true
	return u
}

// Signed reports whether the unit is that of a difference, which is read against zero.
func (u Unit) Signed() bool { return u.signed }

func (u Unit) points() bool { return u.percent && u.signed && !u.relative }

// suffix ends a title whose numbers do not show their unit.
func (u Unit) suffix() string {
	if u.points() {
		return ", in percentage points"
	}
	return ""
}

func (u Unit) scale(x float64) float64 {
	if u.percent {
		return 100 * x
	}
	return x
}

// Zero reports whether x is zero but for rounding error.
func (u Unit) Zero(x float64) bool { return math.Abs(x) <= u.noise }

// Figure writes the numbers of one value, all to the same precision.
type Figure struct {
	result.Value
	unit     Unit
	last     int // the power of ten of the last digit written
	exponent int // the power of ten that is written apart, for very large and very small numbers
}

// Figure chooses a precision at which a rare outcome does not read as 0%, nor a narrow interval as a point.
func (u Unit) Figure(v result.Value) Figure {
	var numbers []float64
	if v.Estimate != nil {
		numbers = append(numbers, *v.Estimate)
	}
	span := Span(v)
	if span != nil {
		numbers = append(numbers, span[:]...)
	}
	var size, rest float64
	for _, x := range numbers {
		size, rest = max(size, math.Abs(x)), max(rest, 1-x)
	}
	f := Figure{Value: v, unit: u, last: u.lastDigit(size, 3), exponent: u.exponent(size)}
	further := 7 // digits that a narrow interval may add
	if u.percent {
		if !u.signed {
			size = min(size, rest)
		}
		f.last, further = min(-1, u.lastDigit(size, 2)), 2
	}
	if span != nil && !u.Zero(span[1]-span[0]) {
		f.last = min(f.last, max(f.last-further, u.lastDigit(span[1]-span[0], 1)))
	}
	if size < 1e6 {
		f.last = min(f.last, 0) // 8,012 is no longer than 8,010
	}
	return f
}

// lastDigit returns the power of ten at which so many significant digits of x end.
func (u Unit) lastDigit(x float64, digits int) int {
	if u.Zero(x) {
		return 0
	}
	_, power, _ := strings.Cut(strconv.FormatFloat(u.scale(x), 'e', digits+1, 64), "e")
	first, _ := strconv.Atoi(power)
	return first + 1 - digits
}

func (u Unit) exponent(size float64) int {
	if first := u.lastDigit(size, 1); first < -5 || first > 11 {
		return first
	}
	return 0
}

// Number writes a number that has no interval, or [None].
func (u Unit) Number(x *float64) string { return u.Figure(result.Value{Estimate: x}).Point() }

// Ticks writes the evenly spaced, round numbers of an axis.
func (u Unit) Ticks(ticks []float64) []string {
	texts := make([]string, len(ticks))
	if len(ticks) == 0 {
		return nil
	}
	low, high := ticks[0], ticks[len(ticks)-1]
	step := (high - low) / float64(max(1, len(ticks)-1))
	f := Figure{unit: u, last: u.lastDigit(step, 1), exponent: u.exponent(max(-low, high))}
	f.unit.noise = 1e-6 * step
	for i, x := range ticks {
		texts[i] = f.write(x)
	}
	return texts
}

// Point writes the estimate, or [None].
func (f Figure) Point() string { return f.Beside(f.Estimate) }

// Beside writes another number of the same kind, or [None].
func (f Figure) Beside(x *float64) string {
	if x == nil {
		return None
	}
	return f.write(*x)
}

// Range writes the [Span] as "39.0% to 43.0%", or [None].
func (f Figure) Range() string {
	span := Span(f.Value)
	if span == nil {
		return None
	}
	return f.between(*span)
}

func (f Figure) between(span result.Interval) string {
	return f.write(span[0]) + " to " + f.write(span[1])
}

// sizes writes how far from zero the ends of a span on one side of it are, the nearer first.
func (f Figure) sizes(span result.Interval) string {
	a, b := math.Abs(span[0]), math.Abs(span[1])
	return f.size(min(a, b)) + " to " + f.size(max(a, b))
}

func (f Figure) size(x float64) string {
	if x = math.Abs(x); f.unit.Zero(x) {
		x = 0
	}
	// A small estimate keeps its digits between the ends of a vast interval.
	if last := min(f.last, f.unit.lastDigit(x, 3)); last > 0 {
		x = math.Round(x/math.Pow10(last)) * math.Pow10(last)
	}
	x = f.unit.scale(x)
	if f.exponent == 0 {
		return grouped(strconv.FormatFloat(x, 'f', max(0, -f.last), 64))
	}
	if x == 0 {
		return "0"
	}
	return strconv.FormatFloat(x/math.Pow10(f.exponent), 'f', max(0, f.exponent-f.last), 64) + "e" + strconv.Itoa(f.exponent)
}

func (f Figure) write(x float64) string {
	text := f.size(x)
	switch {
	case f.unit.Zero(x):
	case x < 0:
		text = "−" + text
	case f.unit.signed:
		text = "+" + text
	}
	if f.unit.percent && !f.unit.points() {
		text += "%"
	}
	return text
}

// Factor writes an odds ratio or a weight, with more digits where it is near 1.
func Factor(x float64) string {
	decimals := 0
	switch {
	case x < 1.005 && x > 1:
		decimals = 3
	case x < 10:
		decimals = 2
	case x < 100:
		decimals = 1
	}
	return grouped(strconv.FormatFloat(x, 'f', decimals, 64))
}

// Span returns the interval, or without resamples the bounds, or nil.
func Span(v result.Value) *result.Interval {
	if v.Interval != nil {
		return v.Interval
	}
	return v.Bounds
}

// Share writes a frequency in whole per cent, without rounding it to all or nothing.
func Share(x float64) string {
	switch {
	case x > negligible && x < 0.005:
		return "<1%"
	case x < 1-negligible && x >= 0.995:
		return ">99%"
	}
	return strconv.FormatFloat(100*x, 'f', 0, 64) + "%"
}

// Level writes a confidence level.
func Level(x float64) string { return strconv.FormatFloat(100*x, 'g', 8, 64) + "%" }

// P writes a p-value.
func P(p float64) string {
	if p < 1e-300 {
		return "< 1e-300"
	}
	return strconv.FormatFloat(p, 'g', 2, 64)
}

func grouped(decimal string) string {
	whole, _, _ := strings.Cut(decimal, ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return decimal
	}
	return humanize.Comma(n) + decimal[len(whole):]
}
