package dataset

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strconv"
)

// binLevels returns the cut points of a binned column and the names of its bins.
func (in *intake) binLevels() (cuts []float64, levels []string, notices []Notice, err error) {
	cuts = in.bins.Cuts
	if want := in.bins.Quantiles; want > 0 {
		if cuts = quantileCuts(massesOf(in.pieces), want); len(cuts)+1 < want {
			if in.declared != nil {
				return nil, nil, nil, in.errorf("ties leave %d of the %d bins that data.levels names; give cut points in data.bins", len(cuts)+1, want)
			}
			notices = append(notices, in.notice(FewerBins, "ties leave %d of the %d quantile bins", len(cuts)+1, want))
		}
	}
	if in.declared != nil {
		return cuts, in.declared, notices, nil
	}
	return cuts, binLabels(cuts), notices, nil
}

// binLabels words the bins so that a job file can name them without quotes.
func binLabels(cuts []float64) []string {
	if len(cuts) == 0 {
		return []string{"all"}
	}
	labels := []string{"below " + formatNumber(cuts[0])}
	for i, cut := range cuts[1:] {
		labels = append(labels, formatNumber(cuts[i])+" up to "+formatNumber(cut))
	}
	return append(labels, formatNumber(cuts[len(cuts)-1])+" and above")
}

func binOf(value float64, cuts []float64) Level {
	return Level(sort.Search(len(cuts), func(i int) bool { return cuts[i] > value }))
}

// A mass is a number with its rows.
type mass struct {
	value float64
	rows  int64
}

// massesOf returns a column's numbers in increasing order.
func massesOf(pieces []piece) []mass {
	var masses []mass
	for _, p := range pieces {
		for code, value := range p.values {
			if rows := p.weights[code]; rows > 0 && !math.IsNaN(value) {
				if value == 0 {
					value = 0 // -0 would name its bin differently
				}
				masses = append(masses, mass{value, rows})
			}
		}
	}
	slices.SortFunc(masses, func(a, b mass) int { return cmp.Compare(a.value, b.value) })
	return masses
}

// quantileCuts returns, for each k, the least value with at least k/bins of the
// rows below it, or else the greatest value. Equal values share a bin. No bin
// is empty, and an inner bin that ties squeeze to a sliver joins the next.
func quantileCuts(masses []mass, bins int) []float64 {
	var total int64
	for _, m := range masses {
		total += m.rows
	}
	var cuts []float64
	var below, belowCut, reached int64 // rows so far and up to the last cut, and the quantiles passed
	for i, m := range masses {
		if i > 0 && m.value > masses[i-1].value && reached < int64(bins)-1 {
			if passed := below * int64(bins) / total; passed > reached || m.value == masses[len(masses)-1].value {
				if sliver := below-belowCut < total/int64(4*bins); len(cuts) == 0 || !sliver {
					cuts, belowCut = append(cuts, shortest(masses[i-1].value, m.value)), below
				}
				reached = passed
			}
		}
		below += m.rows
	}
	return cuts
}

// HalfOf names the column that says whether a value of a column in [Options.Halved] lies
// in the lower or the upper half of its bin. No file's column has the name, as it ends in a space.
func HalfOf(name string) string { return name + " within its bin " }

// halve returns the further column of a binned one. It cuts each bin at its median.
func (in *intake) halve(binned codedColumn) codedColumn {
	medians := make([][]float64, len(binned.labels))
	for masses := massesOf(in.pieces); len(masses) > 0; {
		bin := binOf(masses[0].value, in.cuts)
		end := sort.Search(len(masses), func(i int) bool { return binOf(masses[i].value, in.cuts) > bin })
		medians[bin], masses = quantileCuts(masses[:end], 2), masses[end:]
	}
	half := codedColumn{name: HalfOf(in.name), labels: []string{"lower", "upper"}}
	for i, p := range binned.pieces {
		meaning := slices.Clone(p.meaning)
		for code, bin := range meaning {
			if bin != Missing {
				meaning[code] = binOf(in.pieces[i].values[code], medians[bin])
			}
		}
		half.pieces = append(half.pieces, codedPiece{p.codes, meaning})
	}
	return half
}

// shortest returns a cut point that parts below from value, with few digits, since it names the bins.
func shortest(below, value float64) float64 {
	for digits := 4; digits < 15 && value != math.Trunc(value); digits++ {
		if cut, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64); below < cut && cut <= value {
			return cut
		}
	}
	return value
}
