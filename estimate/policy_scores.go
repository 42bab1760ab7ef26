package estimate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/rulelist"
)

// score gives a problem its rows, each with a score for each action, in the way that suits e.
func score(ctx context.Context, into *rulelist.Problem, fits *Fits, e Estimator, u *Utility) error {
	fit, err := fits.Of(ctx, e)
	if err != nil {
		return err
	}
	if fit.hasFormula {
		return scoreByFormula(ctx, into, fits, e, u)
	}
	f, adjusts := fit.Adjustment, fit.Adjustment != nil
	if !adjusts {
		if fit, err = fits.Of(ctx, Adjustment{Of: e.Query(), Nuisance: Saturated, Folded: true}); err != nil { // only for its rows
			return err
		}
		f = fit.Adjustment
	}
	y, err := f.Reader.Outcome(u)
	if err != nil {
		return err
	}
	into.Context, into.Folds, into.Rows = f.ColumnsByName(f.Of.Given), crossfit.Folds, make([]rulelist.Row, len(f.Index))
	for row, at := range f.Index {
		into.Rows[row] = rulelist.Row{At: at, Unit: unitOf(f.Frame, int(at)), Fold: f.Fold(row), Count: f.Copies[row], Weight: f.Mass[row]}
	}
	if adjusts {
		into.Penalty = y.Possible().Width()
		into.Scores, err = doublyRobustScores(ctx, f, u, len(into.Cost))
	} else {
		into.Scores = worstCaseScores(f, y, into.Cost)
	}
	return err
}

// doublyRobustScores are NaN where an action lacks overlap.
func doublyRobustScores(ctx context.Context, f *AdjustmentFit, u *Utility, actions int) (func(row int, byAction []float64), error) {
	scores := make([][]float64, actions)
	for x := range scores {
		s, err := f.Under(1).Scores(ctx, Target{Terms: []Term{{Weight: 1, Intervention: Intervention{Do: []dataset.Level{dataset.Level(x)}}, Utility: u}}})
		if err != nil {
			return nil, err
		}
		scores[x] = s.Low
		for row, lacks := range s.Unknown {
			if lacks {
				scores[x][row] = math.NaN()
			}
		}
	}
	return func(row int, byAction []float64) {
		for x := range scores {
			byAction[x] = scores[x][row]
		}
	}, nil
}

// untriedMargin is the share of a range by which an action that was not tried loses even to one that failed.
const untriedMargin = 1e-4

// worstCaseScores have Manski's lower bound as their mean: a row shows the action that it got, and any other may earn the least.
func worstCaseScores(f *AdjustmentFit, y *estimand.Outcome, cost []float64) func(row int, byAction []float64) {
	taken := f.Frame.Column(Columns(f.Of.Do)[0]).Codes
	return func(row int, byAction []float64) {
		for x := range byAction {
			byAction[x] = y.Gross.Low - float64(untriedMargin*y.Gross.Width()) - cost[x]
		}
		if at := f.Index[row]; !math.IsNaN(y.Of(at)) {
			byAction[taken[at]] = y.Of(at) - cost[taken[at]]
		}
	}
}

func unitOf(f *dataset.Frame, row int) int32 {
	if f.Units == nil {
		return -1
	}
	return f.Units[row]
}

// scoreByFormula gives a row, for each action, the least that the action can be worth in the row's context.
// Each quarter of the rows is scored on its own, so that the quarters can serve as folds.
func scoreByFormula(ctx context.Context, into *rulelist.Problem, fits *Fits, e Estimator, u *Utility) error {
	rng := splitter(fits.Seed + 1)
	var quarters [4]*dataset.Table
	left, right := fits.Table.Split(rng)
	quarters[0], quarters[1] = left.Split(rng)
	quarters[2], quarters[3] = right.Split(rng)

	given := e.Query().Given
	var byRow [][]float64
	var units int32
	for fold, quarter := range quarters {
		f, contexts := quarter.Frame(Columns(given)...), estimand.Occurring(quarter, given)
		ends, err := lowerEnds(ctx, Sample{Table: quarter, Seed: fits.Seed}, e, u, contexts)
		if err != nil {
			return err
		}
		start := appendColumns(&into.Context, f)
		find, levels, unitsBefore := contexts.Numbering(), make([]dataset.Level, len(f.Columns)), units
		for row := range f.Len() {
			for j, c := range f.Columns {
				levels[j] = c.Codes[row]
			}
			if slices.Contains(levels, dataset.Missing) || f.Mass(row) == 0 {
				continue
			}
			r := rulelist.Row{At: int32(start + row), Unit: unitOf(f, row), Fold: fold, Count: float64(f.Counts[row]), Weight: f.Mass(row)}
			if r.Unit >= 0 {
				r.Unit += unitsBefore
				units = max(units, r.Unit+1)
			}
			into.Rows, byRow = append(into.Rows, r), append(byRow, ends[find(levels)])
		}
	}
	slices.SortFunc(into.Context, func(a, b *dataset.FrameColumn) int { return cmp.Compare(a.Name, b.Name) })
	into.Folds, into.Scores = len(quarters), func(row int, byAction []float64) { copy(byAction, byRow[row]) }
	return nil
}

// appendColumns adds the rows of f to some columns, and returns the position of the first.
func appendColumns(columns *[]*dataset.FrameColumn, f *dataset.Frame) (start int) {
	for j, c := range f.Columns {
		if j == len(*columns) {
			*columns = append(*columns, &dataset.FrameColumn{Var: c.Var, Column: dataset.Column{Name: c.Name, Labels: c.Labels}})
		}
		into := (*columns)[j]
		start, into.Codes, into.Numbers = len(into.Codes), append(into.Codes, c.Codes...), append(into.Numbers, c.Numbers...)
	}
	return start
}

// lowerEnds returns, by context and action, the lower end of the range of the mean utility.
func lowerEnds(ctx context.Context, s Sample, e Estimator, u *Utility, contexts estimand.Axis) (ends [][]float64, err error) {
	q := e.Query()
	fit, err := e.Fit(ctx, s)
	if err != nil {
		return nil, err
	}
	actions := estimand.EveryLevel(s.Table, q.Do)
	always := make([]*Policy, actions.Size)
	for x := range always {
		always[x] = &Policy{Action: actions.Vars[0], Outcome: Columns(q.Outcome)[0], Rules: []Rule{{Choose: make([]float64, actions.Size)}}}
		always[x].Rules[0].Choose[x] = 1
	}
	atOnce := max(1, int(MaxRows/Combinations(s.Table, q.Do.Union(q.Outcome))))
	for from := 0; from < contexts.Size; from += atOnce {
		var targets []Target
		for z := from; z < min(from+atOnce, contexts.Size); z++ {
			for _, p := range always {
				targets = append(targets, Target{Terms: []Term{{Weight: 1, Intervention: Intervention{Policy: p}, Utility: u}}, Given: contexts.At(z)})
			}
		}
		values, err := fit.Estimate(ctx, targets, Resampling{})
		if err != nil {
			return nil, err
		}
		for values := range slices.Chunk(values, actions.Size) {
			byAction := make([]float64, len(values))
			for x, v := range values {
				byAction[x] = v.Range.Low - float64(crossfit.Indicator(v.Unsupported == 1)*untriedMargin*v.Range.Width())
			}
			ends = append(ends, byAction)
		}
	}
	return ends, nil
}
