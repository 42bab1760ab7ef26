package pipelines

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pipelines/result"
)

// mostDifferences is the most effects that are compared between the levels of the conditions.
const mostDifferences = 400

// addDifferences compares each contrast or slope between the levels of the conditions, and tests that it is the same at all of them.
func (a *analysis) addDifferences(r *result.Query, l *layout, found *answer) error {
	from, to := len(r.Effects), l.rows
	if r.Slope != nil {
		from, to = l.slopes, l.curves
	}
	if l.Given.Empty() || !l.condition.Empty() || a.Resampling.Resamples == 0 || found.omitsATreatment() || to-from > mostDifferences {
		return nil
	}
	var places []int
	for i := from; i < to; i++ {
		if v := found.values[i]; v.Estimate != nil && v.Interval.Width() > 0 && !found.targets[i].Mirrored(a.Table, l.Outcome) {
			places = append(places, i)
		}
	}
	families := grouped(places, func(i int) string { return fmt.Sprint(a.comparison(l.Query, found.targets[i])) })
	families = slices.DeleteFunc(families, func(family []int) bool { return len(family) < 2 })
	d := &result.Differences{P: 1}
	for _, family := range families {
		differences, p, err := a.compareLevels(found, family)
		if err != nil {
			return err
		}
		for k, v := range differences {
			t := found.targets[family[k+1]]
			d.Rows = append(d.Rows, result.DifferenceRow{
				Comparison: a.comparison(l.Query, t), Given: a.subgroup(l.Given, t), Reference: a.subgroup(l.Given, found.targets[family[0]]), Value: valueOf(v),
			})
		}
		d.P, r.Differences = min(d.P, significant(p*float64(len(families)))), d
	}
	return nil
}

// compareLevels returns each of some values less the first, and the p-value that all are equal. Levels have their own
// rows, so that is Cochran's Q. Where units or times tie those rows together, the errors are paired, and it is Bonferroni's.
func (a *analysis) compareLevels(found *answer, family []int) (differences []estimate.Value, p float64, err error) {
	z := -portable.NormalQuantile((1 - found.level) / 2)
	variance := func(v estimate.Value) float64 {
		deviation := max(*v.Estimate-v.Interval.Low, v.Interval.High-*v.Estimate, 1e-150) / z
		return float64(deviation * deviation)
	}
	first := found.values[family[0]]
	var weights, sum, q float64
	for _, i := range family {
		v := found.values[i]
		weights, sum = weights+1/variance(v), sum+*v.Estimate/variance(v)
		x, margin := *v.Estimate-*first.Estimate, float64(z*math.Sqrt(variance(v)+variance(first)))
		differences = append(differences, estimate.Value{Estimate: &x, Range: estimate.Interval{Low: x, High: x}, Interval: &estimate.Interval{Low: x - margin, High: x + margin}})
	}
	for _, i := range family {
		gap := *found.values[i].Estimate - sum/weights
		q += gap * gap / variance(found.values[i])
	}
	if differences = differences[1:]; !a.Table.HasUnits() && !a.Table.HasTimes() {
		return differences, portable.ChiSquaredSurvival(q, float64(len(differences))), nil
	}
	targets := make([]estimate.Target, len(family))
	for k, i := range family {
		targets[k] = found.targets[i]
		targets[k].Paired = true
	}
	paired, err := found.fits.Estimate(a.ctx, found.estimators[0], targets, a.Resampling)
	if err != nil {
		return nil, 0, err
	}
	p = 1
	for k, unpaired := range differences {
		if v := paired[k+1].Minus(paired[0], found.level); v.Estimate != nil {
			if differences[k] = v; len(found.byEstimator) > 1 {
				differences[k] = v.Hull(unpaired)
			}
		}
		x := *differences[k].Estimate
		p = min(p, float64(len(differences))*portable.ChiSquaredSurvival(x*x/variance(differences[k]), 1))
	}
	return differences, p, nil
}

// significant keeps six digits of a number, however small it is.
func significant(x float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64)
	return short + 0
}
