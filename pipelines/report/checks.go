package report

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

const (
	mostHistograms = 6
	mostBalanced   = 12
	// balanced is the customary limit on a standardised difference.
	balanced = 0.1
)

// checksView is what an analyst checks about an adjustment: weights, overlap and balance.
type checksView struct {
	OfAdjusted               bool
	Summary                  string
	Weights                  excerpt[words.Weights]
	Overlap                  excerpt[histogram]
	Balance                  excerpt[balanceLine]
	OverlapAxis, BalanceAxis template.HTML
}

type histogram struct {
	Treatment string
	Strip     template.HTML
}

type balanceLine struct {
	Covariate, Before, After string
	Strip                    template.HTML
}

func newChecksView(answer words.Answer) *checksView {
	a := answer.Adjustment
	v := &checksView{OfAdjusted: answer.HasAdjusted(), Summary: words.Checks(a)}
	if v.Summary == "" {
		return nil
	}
	weights := first(a.Weights, mostItems)
	for _, w := range weights.Items {
		v.Weights.Items = append(v.Weights.Items, words.WeightsOf(w))
	}
	v.Weights.Omitted = weights.Omitted
	v.addOverlap(a.Overlap)
	v.addBalance(a.Balance)
	return v
}

func (v *checksView) addOverlap(all []result.Overlap) {
	if len(all) == 2 {
		all = all[1:] // the first mirrors it
	}
	shown, propensity := first(all, mostHistograms), newAxis(words.Chance(), []float64{0, 1})
	v.OverlapAxis, v.Overlap.Omitted = propensity.labels(), shown.Omitted
	for _, o := range shown.Items {
		s, tallest := propensity.strip(), slices.Max(slices.Concat(o.Treated, o.Others, []float64{1e-9}))
		s.shape("treated", bars(o.Treated, -46/tallest))
		s.shape("others", bars(o.Others, 46/tallest))
		s.across("zero", 0, 1, "50%")
		v.Overlap.Items = append(v.Overlap.Items, histogram{words.Treatment(o.Do), s.close()})
	}
}

// bars returns the path of a histogram that stands on the middle of a strip. A rare bin stays visible.
func bars(shares []float64, height float64) string {
	var path strings.Builder
	width := 100 / float64(len(shares))
	for i, share := range shares {
		if share > 0 {
			fmt.Fprintf(&path, "M%.2f 50v%.1fh%.2fV50z", (float64(i)+0.04)*width, math.Copysign(max(1, math.Abs(share*height)), height), 0.92*width)
		}
	}
	return path.String()
}

// addBalance shows the covariates that were least balanced, and always the one that remains so.
func (v *checksView) addBalance(all []result.Balance) {
	shown := first(slices.Clone(all), mostBalanced)
	for _, b := range all[len(shown.Items):] {
		if !slices.ContainsFunc(shown.Items, func(s result.Balance) bool { return math.Abs(s.After) >= math.Abs(b.After) }) {
			shown.Items[mostBalanced-1] = b
		}
	}
	numbers := []float64{0, balanced}
	for _, b := range shown.Items {
		numbers = append(numbers, math.Abs(b.Before), math.Abs(b.After))
	}
	difference := newAxis(words.Amount(1), numbers)
	v.BalanceAxis, v.Balance.Omitted = difference.labels(), shown.Omitted
	for _, b := range shown.Items {
		s := difference.strip()
		s.upright("threshold", balanced, "0", "100%")
		s.across("shift", math.Abs(b.Before), math.Abs(b.After), "50%")
		s.triangle(math.Abs(b.Before), "32%")
		s.dot(math.Abs(b.After), "50%")
		v.Balance.Items = append(v.Balance.Items, balanceLine{b.Covariate, words.Imbalance(b.Before), words.Imbalance(b.After), s.close()})
	}
}
