// Package smooth regresses a response on one number, with nothing to tune.
//
// The curve is piecewise linear between many knots, and has a Gaussian process as its prior. Priors of several
// shapes and sizes are averaged by their marginal likelihood. Whatever is read off the curve is linear in the responses,
// so it has row scores, and the posterior says how far the smoothing may have biased it (Wahba 1983; Nychka 1988).
package smooth

import (
	"math"
	"slices"

	"github.com/dopag/dopag/internal/portable"
)

// Quantiles is a sorted sample of some numbers, in which each place stands for the same mass. Its ends are the least and the greatest.
type Quantiles []float64

// NewQuantiles draws a systematic sample. It leaves out NaN, and is empty if no other number has any mass.
func NewQuantiles(numbers, masses []float64) (q Quantiles) {
	const size = 4096
	step, least, greatest := float64(portable.Sum(masses)/size), math.Inf(1), math.Inf(-1)
	left := float64(step / 2)
	for i, x := range numbers {
		if masses[i] > 0 && !math.IsNaN(x) {
			least, greatest = min(least, x), max(greatest, x)
			for left -= masses[i]; left < 0; left += step {
				q = append(q, x)
			}
		}
	}
	if slices.Sort(q); len(q) > 0 {
		q[0], q[len(q)-1] = least, greatest
	}
	return q
}

// At returns the number below which some share of the mass lies.
func (q Quantiles) At(share float64) float64 { return q[min(int(share*float64(len(q))), len(q)-1)] }

// Cuts returns the lower ends of all but the first of at most so many bins of about equal mass.
func (q Quantiles) Cuts(bins int) (cuts []float64) {
	for bin := 1; bin < bins; bin++ {
		if x := q.At(float64(bin) / float64(bins)); x > q[0] {
			cuts = append(cuts, x)
		}
	}
	return slices.Compact(cuts)
}

// Below returns the share of the mass below x.
func (q Quantiles) Below(x float64) float64 {
	below, _ := slices.BinarySearch(q, x)
	return float64(below) / float64(len(q))
}

// Rank returns the share of the mass below x, with half of that at x.
func (q Quantiles) Rank(x float64) float64 {
	return (q.Below(x) + q.Below(math.Nextafter(x, math.Inf(1)))) / 2
}

// Deviation returns the standard deviation.
func (q Quantiles) Deviation() float64 {
	mean, squares := portable.Sum(q)/float64(len(q)), 0.0
	for _, x := range q {
		squares += float64((x - mean) * (x - mean))
	}
	return math.Sqrt(squares / float64(len(q)))
}

// Spikes returns the numbers that each hold a tenth of the mass, such as a dose of zero.
func (q Quantiles) Spikes() (spikes []float64) {
	for i, x := range q {
		if end := i + len(q)/10; end < len(q) && q[end] == x && (i == 0 || q[i-1] < x) {
			spikes = append(spikes, x)
		}
	}
	return spikes
}

// Bin returns the number of cuts that are at most x. Its search has no branch that the processor would have to guess.
func Bin(cuts []float64, x float64) (bin int) {
	for n := len(cuts); n > 0; n /= 2 {
		var step int
		if cuts[bin+(n-1)/2] <= x {
			step = 1
		}
		bin += step * ((n + 1) / 2)
	}
	return bin
}

// basis has a coefficient for each knot, between which the curve is straight, and then one for each spike, at which it may jump.
type basis struct {
	knots, spikes []float64
	// axes place each coefficient by its standardised number and by its normal score, which is straight in the logarithm of a skewed amount.
	axes [2][]float64
}

// newBasis puts the knots at equal steps of the normal score. Their number grows with the fifth root of the rows, as a spline's does.
func newBasis(all Quantiles, rows float64) *basis {
	const reach, fewest, most = 3.0, 12, 48
	b := &basis{spikes: all.Spikes()}
	rest := slices.DeleteFunc(slices.Clone(all), func(x float64) bool { return slices.Contains(b.spikes, x) })
	if len(rest) == 0 {
		rest = all
	}
	b.knots = append([]float64{all[0], rest[0], all.At(1)}, b.spikes...)
	steps := int(min(max(5*portable.Pow(rows, 0.2), fewest), most))
	for i := range steps + 1 {
		b.knots = append(b.knots, rest.At(portable.NormalCDF(reach*(float64(2*i)/float64(steps)-1))))
	}
	slices.Sort(b.knots)
	b.knots = slices.Compact(b.knots)
	middle, deviation, tail := all.At(0.5), max(all.Deviation(), 1e-300), portable.NormalCDF(-reach-0.3)
	for _, x := range slices.Concat(b.knots, b.spikes) {
		b.axes[0] = append(b.axes[0], (x-middle)/deviation)
		b.axes[1] = append(b.axes[1], portable.NormalQuantile(min(max(rest.Rank(x), tail), 1-tail)))
	}
	return b
}

func (b *basis) size() int { return len(b.knots) + len(b.spikes) }

// Place is a number as a mixture of two coefficients.
type Place struct {
	low, high int32
	share     float64 // of the high one
}

// locate continues the curve flat beyond its ends.
func (b *basis) locate(x float64) Place {
	if spike := slices.Index(b.spikes, x); spike >= 0 {
		return Place{low: int32(len(b.knots) + spike)}
	}
	high := Bin(b.knots, x)
	if high == 0 || high == len(b.knots) {
		return Place{low: int32(max(high-1, 0))}
	}
	return Place{int32(high - 1), int32(high), (x - b.knots[high-1]) / (b.knots[high] - b.knots[high-1])}
}

func (p Place) of(coefficients []float64) float64 {
	return float64((1-p.share)*coefficients[p.low]) + float64(p.share*coefficients[p.high])
}

func (p Place) add(to []float64, weight float64) {
	to[p.low] += float64(weight * (1 - p.share))
	to[p.high] += float64(weight * p.share)
}
