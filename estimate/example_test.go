package estimate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

const offer, renewed, segment = 0, 1, 2

// renewals is a log in which new customers got most discounts, and renew least.
func renewals() *dataset.Table {
	t, err := dataset.New([]dataset.Column{
		{Name: "Offer", Labels: []string{"none", "discount"}, Codes: []dataset.Level{0, 0, 1, 1, 0, 0, 1, 1}},
		{Name: "Renewed", Labels: []string{"no", "yes"}, Codes: []dataset.Level{0, 1, 0, 1, 0, 1, 0, 1}},
		{Name: "Segment", Labels: []string{"new", "loyal"}, Codes: []dataset.Level{0, 0, 0, 0, 1, 1, 1, 1}},
	}, []int64{800, 200, 2400, 1600, 800, 3200, 200, 800})
	if err != nil {
		log.Fatal(err)
	}
	return t
}

func Example() {
	q := identify.Query{Do: pag.SetOf(offer), Outcome: pag.SetOf(renewed)}
	adjusted := formula.Sum{Over: pag.SetOf(segment), Body: formula.Product{
		formula.Prob{Of: pag.SetOf(renewed), Given: pag.SetOf(offer, segment)},
		formula.Prob{Of: pag.SetOf(segment)},
	}}
	for _, e := range []estimate.Estimator{estimate.PlugIn(q, adjusted), estimate.Bounds(q, pag.Set{})} {
		effects, err := estimate.Evaluate(context.Background(), renewals(), e, estimate.Resampling{Resamples: 200, Level: 0.95, Seed: 1})
		if err != nil {
			log.Fatal(err)
		}
		gain := effects.Contrasts[1] // discount minus none, for Renewed = yes
		fmt.Printf("range %.2f, interval %.2f\n", gain.Range, *gain.Interval)
	}
	// Output:
	// range {0.10 0.10}, interval {0.08 0.12}
	// range {-0.60 0.40}, interval {-0.61 0.41}
}

func ExampleAdjustment() {
	q := identify.Query{Do: pag.SetOf(offer), Outcome: pag.SetOf(renewed)}
	for _, covariates := range []pag.Set{{}, pag.SetOf(segment)} {
		e := estimate.Adjustment{Of: q, Covariates: covariates}
		effects, err := estimate.Evaluate(context.Background(), renewals(), e, estimate.Resampling{Resamples: 200, Level: 0.95})
		if err != nil {
			log.Fatal(err)
		}
		gain := effects.Contrasts[1] // discount minus none, for Renewed = yes
		fmt.Printf("%d covariates: %+.2f, interval %.2f\n", covariates.Len(), *gain.Estimate, *gain.Interval)
	}
	// Output:
	// 0 covariates: -0.20, interval {-0.22 -0.18}
	// 1 covariates: +0.10, interval {0.08 0.12}
}

func ExampleTarget() {
	p := &estimate.Policy{Action: offer, Outcome: renewed, Rules: []estimate.Rule{
		{When: []estimate.Condition{{Var: segment, Levels: []dataset.Level{0}}}, Choose: []float64{0, 1}},
		{Choose: []float64{1, 0}},
	}}
	renewal := &estimate.Utility{Worth: []float64{0, 1}}
	value := estimate.Term{Weight: 1, Intervention: estimate.Intervention{Policy: p}, Utility: renewal}
	lessAsLogged := estimate.Term{Weight: -1, Utility: renewal}
	targets := []estimate.Target{{Terms: []estimate.Term{value}}, {Terms: []estimate.Term{value, lessAsLogged}}}

	e := estimate.PlugIn(p.Query(), formula.Prob{Of: pag.SetOf(renewed), Given: pag.SetOf(offer, segment)})
	values, err := estimate.NewFits(estimate.Sample{Table: renewals()}).Estimate(context.Background(), e, targets, estimate.Resampling{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("value %.2f, lift %.2f\n", *values[0].Estimate, *values[1].Estimate)
	// Output: value 0.60, lift 0.02
}
