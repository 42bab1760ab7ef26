package rulelist

import (
	"context"
	"slices"
)

// crossFit returns a regression without each part of the folds. They grow in step for as long as that helps
// in the parts left out: first by terms of one column, and then by one interaction after another.
func (t *training) crossFit(ctx context.Context, parts [][]int) []*regression {
	var v validation
	for i, part := range parts {
		v.fits = append(v.fits, t.newRegression(slices.Concat(slices.Concat(parts[:i], parts[i+1:])...)))
		v.leftOut = append(v.leftOut, t.cellsOf(part...))
	}
	v.start = v.loss()
	v.boost(ctx)
	for range maxParents {
		for _, r := range v.fits {
			r.findInteraction()
		}
		if !v.boost(ctx) {
			break
		}
	}
	return v.fits
}

// validation is some regressions, each with the cells that it does not learn from.
type validation struct {
	fits    []*regression
	leftOut [][]int32
	start   float64 // the loss without any terms
}

func (v validation) loss() (sum float64) {
	for i, r := range v.fits {
		sum += r.loss(v.leftOut[i])
	}
	return sum
}

// boost adds the number of rounds that fits the left-out cells best, and reports whether there were any.
func (v validation) boost(ctx context.Context) (improved bool) {
	fits := v.fits
	kept := make([]int, len(fits))
	keep := func() {
		for i, r := range fits {
			kept[i] = len(r.terms)
		}
	}
	keep()
	least := v.loss()
	for round, last := 1, 0; round <= min(last+patience, maxRounds) && ctx.Err() == nil; round++ {
		for _, r := range fits {
			r.round()
		}
		if l := v.loss(); least-l > float64(tolerance*(v.start-least)) {
			least, last, improved = l, round, true
			keep()
		}
	}
	for i, r := range fits {
		for _, t := range r.terms[kept[i]:] {
			r.add(t, -learningRate)
		}
		r.terms = r.terms[:kept[i]]
	}
	return improved
}

// average returns the mean of regressions that together have seen the folds.
func (t *training) average(fits []*regression) *regression {
	mean := t.newRegression(t.folds)
	clear(mean.residuals)
	for _, r := range fits {
		mean.terms = append(mean.terms, r.terms...)
		for i, residual := range r.residuals {
			mean.residuals[i] += residual / float64(len(fits))
		}
	}
	return mean
}
