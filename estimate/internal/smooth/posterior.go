package smooth

import (
	"math"
	"slices"

	"github.com/dopag/dopag/internal/linear"
	"github.com/dopag/dopag/internal/portable"
)

// shape is a prior's correlation between two places on one axis.
type shape struct {
	axis        int
	correlation func(distance float64) float64
}

// shapes run from nearly a parabola to a curve with steps.
var shapes = []shape{{0, matern(4)}, {0, matern(1.5)}, {1, matern(4)}, {1, matern(1.5)}, {1, func(d float64) float64 { return portable.Exp(-d / 2) }}}

// matern is the correlation of a process that has two derivatives.
func matern(length float64) func(float64) float64 {
	return func(distance float64) float64 {
		r := float64(math.Sqrt(5) * distance / length)
		return (1 + r + r*r/3) * portable.Exp(-r)
	}
}

// posterior is that of the coefficients, in units of the noise's standard deviation.
type posterior struct {
	mean []float64
	// covariance is the mean of those under each prior, and turns the scores into the mean. between is that of their means.
	covariance, between linear.Matrix
}

// candidate is the posterior of a prior's own features, which have unit variances before they are scaled.
type candidate struct {
	features int // the index of its shape
	factor   linear.Matrix
	mean     []float64
	evidence float64 // the logarithm of the prior times the marginal likelihood
}

// average returns the posterior over all priors, given the information and the scores of the coefficients.
// The curved part's variance runs from least to greatest. The straight line and the jumps are not shrunk.
func (b *basis) average(information linear.Matrix, scores []float64, least, greatest float64) posterior {
	const sizes, negligible = 12, 7
	var candidates []candidate
	features, best, free := make([]linear.Matrix, len(shapes)), math.Inf(-1), 1+len(b.spikes)
	for s, shape := range shapes {
		features[s] = b.features(shape)
		gram, projected := features[s].Sandwich(information), features[s].Times(scores)
		for size := range sizes {
			variance := least * portable.Pow(greatest/least, float64(size)/(sizes-1))
			precision := gram.Clone()
			for j := range precision.Size {
				if j < free {
					precision.Row(j)[j] += 1 / greatest
				} else {
					precision.Row(j)[j] += 1 / variance
				}
			}
			c := candidate{features: s, factor: precision.FactoriseDropping()}
			c.mean = divided(projected, c.factor)
			// The prior of the standard deviation is flat (Gelman 2006), so weak evidence of a bend is not taken for none.
			c.evidence = (linear.Dot(c.mean, projected) - float64(2*c.factor.LogDiagonal(0)) - float64(float64(gram.Size-free-1)*portable.Log(variance))) / 2
			candidates, best = append(candidates, c), max(best, c.evidence)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.evidence < best-negligible })
	whole := 0.0
	for _, c := range candidates {
		whole += portable.Exp(c.evidence - best)
	}
	p := posterior{make([]float64, b.size()), linear.New(b.size()), linear.New(b.size())}
	for s, own := range features {
		covariance, back := linear.New(own.Rows()), own.Transposed()
		for i, c := range candidates {
			if share := portable.Exp(c.evidence-best) / whole; c.features == s {
				linear.AddScaled(covariance.Cells, share, c.factor.Inverted().Cells)
				candidates[i].mean = back.Times(c.mean)
				linear.AddScaled(p.mean, share, candidates[i].mean)
			}
		}
		linear.AddScaled(p.covariance.Cells, 1, back.Sandwich(covariance).Cells)
	}
	for _, c := range candidates {
		linear.AddScaled(c.mean, -1, p.mean)
		p.between.AddOuter(portable.Exp(c.evidence-best)/whole, c.mean)
	}
	return p
}

// features returns, in rows, the line, the jumps, and functions whose sum with independent normal weights has the shape's correlation.
func (b *basis) features(s shape) linear.Matrix {
	features, axis := slices.Clone(b.axes[0]), b.axes[s.axis]
	for spike := range b.spikes {
		jump := make([]float64, b.size())
		jump[len(b.knots)+spike] = 1
		features = append(features, jump...)
	}
	correlations := linear.New(b.size())
	for i := range axis {
		for j := range i + 1 {
			correlations.Row(i)[j] = s.correlation(math.Abs(axis[i] - axis[j]))
		}
	}
	columns := correlations.FactoriseDropping().Transposed()
	for j := range axis {
		if columns.At(j, j) > 0 {
			features = append(features, columns.Row(j)...)
		}
	}
	return linear.Matrix{Size: b.size(), Cells: features}
}

// divided returns the x for which a matrix times x is b, given its Cholesky factor.
func divided(b []float64, factor linear.Matrix) []float64 {
	x := slices.Clone(b)
	factor.Divide(x)
	return x
}
