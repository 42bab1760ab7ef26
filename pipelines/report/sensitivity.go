package report

import (
	"fmt"
	"html/template"
	"strings"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

const mostBenchmarks = 5

// sensitivityView shows an interval widening with the hidden odds and, on the same axis, the odds of recorded covariates.
type sensitivityView struct {
	words.Sensitivity
	Axis, Band template.HTML
	Bars       []oddsBar
}

type oddsBar struct {
	Label, Odds string
	Tipping     bool
	Strip       template.HTML
}

func newSensitivityView(a words.Answer) *sensitivityView {
	if a.Sensitivity.Sentence == "" {
		return nil
	}
	v := &sensitivityView{Sensitivity: a.Sensitivity}
	if a.Adjustment == nil {
		return v
	}
	curve, benchmarks := a.Adjustment.Sensitivity, first(a.Adjustment.Benchmarks, mostBenchmarks).Items
	reach := v.TippingOdds
	if len(curve) > 1 {
		// A far stronger covariate runs off the axis, so that the curve keeps its room.
		reach = max(reach, curve[len(curve)-1].HiddenOdds)
	} else if len(benchmarks) > 0 {
		reach = max(reach, benchmarks[0].Odds)
	}
	odds := newAxis(words.Amount(1), []float64{1, reach})
	odds.clip(1, reach)
	if v.Axis = odds.labels(); len(curve) > 1 {
		v.Band = v.band(odds, curve)
	}
	bar := func(label, class string, x float64) oddsBar {
		s := odds.strip()
		s.across(class, 1, x, "50%")
		s.upright("threshold", v.TippingOdds, "0", "100%")
		if x > odds.Max {
			s.WriteString(`<svg x="100%" y="50%"><path class="naive" d="M0 -7l9 7l-9 7z"/></svg>`)
		}
		return oddsBar{label, words.Factor(x), class == "needed", s.close()}
	}
	v.Bars = append(v.Bars, bar("To explain it away", "needed", v.TippingOdds))
	for _, b := range benchmarks {
		v.Bars = append(v.Bars, bar(b.Covariate, "recorded", b.Odds))
	}
	return v
}

func (v *sensitivityView) band(odds axis, curve []result.SensitivityPoint) template.HTML {
	var ends []float64
	for _, p := range curve {
		ends = append(ends, p.Interval[:]...)
	}
	effect, s := newAxis(v.Unit, ends), odds.strip()
	height := func(y float64) float64 { return 95 - float64(0.9*effect.share(y)) }
	effect.labelsUp(s, height, false)
	corners := make([]string, 2*len(curve))
	for i, p := range curve {
		for end, place := range []int{i, len(corners) - 1 - i} {
			corners[place] = fmt.Sprintf("%.1f %.1f", odds.share(p.HiddenOdds), height(p.Interval[end]))
		}
	}
	s.shape("band", "M"+strings.Join(corners, "L")+"z")
	s.across("zero", odds.Min, odds.Max, fmt.Sprintf("%.1f%%", height(0)))
	s.upright("threshold", v.TippingOdds, "0", "100%")
	return s.close()
}
