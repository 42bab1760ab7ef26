package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset/internal/cells"
)

var errLikeID = errors.New("its numbers look like an id or a code; leave it out with data.exclude, name it as data.unit if rows share it, " +
	"or list it in data.nominal if it holds categories and in data.numeric if it is a quantity")

var errRowID = fmt.Errorf("%w", errLikeID) // one that never repeats

// measure gathers the numbers of a measurement or a binned column, and checks that they are a quantity.
func (in *intake) measure(l *loader) (c FrameColumn, masses []mass, err error) {
	values, found := parseAll(in.labels, in.decimal)
	in.dropMarkers()
	if found.add(in.spelling); found.stray != nil {
		return c, nil, in.errStray(found)
	}
	if err := in.checkStyles(&found.styles); err != nil {
		return c, nil, err
	}
	c.Name, c.Numbers, c.dates = in.name, in.numbers(values, l), found.styles[dated] != nil
	if in.measured.Load() {
		masses = massesOf(c.Numbers, l.rows.Counts)
	} else {
		masses = massesOf(values, in.rowsByLabel())
	}
	switch infinite := found.styles[infinite]; {
	case infinite != nil && in.bins == nil:
		err = in.errorf("%v is too large to have a place in a mean; add it to data.missing_markers, or cut the column with data.bins", infinite)
	case !in.numeric && (found.styles[padded] != nil || isSerial(masses) || idName.MatchString(in.name) && isWhole(masses)):
		if err = in.errorf("%w", errLikeID); len(masses) == l.length {
			err = in.errorf("%w", errRowID)
		}
	case !c.dates:
		in.ends.add(c.Numbers, l.rows.Counts)
		err = in.checkCodes(in.ends)
	}
	return c, masses, err
}

// resolveNumbers cuts a measurement for the search, or a binned column as the job says.
func (in *intake) resolveNumbers(l *loader) (c codedColumn, notices []Notice, err error) {
	var masses []mass
	if c.FrameColumn, masses, err = in.measure(l); err != nil {
		return c, nil, err
	}
	switch {
	case in.bins == nil:
		c.Scale, c.Cuts = Numeric, searchCuts(masses)
	case in.bins.Quantiles == 0:
		c.Scale, c.Cuts = Binned, in.bins.Cuts
	default:
		c.Scale, c.Cuts = Binned, quantileCuts(masses, in.bins.Quantiles)
		if got, want := len(c.Cuts)+1, in.bins.Quantiles; got < want && in.declared != nil {
			return c, nil, in.errorf("ties leave %d of the %d bins that data.levels names; give cut points in data.bins", got, want)
		} else if got < want {
			notices = append(notices, in.notice(FewerBins, "ties leave %d of the %d quantile bins", got, want))
		}
	}
	if in.missing.rows > 0 && l.missing == MissingAsLevel {
		c.Labels = []string{MissingLabel}
	}
	c.cut(c.Cuts)
	copy(c.Labels, in.declared)
	if len(masses) > 0 && math.IsInf(masses[len(masses)-1].value-masses[0].value, 0) {
		clampInfinities(c.Numbers, masses, c.Cuts)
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

func (in *intake) rowsByLabel() []int64 {
	rows := make([]int64, len(in.labels))
	for i, s := range in.labels {
		rows[i] = s.rows
	}
	return rows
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
