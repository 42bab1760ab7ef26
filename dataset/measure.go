package dataset

import (
	"math"
	"slices"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// resolveNumbers gathers the numbers of a measurement or a binned column, and cuts them.
func (in *intake) resolveNumbers(l *loader) (c codedColumn, notices []Notice, err error) {
	values, found := parseAll(in.labels, in.decimal)
	if found.add(in.spelling); found.stray != nil {
		return c, nil, in.errStray(found)
	}
	if err := found.styles.doubt(l.pointsMayGroup); err != nil {
		return c, nil, in.errorf("%w", err)
	}
	in.dropMarkers()
	c.Name, c.Scale, c.Numbers, c.dates = in.name, Numeric, in.numbers(values, l), found.styles[dated] != nil
	masses := in.masses(values, c.Numbers, l.rows.Counts)

	var cuts []float64
	switch infinite := found.styles[infinite]; {
	case in.bins != nil:
		c.Scale, cuts = Binned, in.bins.Cuts
		if want := in.bins.Quantiles; want > 0 {
			if cuts = quantileCuts(masses, want); len(cuts)+1 < want && in.declared != nil {
				return c, nil, in.errorf("ties leave %d of the %d bins that data.levels names; give cut points in data.bins", len(cuts)+1, want)
			} else if len(cuts)+1 < want {
				notices = append(notices, in.notice(FewerBins, "ties leave %d of the %d quantile bins", len(cuts)+1, want))
			}
		}
	case infinite != nil:
		return c, nil, in.errorf("%v has no place in a mean; add it to data.missing_markers, or cut the column with data.bins", infinite)
	case !in.numeric && (found.styles[padded] != nil || isSerial(masses) || idName.MatchString(in.name) && isWhole(masses)):
		return c, nil, in.errorf("its numbers look like an id or a code; leave it out with data.exclude, name it as data.unit if rows share it, " +
			"or list it in data.nominal if it holds categories and in data.numeric if it is a quantity")
	default:
		cuts = searchCuts(masses)
	}
	if in.missing.rows > 0 && l.missing == MissingAsLevel {
		c.Labels = []string{MissingLabel}
	}
	c.cut(cuts)
	copy(c.Labels, in.declared)
	if found.styles[infinite] != nil {
		clampInfinities(c.Numbers, masses, cuts)
	}
	return c, notices, nil
}

// numbers joins the pieces, given the value of each label.
func (in *intake) numbers(values []float64, l *loader) []float64 {
	numbers := make([]float64, l.length)
	rest := numbers
	for i, p := range in.pieces {
		if copy(rest, p.numbers); p.numbers == nil {
			cells.Unpack(rest[:l.lengths[i]], p.codes, meaningOf(p, values, math.NaN()))
		}
		rest = rest[l.lengths[i]:]
	}
	return numbers
}

// masses sorts only the labels, if they are all kept.
func (in *intake) masses(values, numbers []float64, counts []int64) []mass {
	if !in.measured.Load() {
		numbers, counts = values, make([]int64, len(values))
		for i, s := range in.labels {
			counts[i] = s.rows
		}
	}
	return massesOf(numbers, counts)
}

func isWhole(masses []mass) bool {
	return !slices.ContainsFunc(masses, func(m mass) bool { return m.value != math.Trunc(m.value) })
}

// isSerial reports whether whole numbers lie so close that a quantity would have tied: n draws
// from a range of R values give n²/2R ties or more on average, and there is none.
func isSerial(masses []mass) bool {
	const tiesExpected = 5
	n := len(masses)
	return n > 1 && rowsOf(masses) == int64(n) && isWhole(masses) &&
		float64(n)*float64(n) >= 2*tiesExpected*(masses[n-1].value-masses[0].value)
}

// clampInfinities moves each infinity to the last finite value or cut point on its side, where a regression can use it.
func clampInfinities(numbers []float64, masses []mass, cuts []float64) {
	finite := slices.Clone(cuts)
	for _, m := range masses {
		finite = append(finite, m.value)
	}
	if finite = slices.DeleteFunc(finite, func(x float64) bool { return math.IsInf(x, 0) }); len(finite) == 0 {
		finite = []float64{0}
	}
	low, high := slices.Min(finite), slices.Max(finite)
	for i, x := range numbers {
		numbers[i] = min(max(x, low), high)
	}
}
