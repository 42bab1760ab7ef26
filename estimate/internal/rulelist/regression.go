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

// regress divides the rows into parts, and returns for each a regression of the scores that did not see it.
func (s *sample) regress(ctx context.Context) ([]*regression, error) {
	rows, weights := crossfit.Thin(s.Rows.At, s.Rows.Mass, searchRows)
	design, err := s.Rows.DesignOn(ctx, s.Context)
	if err != nil {
		return nil, err
	}
	s.ends = design.Ends()
	fits := make([]*regression, len(s.ends))
	for part := range fits {
		fits[part] = &regression{sample: s, rows: rows, units: make([]group, len(rows))}
		for i, w := range weights {
			fits[part].units[i] = group{w, make([]float64, s.actions)}
		}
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
		for part, fit := range fits {
			for i, mean := range model.Without(part, rows) {
				fit.units[i].means[a] = mean - s.penalty(a, rows[i])
			}
		}
		models = append(models, model)
	}
	anyUnknown := slices.ContainsFunc(s.unknown, func(rows []bool) bool { return rows != nil })
	for _, f := range s.Rows.ColumnsByName(s.Context) {
		binned := sync.OnceValue(func() *column { return newColumn(s.Rows, f, quantiles) })
		for part, fit := range fits {
			if anyUnknown || slices.ContainsFunc(models, func(m *learner.Model) bool { return m.Uses(part, f.Var) }) {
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
