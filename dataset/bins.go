package dataset

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// binLabels words the bins so that a job file can name them without quotes.
func binLabels(cuts []float64, dates bool) []string {
	if len(cuts) == 0 {
		return []string{"all"}
	}
	spell := func(x float64) string { return spellNumber(x, dates) }
	labels := []string{"below " + spell(cuts[0])}
	for i, cut := range cuts[1:] {
		labels = append(labels, spell(cuts[i])+" up to "+spell(cut))
	}
	return append(labels, spell(cuts[len(cuts)-1])+" and above")
}

func spellNumber(x float64, isDate bool) string {
	if isDate {
		return cells.Instant(int64(math.Round(x*float64(cells.Day/time.Microsecond))), time.Microsecond)
	}
	return formatNumber(x)
}

// BinOf returns the bin of one number: how many of the increasing cut points it reaches.
func BinOf(x float64, cuts []float64) Level {
	bin, isCut := slices.BinarySearch(cuts, x)
	if isCut {
		bin++
	}
	return Level(bin)
}

// binAll sets each code to the bin of its number, or to gap for NaN. It searches
// by halves without a branch, since the bins of successive rows cannot be predicted.
func binAll(codes []Level, numbers, cuts []float64, gap Level) {
	steps := bits.Len(uint(len(cuts)))
	keys := slices.Repeat([]uint64{math.MaxUint64}, 1<<steps) // cut i is at i+1
	for i, cut := range cuts {
		keys[i+1] = orderedBits(cut)
	}
	for i, x := range numbers {
		key, bin := orderedBits(x), uint64(0)
		for step := uint64(len(keys) / 2); step > 0; step /= 2 {
			_, below := bits.Sub64(key, keys[bin+step], 0)
			bin += step & (below - 1)
		}
		if codes[i] = Level(bin); math.IsNaN(x) {
			codes[i] = gap
		}
	}
}

// A mass is a number with its rows.
type mass struct {
	value float64
	rows  int64
}

// massesOf returns the distinct numbers in increasing order, without NaN. Nil counts are all 1.
func massesOf(numbers []float64, counts []int64) []mass {
	sorted := make([]keyed, 0, len(numbers))
	for i, x := range numbers {
		if n := countOf(counts, i); n > 0 && !math.IsNaN(x) {
			sorted = append(sorted, keyed{orderedBits(x), n})
		}
	}
	sortKeyed(sorted)
	masses := make([]mass, 0, len(sorted))
	for i, item := range sorted {
		if i == 0 || item.key != sorted[i-1].key {
			masses = append(masses, mass{value: fromOrderedBits(item.key)})
		}
		masses[len(masses)-1].rows += item.value
	}
	return masses
}

func rowsOf(masses []mass) (rows int64) {
	for _, m := range masses {
		rows += m.rows
	}
	return rows
}

// quantileStarts returns where the bins after the first start: for each k, at the least value with
// at least k/bins of the rows below it, or else at the greatest value. No bin is empty, and an
// inner bin that ties squeeze to a sliver joins the next.
func quantileStarts(masses []mass, bins int64) (starts []int) {
	total := rowsOf(masses)
	var below, belowCut, reached int64 // rows so far and up to the last cut, and the quantiles passed
	for i, m := range masses {
		if i > 0 && reached < bins-1 && (below*bins >= (reached+1)*total || i == len(masses)-1) {
			if sliver := below-belowCut < total/(4*bins); len(starts) == 0 || !sliver {
				starts, belowCut = append(starts, i), below
			}
			reached = below * bins / total
		}
		below += m.rows
	}
	return starts
}

func quantileCuts(masses []mass, bins int) []float64 {
	return cutsAt(masses, quantileStarts(masses, int64(bins)))
}

// searchBins is the number of bins that some rows support. Given k bins of a common cause, its effects keep a
// correlation of the order 1/k², so k grows with the fourth root of the rows to keep that within sampling error.
func searchBins(rows int64) int64 {
	const most = 32
	return min(max(2, int64(math.Ceil(0.6*math.Sqrt(math.Sqrt(float64(rows)))))), most)
}

// searchCuts cuts a measurement for the search. Each spike has a bin to itself, and
// the stretches between the spikes have quantile bins in proportion to their rows.
func searchCuts(masses []mass) []float64 {
	total := rowsOf(masses)
	bins := searchBins(total)
	var starts []int
	for start := 0; start < len(masses); {
		end := start + 1
		if !isSpike(masses, start, total, bins) {
			for end < len(masses) && !isSpike(masses, end, total, bins) {
				end++
			}
		}
		stretch := masses[start:end]
		starts = append(starts, start)
		for _, i := range quantileStarts(stretch, (2*bins*rowsOf(stretch)+total)/(2*total)) {
			starts = append(starts, start+i)
		}
		start = end
	}
	return cutsAt(masses, withoutSlivers(masses, starts, min(20, total/(4*bins))))
}

// isSpike reports whether one value fills a bin alone, or has a tenth of the rows and towers over its neighbours.
func isSpike(masses []mass, i int, total, bins int64) bool {
	rows := masses[i].rows
	return rows*bins >= total || 10*rows >= total && 5*rows >= 4*rowsOf(masses[max(0, i-1):min(i+2, len(masses))])
}

// withoutSlivers joins each bin of too few rows to a neighbour, while more than two bins are left.
// It takes the starts of all bins, and returns those after the first.
func withoutSlivers(masses []mass, starts []int, fewest int64) []int {
	edges := append(slices.Clip(starts), len(masses))
	for i := len(edges) - 2; i >= 0 && len(edges) > 3; i-- {
		if rowsOf(masses[edges[i]:edges[i+1]]) < fewest {
			edges = slices.Delete(edges, max(1, i), max(1, i)+1)
		}
	}
	return edges[min(1, len(edges)-1) : len(edges)-1]
}

// cutsAt returns cut points just below some of the masses.
func cutsAt(masses []mass, starts []int) []float64 {
	cuts := make([]float64, len(starts))
	for j, i := range starts {
		cuts[j] = shortest(masses[i-1].value, masses[i].value)
	}
	return cuts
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
