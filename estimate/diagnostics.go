package estimate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/portable"
)

// Weights describes the inverse-propensity weights of one treatment or, if Do is nil, of a policy.
type Weights struct {
	Do            []dataset.Level
	Rows          int64   // that carry any weight
	EffectiveRows float64 // Kish's (Σw)²/Σw²
	Largest       float64 // the most rows that one stands for, sampling weights aside

	sum, squares float64
}

func (w *Weights) add(f *AdjustmentFit, row int, chance float64) {
	if inverse := chance * f.inverse[row] * f.responseOf(int32(row)); inverse > 0 {
		w.Rows, w.Largest = w.Rows+int64(f.copies[row]), max(w.Largest, inverse)
		w.sum += float64(f.all.mass[row] * inverse)
		w.squares += float64(f.all.squares[row] * inverse * inverse)
		w.EffectiveRows = w.sum * w.sum / w.squares
	}
}

// Weights returns those of each treatment that has rows, in the order of their levels.
func (f *AdjustmentFit) Weights() []Weights {
	weights := make([]Weights, f.treatments.size())
	for row, arm := range f.treatments.of {
		weights[arm].Do = f.treatments.levels[arm]
		weights[arm].add(f, row, 1)
	}
	slices.SortFunc(weights, func(a, b Weights) int { return slices.Compare(a.Do, b.Do) })
	return weights
}

// PolicyWeights returns the weights that make the log look as if p had chosen.
func (f *AdjustmentFit) PolicyWeights(p *Policy) (w Weights, err error) {
	c, err := f.choicesOf(p)
	if err != nil {
		return w, err
	}
	for row, arm := range f.treatments.of {
		if chances := c.chances[c.rule[row]]; chances != nil {
			w.add(f, row, chances[f.treatments.levels[arm][0]])
		}
	}
	return w, nil
}

// PropensityHistogram returns the shares of the units that got a treatment, and of the others, whose propensity
// for it is in each of some equal bins from 0 to 1. It returns nil where a log does not give the others'.
func (f *AdjustmentFit) PropensityHistogram(ctx context.Context, do []dataset.Level, bins int) (treated, others []float64, err error) {
	arm, chances := f.treatments.find(do), make([]float64, len(f.index))
	switch {
	case !f.Logged:
		if err := f.nuisances.propensities(ctx, chances, arm, f.all.rows); err != nil {
			return nil, nil, err
		}
	case f.treatments.size() == 2:
		for row, own := range f.treatments.of {
			chances[row] = math.Abs(indicator(own != arm) - 1/f.inverse[row])
		}
	default:
		return nil, nil, nil
	}
	treated, others = make([]float64, bins), make([]float64, bins)
	for row, chance := range chances {
		into := others
		if f.treatments.of[row] == arm {
			into = treated
		}
		into[min(int(chance*float64(bins)), bins-1)] += f.all.mass[row]
	}
	for _, masses := range [][]float64{treated, others} {
		for bin, whole := 0, portable.Sum(masses); bin < bins && whole > 0; bin++ {
			masses[bin] /= whole
		}
	}
	return treated, others, nil
}

// Covariate says how one covariate bears on the treatments.
type Covariate struct {
	Var dataset.Var
	// Before and After are its largest standardised difference in means between two treatments,
	// without and with the inverse-propensity weights. For levels it is that of the worst common level.
	Before, After float64
	// Odds is the factor by which it moves the odds of a treatment, for all but one unit in twenty.
	// That is the scale of HiddenOdds. It is 0 with logged probabilities.
	Odds float64
}

// Balance describes the covariates, the least balanced before weighting first.
func (f *AdjustmentFit) Balance() []Covariate {
	var covariates []Covariate
	for _, column := range f.columns(f.Covariates) {
		c := Covariate{Var: column.Var}
		if c.Before, c.After = f.imbalance(column); !f.Logged {
			c.Odds = f.nuisances.benchmark(column.Var)
		}
		covariates = append(covariates, c)
	}
	slices.SortStableFunc(covariates, func(a, b Covariate) int { return cmp.Compare(b.Before, a.Before) })
	return covariates
}

// imbalance compares the arms on a column's numbers, or on the indicator of each level that has 1% of the units.
func (f *AdjustmentFit) imbalance(column *dataset.FrameColumn) (before, after float64) {
	type sums struct{ plain, weighted float64 }
	features, arms := len(column.Labels), f.treatments.size()
	read := func(at int32) (feature int, x float64) { return int(column.Codes[at]), 1 }
	if column.Numbers != nil {
		features, read = 1, func(at int32) (int, float64) { return 0, column.Numbers[at] }
	}
	byArm, masses, means, variances := make([][]sums, features), make([]sums, arms), make([]float64, features), make([]float64, features)
	var whole float64
	for row, at := range f.index {
		if feature, x := read(at); column.Codes[at] != dataset.Missing {
			whole, means[feature] = whole+f.all.mass[row], means[feature]+float64(f.all.mass[row]*x)
		}
	}
	for feature := range means {
		if means[feature] /= whole; column.Numbers != nil || means[feature] >= 0.01 {
			byArm[feature] = make([]sums, arms)
		}
	}
	for row, at := range f.index {
		if column.Codes[at] == dataset.Missing {
			continue
		}
		feature, x := read(at)
		arm, mass := f.treatments.of[row], f.all.mass[row]
		weighted := float64(mass * f.inverse[row])
		masses[arm] = sums{masses[arm].plain + mass, masses[arm].weighted + weighted}
		if s := byArm[feature]; s != nil {
			s[arm] = sums{s[arm].plain + float64(mass*x), s[arm].weighted + float64(weighted*x)}
			variances[feature] += float64(mass * (x - means[feature]) * (x - means[feature]))
		}
	}
	for feature, s := range byArm {
		variance := variances[feature] / whole
		if column.Numbers == nil {
			variance = means[feature] * (1 - means[feature])
		}
		plain := Interval{math.Inf(1), math.Inf(-1)}
		weighted := plain
		for arm := range s {
			if masses[arm].plain > 0 && variance > 1e-20*means[feature]*means[feature] {
				a, b := s[arm].plain/masses[arm].plain, s[arm].weighted/masses[arm].weighted
				plain, weighted = plain.Hull(Interval{a, a}), weighted.Hull(Interval{b, b})
				before, after = max(before, plain.Width()/math.Sqrt(variance)), max(after, weighted.Width()/math.Sqrt(variance))
			}
		}
	}
	return before, after
}
