package estimate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/learner"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// ResidualTest tests whether one variable is independent of others given some more, by the covariance of their
// cross-fitted residuals: the generalised covariance measure (Shah and Peters 2020). Unlike a test on counts,
// it holds numbers fixed and not only their bins, allows for weights and units, and has power
// given many variables. It finds only dependence that does not average out. It is not safe for concurrent use.
type ResidualTest struct {
	*scoredRows
	design *learner.Design // nil if nothing is given
	own    [][]float64     // the residuals of the variable's features
}

// NewResidualTest prepares to test a against each of others.
func NewResidualTest(ctx context.Context, s Sample, a pag.Node, others, given pag.Set) (t *ResidualTest, err error) {
	frame := s.Table.Frame(Columns(others.Union(given).With(a))...)
	t = &ResidualTest{scoredRows: newScoredRows(frame, Adjustment{Of: identify.Query{Do: pag.SetOf(a)}}, given, true, s.Seed)}
	if len(t.index) == 0 {
		return t, nil
	}
	if columns := frameColumns(frame, given); columns != nil {
		slices.SortFunc(columns, func(a, b *dataset.FrameColumn) int { return cmp.Compare(a.Name, b.Name) })
		if t.design, err = learner.NewDesign(ctx, columns, learner.Rows{Index: t.index, Ends: t.ends, Weights: t.all.mass}, s.Workers); err != nil {
			return nil, err
		}
	}
	for _, feature := range t.features(a) {
		residuals, err := t.residuals(ctx, feature)
		if err != nil {
			return nil, err
		}
		t.own = append(t.own, residuals)
	}
	return t, nil
}

// P returns the p-value against b, by Bonferroni's correction over the pairs of their features.
func (t *ResidualTest) P(ctx context.Context, b pag.Node) (float64, error) {
	// A feature that shows nothing before its own mean is taken off is not worth a learner.
	const promising = 2
	features, largest := t.features(b), 0.0
	for _, feature := range features {
		if t.largestSquare(t.centred(feature)) < promising*promising {
			continue
		}
		residuals, err := t.residuals(ctx, feature)
		if err != nil {
			return 0, err
		}
		largest = max(largest, t.largestSquare(residuals))
	}
	return min(1, float64(max(1, len(features)*len(t.own)))*portable.ChiSquaredSurvival(largest, 1)), nil
}

// features returns the functions of a variable whose means are compared, with NaN where it is missing: the
// rank of its bin and how far that is from the middle, or the indicators of its commonest levels. Numbers in one bin stand for themselves.
func (t *ResidualTest) features(n pag.Node) (features [][]float64) {
	const mostLevels = 6
	c := t.frame.Column(dataset.Var(n))
	add := func(of func(level int) float64) {
		values := make([]float64, len(t.index))
		for row, at := range t.index {
			if values[row] = math.NaN(); c.Codes[at] != dataset.Missing {
				values[row] = of(int(c.Codes[at]))
			}
		}
		features = append(features, values)
	}
	sizes, levels := make([]float64, len(c.Labels)), make([]int, len(c.Labels))
	for row, at := range t.index {
		if c.Codes[at] != dataset.Missing {
			sizes[c.Codes[at]] += t.copies[row]
		}
	}
	if c.Scale != dataset.Nominal && len(slices.DeleteFunc(slices.Clone(sizes), func(n float64) bool { return n == 0 })) == 1 {
		numbers := make([]float64, len(t.index))
		for row, at := range t.index {
			numbers[row] = c.Numbers[at]
		}
		return [][]float64{numbers}
	}
	if c.Scale != dataset.Nominal && len(c.Labels) > 2 {
		add(func(level int) float64 { return float64(level) })
		add(func(level int) float64 { return math.Abs(float64(2*level + 1 - len(c.Labels))) })
		return features
	}
	for i := range levels {
		levels[i] = i
	}
	slices.SortStableFunc(levels, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, common := range levels[:max(0, min(len(levels)-1, mostLevels))] {
		add(func(level int) float64 { return indicator(level == common) })
	}
	return features
}

// centred returns values less their mean, and 0 where they are missing.
func (t *ResidualTest) centred(values []float64) []float64 {
	var sum, mass float64
	for row, v := range values {
		if !math.IsNaN(v) {
			sum, mass = sum+float64(t.all.mass[row]*v), mass+t.all.mass[row]
		}
	}
	centred := make([]float64, len(values))
	for row, v := range values {
		if !math.IsNaN(v) {
			centred[row] = v - sum/mass
		}
	}
	return centred
}

func (t *ResidualTest) residuals(ctx context.Context, values []float64) ([]float64, error) {
	if t.design == nil {
		return t.centred(values), nil
	}
	model, err := t.design.Fit(ctx, learner.Response{Value: func(row int) float64 { return values[row] }})
	if err != nil {
		return nil, err
	}
	residuals := make([]float64, len(values))
	err = model.Predict(ctx, residuals, t.all.rows, 0)
	for row, v := range values {
		residuals[row] = v - residuals[row]
	}
	return t.centred(residuals), err
}

// largestSquare returns the largest squared z-score of a covariance of residuals with the variable's own.
func (t *ResidualTest) largestSquare(residuals []float64) (largest float64) {
	n := len(residuals)
	s := &scored{AdjustmentFit: &AdjustmentFit{scoredRows: t.scoredRows}, cohort: &t.all, among: everyArm,
		inside: slices.Repeat([]bool{true}, n), population: portable.Sum(t.all.mass)}
	products := func(a, b []float64) []float64 {
		p := make([]float64, n)
		for row := range p {
			p[row] = a[row] * b[row]
		}
		return p
	}
	for _, own := range t.own {
		scores := products(own, residuals)
		// Two rare levels that never met show no variance of their own, so it is at least that under independence.
		variance := max(s.variance(scores, 0), s.mean(products(own, own))*s.mean(products(residuals, residuals))/s.population)
		if mean := s.mean(scores); variance > 0 {
			largest = max(largest, mean*mean/variance)
		}
	}
	return largest
}
