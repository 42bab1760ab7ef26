package dose

import (
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/inference"
	"github.com/dopag/dopag/estimate/internal/learner"
	"github.com/dopag/dopag/estimate/internal/smooth"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// fixedShare is the share of a variance below which what is left of it is more likely a model's error, or rounding, than chance.
const fixedShare = 0.02

// assignment describes how the dose follows from the covariates.
type assignment struct {
	model *learner.Model // of the mean, or nil
	// usual is each row's mean dose, surprise its dose less that, and variance the mean square of such surprises.
	usual, surprise, variance []float64
	// typical is the mean of the variances.
	typical float64
	// fixed says that the covariates leave no unit's dose any room.
	fixed bool
	// reach has the standardised surprises that more than a few rows show.
	reach inference.Interval
	// limits has the doses that each row's inputs allow, if it has any.
	limits []inference.Interval
	// Quantiles are those of the doses.
	Quantiles smooth.Quantiles
}

func (f *Fit) fitAssignment(ctx context.Context, inputs pag.Set) (a *assignment, err error) {
	masses := f.recordedMass(&f.Cohort)
	a = &assignment{Quantiles: smooth.NewQuantiles(f.Doses, masses), surprise: slices.Clone(f.Doses)}
	if a.usual, a.model, err = f.learn(ctx, f.design, f.Doses); err != nil {
		return nil, err
	}
	sizes, squares := make([]float64, f.Len()), make([]float64, f.Len())
	for row, usual := range a.usual {
		a.surprise[row] -= usual
		sizes[row], squares[row] = math.Abs(a.surprise[row]), a.surprise[row]*a.surprise[row]
	}
	spreads, _, err := f.learn(ctx, f.design, sizes)
	if err != nil {
		return nil, err
	}
	a.typical = f.meanOf(&f.Cohort, squares)
	a.variance = calibrate(spreads, squares, masses, 1e-6*a.typical)
	if a.fixed = a.Quantiles[0] == a.Quantiles.At(1); a.model != nil {
		a.limits = f.findLimits(inputs, a.Quantiles, masses)
		twins, differ := f.compareTwins(inputs)
		a.fixed = a.fixed || differ == 0 && twins > portable.Sum(f.Copies)/2 || a.model.Unexplained < fixedShare && differ < fewestTwins
	}
	for row := range sizes {
		sizes[row] = a.surprise[row] / math.Sqrt(a.variance[row])
	}
	// As with levels, a chance counts as none if it is below about one in the root of the rows.
	standardised, tail := smooth.NewQuantiles(sizes, masses), 1/(16*math.Sqrt(portable.Sum(f.Copies)))
	a.reach = inference.Interval{Low: standardised.At(tail), High: standardised.At(1 - tail)}
	return a, nil
}

func (f *Fit) recordedMass(c *crossfit.Cohort) []float64 {
	masses := crossfit.Gather(f.recorded, c.At)
	for k, mass := range c.Mass {
		masses[k] *= mass
	}
	return masses
}

// calibrate returns, for each row, the mean of the values among rows of like rank, by isotonic regression on bins of the ranks.
// So a model only ranks the rows, and the data say how much they differ.
func calibrate(ranks, values, masses []float64, least float64) []float64 {
	type block struct {
		sum, mass float64
		end       int // the bin after its last
	}
	cuts := smooth.NewQuantiles(ranks, masses).Cuts(int(min(portable.Pow(portable.Sum(masses), 1.0/3), 64)))
	bins := make([]block, len(cuts)+1)
	for row, mass := range masses {
		b := &bins[smooth.Bin(cuts, ranks[row])]
		b.sum, b.mass = b.sum+float64(mass*values[row]), b.mass+mass
	}
	var blocks []block
	for i, b := range bins {
		for b.end = i + 1; len(blocks) > 0 && blocks[len(blocks)-1].sum*b.mass >= b.sum*blocks[len(blocks)-1].mass; blocks = blocks[:len(blocks)-1] {
			b.sum, b.mass = b.sum+blocks[len(blocks)-1].sum, b.mass+blocks[len(blocks)-1].mass
		}
		blocks = append(blocks, b)
	}
	var means []float64
	for _, b := range blocks {
		means = append(means, slices.Repeat([]float64{max(b.sum/b.mass, least, 1e-300)}, b.end-len(means))...)
	}
	calibrated := make([]float64, len(ranks))
	for row, rank := range ranks {
		calibrated[row] = means[smooth.Bin(cuts, rank)]
	}
	return calibrated
}

// fewestTwins is the number of rows that must differ in dose from an earlier twin to show that chance has a part.
const fewestTwins = 30

// compareTwins counts the rows whose inputs are exactly those of an earlier row of another cluster, and those of them whose dose differs.
// That needs no model.
func (f *Fit) compareTwins(inputs pag.Set) (twins, differ float64) {
	parts := crossfit.OnePart(f.Len())
	for _, c := range f.ColumnsByName(inputs) {
		if parts.Len() == f.Len() {
			return 0, 0
		} else if c.Scale == dataset.Nominal {
			parts = parts.ByLevel(c, f.Index)
		} else {
			parts = parts.ByNumber(c, f.Index)
		}
	}
	clusters, _ := f.Dependence.Clusters()
	for row, part := range parts.Of {
		if first := parts.First[part]; int(first) != row && (clusters == nil || clusters[f.Index[row]] != clusters[f.Index[first]]) {
			twins, differ = twins+f.Copies[row], differ+float64(f.Copies[row]*crossfit.Indicator(f.Doses[row] != f.Doses[first]))
		}
	}
	return twins, differ
}

// pinned reports whether units like a row's all get about the same dose.
func (a *assignment) pinned(row int32) bool { return a.fixed || a.variance[row] < fixedShare*a.typical }

// within reports whether a dose is within a row's limits, and no further from its usual one than some units' doses are from theirs.
func (a *assignment) within(row int32, dose float64) bool {
	return !a.fixed && a.limits[row].Contains(dose) && a.reach.Contains((dose-a.usual[row])/math.Sqrt(a.variance[row]))
}

// Explained returns the share of the dose's variance that the covariates account for.
func (a *assignment) Explained() float64 {
	if a.model == nil {
		return 0
	}
	return 1 - a.model.Unexplained
}

// Fixed reports whether the covariates leave no unit's dose any room.
func (a *assignment) Fixed() bool { return a.fixed }
