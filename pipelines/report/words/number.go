package words

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/dopag/dopag/pipelines/result"
)

// Unit says what a number measures, and so how it is written.
type Unit uint8

// The units of an answer.
const (
	Chance  Unit = iota // a probability, in per cent
	Points              // a difference of probabilities, in percentage points
	Utility             // a policy's value
	Gain                // a difference of utilities
)

// None stands where there is no number.
const None = "–"

// negligible is the rounding error that a plug-in value can carry.
const negligible = 1e-12

// Signed reports whether the unit is that of a difference, which is read against zero.
func (u Unit) Signed() bool { return u == Points || u == Gain }

// suffix ends a title whose numbers do not show their unit.
func (u Unit) suffix() string {
	if u == Points {
		return ", in percentage points"
	}
	return ""
}

func (u Unit) scale(x float64) float64 {
	if u == Chance || u == Points {
		return 100 * x
	}
	return x
}

// Figure writes the numbers of one value, all to the same precision.
type Figure struct {
	result.Value
	unit     Unit
	decimals int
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
	least, digits := 0, 3
	if u == Chance || u == Points {
		least, digits = 1, 2
	}
	if u == Chance {
		size = min(size, rest)
	}
	decimals := max(least, u.decimals(size, digits))
	if span != nil {
		decimals = max(decimals, min(decimals+2, u.decimals(span[1]-span[0], 1)))
	}
	return Figure{v, u, decimals}
}

// decimals returns how many show x to so many significant digits.
func (u Unit) decimals(x float64, digits int) int {
	if !(x > negligible) {
		return 0
	}
	return digits - 1 - int(math.Floor(math.Log10(u.scale(x))))
}

// Number writes a number that has no interval, or [None].
func (u Unit) Number(x *float64) string { return u.Figure(result.Value{Estimate: x}).Point() }

// Tick writes a round number of an axis.
func (u Unit) Tick(x float64) string {
	f := Figure{unit: u}
	for y := u.scale(x); math.Abs(y-math.Round(y)) > 1e-9*math.Abs(y) && math.Abs(x) > negligible; y *= 10 {
		f.decimals++
	}
	return f.write(x)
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
	return f.write(span[0]) + " to " + f.write(span[1])
}

func (f Figure) size(x float64) string {
	return grouped(strconv.FormatFloat(f.unit.scale(math.Abs(x)), 'f', f.decimals, 64))
}

func (f Figure) write(x float64) string {
	text := f.size(x)
	switch {
	case math.Abs(x) <= negligible:
	case x < 0:
		text = "−" + text
	case f.unit.Signed():
		text = "+" + text
	}
	if f.unit == Chance {
		text += "%"
	}
	return text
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
