package estimate

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
)

// Paid is a column that has what each unit's action in fact cost. The sample must share it.
type Paid = estimand.Paid

// MeanPaid estimates what a policy would cost for each unit, by an adjustment that holds for its column of costs too.
func MeanPaid(ctx context.Context, fits *Fits, e Estimator, p Policy) (Value, error) {
	p.Optimism = inference.Optimism{}
	term := Term{Weight: 1, Intervention: Intervention{Policy: &p}, Utility: &Utility{Of: &p.Utility.Paid.Var}}
	values, err := fits.Estimate(ctx, e, []Target{{Terms: []Term{term}}}, Resampling{})
	if err != nil {
		return Value{}, err
	}
	return values[0], nil
}

// learnWithinPaid keeps a budget on a column of costs. It charges more for them, by bisection, until the rules that are learned keep it.
func learnWithinPaid(ctx context.Context, fits *Fits, e Estimator, p Policy, budget float64) (best *Policy, _ error) {
	const halvings, dearest = 6, 1 << 24
	low, high := 1.0, math.Inf(1)
	for price, left := 1.0, halvings; left > 0 && high > 1; {
		charged := p
		charged.Utility.Paid.Price = price
		learned, err := LearnPolicy(ctx, fits, e, charged, nil)
		if err != nil {
			return nil, err
		}
		learned.Utility = p.Utility
		cost, err := MeanPaid(ctx, fits, e, *learned)
		if err != nil {
			return nil, err
		}
		if cost.Range.High <= budget+1e-9 {
			best, high = learned, price
		} else if low = price; price > dearest {
			return nil, errors.New("no rules were found whose mean cost is within the budget; raise it")
		}
		if price *= 4; best != nil {
			price, left = math.Sqrt(low*high), left-1
		}
	}
	return best, nil
}

// anyPaid has bounds from cells, which know of no column of costs, allow for any that it has.
type anyPaid struct {
	Valuer
	table *dataset.Table
}

func (f anyPaid) Estimate(ctx context.Context, targets []Target, r Resampling) ([]Value, error) {
	values, err := f.Valuer.Estimate(ctx, targets, r)
	for i := 0; err == nil && i < len(targets); i++ {
		if !slices.ContainsFunc(targets[i].Terms, func(t Term) bool { return t.Utility.Paid.Price != 0 }) {
			continue
		}
		var costs Interval
		for _, term := range targets[i].Terms {
			if paid := term.Utility.Paid; paid.Price != 0 {
				spread := SpreadOf(f.table, paid.Var)
				costs.Add(term.Weight*paid.Price, Interval{Low: spread.At(0), High: spread.At(1)})
			}
		}
		values[i] = values[i].Minus(inference.Unknown(costs, 0, r), r.Level)
	}
	return values, err
}
