package estimate

import (
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/learner"
	"github.com/dopag/dopag/internal/portable"
)

// learned has cross-fitted models of the propensities, of which outcomes are recorded, and of each outcome.
type learned struct {
	fit      *AdjustmentFit
	columns  []*dataset.FrameColumn
	design   *learner.Design
	models   []*learner.Model // of each arm's propensity, once needed
	outcomes map[string]*learner.Model
	gaps     []gap // by arm
	reach    map[dataset.Var]float64
}

// newLearned sets the rows' inverse weights, and finds where an arm lacks overlap.
func (f *AdjustmentFit) newLearned(ctx context.Context, workers int) (l *learned, err error) {
	l = &learned{fit: f, columns: f.learnerColumns(), outcomes: map[string]*learner.Model{},
		models: make([]*learner.Model, f.treatments.size()), gaps: make([]gap, f.treatments.size())}
	reclaim(len(f.index))
	if l.design, err = learner.NewDesign(ctx, l.columns, learner.Rows{Index: f.index, Ends: f.ends, Weights: f.all.mass, Units: f.frame.Units}, workers); err != nil {
		return nil, err
	}
	var recording *learner.Model
	if f.response != nil {
		if recording, err = l.design.Fit(ctx, learner.Response{Value: func(row int) float64 { return f.response[row] }, Arms: f.treatments.of, Inverted: true}); err != nil {
			return nil, err
		}
	}
	mass, rows := f.treatments.sums(f.all.mass), f.treatments.sums(f.recordedCopies())
	whole := portable.Sum(mass)
	for arm := range int32(f.treatments.size()) {
		// Logged probabilities that add up leave no room for units that the arm could not reach.
		if f.Logged && recording == nil && !f.calibration(arm, nil).short() {
			continue
		}
		if err := l.weigh(ctx, arm, recording, mass[arm]/whole, math.Sqrt(max(rows[arm], 1))); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// learnerColumns returns the covariates and the conditions. One whose many levels spell numbers or dates
// comes a second time with those, so that a trend over them is learned as one.
func (f *AdjustmentFit) learnerColumns() (columns []*dataset.FrameColumn) {
	const many = 12
	for _, c := range f.columns(f.Covariates.Union(f.Of.Given)) {
		if columns = append(columns, c); c.Numbers != nil || len(c.Labels) <= many {
			continue
		}
		if byLevel, ok := f.table.LevelNumbers(c.Var); ok {
			byLevel = append(slices.Clone(byLevel), math.NaN())
			numbered := &dataset.FrameColumn{Var: c.Var, Numbers: make([]float64, len(c.Codes))}
			for row, code := range c.Codes {
				numbered.Numbers[row] = byLevel[min(int(code), len(c.Labels))]
			}
			columns = append(columns, numbered)
		}
	}
	return columns
}

// weigh sets the inverse weights of an arm that has a share of the population, and root² rows with outcomes.
// A chance is raised to its mean over root, so that no row outweighs the arm's standard error.
func (l *learned) weigh(ctx context.Context, arm int32, recording *learner.Model, share, root float64) error {
	f := l.fit
	chances, recorded := make([]float64, len(f.index)), []float64(nil)
	if err := l.propensities(ctx, chances, arm, f.all.rows); err != nil {
		return err
	}
	if recording != nil {
		recorded = make([]float64, len(f.index))
		if err := recording.Predict(ctx, recorded, f.all.rows, arm); err != nil {
			return err
		}
	}
	var shown float64
	for row, own := range f.treatments.of {
		shown += float64(f.all.mass[row] * indicator(own == arm && f.responseOf(int32(row)) > 0))
	}
	least := shown / portable.Sum(f.all.mass) / root
	for row, own := range f.treatments.of {
		e := max(chances[row], share/root)
		if own == arm && !f.Logged {
			f.inverse[row] = 1 / e
		}
		if recorded != nil {
			if own == arm && f.response[row] > 0 {
				f.response[row] = 1 / max(recorded[row], least/e)
			}
			chances[row] *= recorded[row]
		}
	}
	l.gaps[arm] = f.findGap(arm, chances, least, float64(least*root))
	return nil
}

// propensities fits each arm against the rest. Of two arms, one model serves both.
func (l *learned) propensities(ctx context.Context, into []float64, arm int32, rows []int32) (err error) {
	if int(arm) >= len(l.models) {
		clear(into)
		return nil
	}
	modelled := arm
	if len(l.models) == 2 {
		modelled = 1
	}
	if l.models[modelled] == nil {
		got := func(row int) float64 { return indicator(l.fit.treatments.of[row] == modelled) }
		if l.models[modelled], err = l.design.Fit(ctx, learner.Response{Value: got, Inverted: true}); err != nil {
			l.models[modelled] = nil
			return err
		}
	}
	err = l.models[modelled].Predict(ctx, into, rows, 0)
	for i := 0; arm != modelled && i < len(rows); i++ {
		into[i] = 1 - into[i]
	}
	return err
}

func (l *learned) means(ctx context.Context, into []float64, y *outcome, arm int32, c *cohort, at []int32) error {
	rows := at
	if c != &l.fit.all {
		rows = gathered(c.rows, at)
	}
	if y.rest == nil {
		return l.predict(ctx, into, y, arm, rows)
	}
	for i := range into {
		into[i] = 1
	}
	chances := make([]float64, len(into))
	for _, other := range y.rest {
		if err := l.predict(ctx, chances, other, arm, rows); err != nil {
			return err
		}
		for i, chance := range chances {
			into[i] -= chance
		}
	}
	return nil
}

func (l *learned) predict(ctx context.Context, into []float64, y *outcome, arm int32, rows []int32) error {
	if l.outcomes[y.key] == nil {
		reclaim(len(l.fit.index))
		f := l.fit
		model, err := l.design.Fit(ctx, learner.Response{Value: func(row int) float64 { return y.of(f.index[row]) }, Arms: f.treatments.of})
		if err != nil {
			return err
		}
		l.outcomes[y.key] = model
	}
	y.unexplained = &l.outcomes[y.key].Unexplained
	return l.outcomes[y.key].Predict(ctx, into, rows, arm)
}

func (l *learned) gap(arm int32) gap {
	if int(arm) >= len(l.gaps) {
		return nil
	}
	return l.gaps[arm]
}

// benchmark reads the covariate's term in the propensities' regressions.
func (l *learned) benchmark(v dataset.Var) float64 {
	if l.reach == nil {
		l.reach = map[dataset.Var]float64{}
		for _, model := range l.models {
			if model != nil {
				for j, reach := range model.Reach(benchmarkShare) {
					l.reach[l.columns[j].Var] = max(l.reach[l.columns[j].Var], reach)
				}
			}
		}
	}
	return portable.Exp(l.reach[v])
}
