package dataset

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
)

// Surveys, instruments and old databases write a number for a missing value. One such
// code can ruin a mean, so it is refused where it lies apart from the column's other values.

// usualCode matches rows of nines and their neighbours, and the codes of some file formats.
var usualCode = regexp.MustCompile(`^-?(9+[7-9]|7{3,}|8{3,}|999+\.9+)$|^-(77|88|99\.9+|999\.25|32768|2147483648)$`)

// extremes has the least and the greatest few distinct numbers of a column, in order.
type extremes []mass

const keptAtEachEnd = mostCodes / 2

// add takes in some numbers. Nil counts are all 1.
func (e *extremes) add(numbers []float64, counts []int64) {
	low, high := math.Inf(1), math.Inf(-1) // what lies between them is no extreme
	for i, x := range numbers {
		if low < x && x < high || !(math.Abs(x) <= math.MaxFloat64) {
			continue
		}
		at, known := slices.BinarySearchFunc(*e, x, func(m mass, x float64) int { return cmp.Compare(m.value, x) })
		if !known {
			*e = slices.Insert(*e, at, mass{value: x})
		}
		if (*e)[at].rows += countOf(counts, i); len(*e) > 2*keptAtEachEnd {
			*e = slices.Delete(*e, keptAtEachEnd, keptAtEachEnd+1)
		}
		if len(*e) == 2*keptAtEachEnd {
			low, high = (*e)[keptAtEachEnd-1].value, (*e)[keptAtEachEnd].value
		}
	}
}

func (e extremes) values() (values []float64) {
	for _, m := range e {
		values = append(values, m.value)
	}
	return values
}

// codes returns the usual codes that are further from the other values than those are from each other, or the only negative ones.
// A positive one must repeat or be long, since a long tail can end in 99, and among few values, which may be prices, lie very far out.
func (e extremes) codes() (codes []mass) {
	isCode := func(m mass) bool { return usualCode.MatchString(formatNumber(m.value)) }
	low, high := 0, len(e)
	for low < high && e[low].value < 0 && isCode(e[low]) {
		low++
	}
	for low < high && isCode(e[high-1]) {
		high--
	}
	if high-low < 2 {
		return nil
	}
	least, most := e[low].value, e[high-1].value
	for _, m := range e[:low] {
		if least >= 0 || least-m.value > most-least {
			codes = append(codes, m)
		}
	}
	const veryFar, long = 8, 9000
	for _, m := range e[high:] {
		if ranges := (m.value - most) / (most - least); (ranges > veryFar || ranges > 1 && len(e) == 2*keptAtEachEnd) && (m.rows > 1 || m.value > long) {
			codes = append(codes, m)
		}
	}
	return codes
}

// suspectedCodes leaves out the codes that the job calls real: all of them, by an empty list of markers, or those that recode gives.
func (in *intake) suspectedCodes(ends extremes) []mass {
	return slices.DeleteFunc(ends.codes(), func(m mass) bool {
		return in.derived || in.markers != nil && len(in.markers) == 0 ||
			slices.ContainsFunc(slices.Collect(maps.Values(in.recode)), func(label string) bool { return SameValue(label, formatNumber(m.value)) })
	})
}

func (in *intake) checkCodes(ends extremes) error {
	codes := in.suspectedCodes(ends)
	if len(codes) == 0 || in.anyLength {
		return nil
	}
	return in.errorf("%[1]s, in %[2]d of the rows, lies far from the other values and may be a code for missing; if so add it to data.missing_markers, "+
		"and if it is a real value map it to itself with data.recode, as in {%[3]s: {%[1]s: %[1]s}}", formatNumber(codes[0].value), codes[0].rows, in.name)
}

// labelEnds returns the extremes of a column of few numbers, unless the job has made levels of them.
func (in *intake) labelEnds() (ends extremes) {
	if values, found := parseAll(in.labels, in.decimal); found.stray == nil && found.styles[dated] == nil && in.mayBeMeasured() &&
		!codeName.MatchString(in.name) && !idName.MatchString(in.name) {
		ends.add(values, in.rowsByLabel())
	}
	return ends
}
