package rulelist

import (
	"context"
	"slices"
	"sync"

	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/learner"
)

// regression has what each action is predicted to earn in a sample of the rows. Predictions have no noise, so a sample is enough.
type regression struct {
	*sample
	rows    []int32
	units   []group   // beside rows
	columns []*column // on which the predictions depend
}

const searchRows = 2000

// regress returns, for each fold, a regression of the scores that did not see it.
func (s *sample) regress(ctx context.Context) ([]*regression, error) {
	rows, weights := Thin(s.Rows.At, s.Rows.Mass, searchRows)
	fits := make([]*regression, crossfit.Folds)
	for fold := range fits {
		fits[fold] = &regression{sample: s, rows: rows, units: make([]group, len(rows))}
		for i, w := range weights {
			fits[fold].units[i] = group{w, make([]float64, s.actions)}
		}
	}
	design, err := s.Rows.Design(ctx, s.Rows.Covariates(s.Context))
	if err != nil {
		return nil, err
	}
	var models []*learner.Model
	for a, scores := range s.Scores {
		value := func(row int) float64 { return scores[row] }
		if s.actions == 2 { // one difference says it all
			value = func(row int) float64 { return scores[row] - s.Scores[0][row] }
		}
		model, err := design.Fit(ctx, learner.Response{Value: value, Final: true})
		if err != nil {
			return nil, err
		}
		// The penalty is taken off only here, since the regression would blur the edge of the region that has it.
		for fold, fit := range fits {
			for i, mean := range model.Without(fold, rows) {
				fit.units[i].means[a] = mean - s.penalty(a, rows[i])
			}
		}
		models = append(models, model)
	}
	anyUnknown := slices.ContainsFunc(s.unknown, func(rows []bool) bool { return rows != nil })
	for _, f := range s.Rows.ColumnsByName(s.Context) {
		binned := sync.OnceValue(func() *column { return newColumn(s.Rows, f, quantiles) })
		for fold, fit := range fits {
			if anyUnknown || slices.ContainsFunc(models, func(m *learner.Model) bool { return m.Uses(fold, f.Var) }) {
				fit.columns = append(fit.columns, binned())
			}
		}
	}
	return fits, nil
}

// average returns the mean of regressions that together have seen all the folds, on the columns that most of them use.
func average(fits []*regression) *regression {
	mean := &regression{sample: fits[0].sample, rows: fits[0].rows}
	for i, unit := range fits[0].units {
		g := group{unit.weight, make([]float64, mean.actions)}
		for _, fit := range fits {
			for a, predicted := range fit.units[i].means {
				g.means[a] += predicted / float64(len(fits))
			}
		}
		mean.units = append(mean.units, g)
	}
	votes := map[*column]int{}
	for _, fit := range fits {
		for _, c := range fit.columns {
			if votes[c]++; votes[c] == len(fits)/2+1 {
				mean.columns = append(mean.columns, c)
			}
		}
	}
	return mean
}
