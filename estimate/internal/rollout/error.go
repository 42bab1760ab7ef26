package rollout

import (
	"math"

	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/inference"
	"github.com/dopag/dopag/internal/linear"
	"github.com/dopag/dopag/internal/portable"
)

// borrowed is how many treated units the others' spread counts as, in judging that of the treated.
const borrowed = 8

func (m *summary) units() (n int) {
	for _, mass := range m.mass {
		n += int(crossfit.Indicator(mass > 0))
	}
	return n
}

// mean returns so many times a summary's difference, plus so many times the mean outcome of the treated. It reports false if no unit shows it.
//
// The variance is that of the units' scores. But a few treated units cannot show their own spread, so it is moderated
// (Smyth 2004) towards that of the others (Conley and Taber 2011), scaled up if the treated were noisier before they started.
func (s *study) mean(m *summary, difference, outcome float64) (estimate float64, e *inference.SamplingError, ok bool) {
	mass := portable.Sum(m.mass)
	if mass == 0 {
		return 0, nil, false
	}
	own, all := make([]float64, len(m.own)), make([]float64, len(m.own))
	for i := range own {
		own[i] = float64(difference*m.own[i]) + float64(outcome*s.outcomes[i])
		all[i] = own[i] + float64(difference*m.lent[i])
	}
	scores := func(values []float64) *inference.Scores {
		return inference.NewScores(s.nuisances.Rows, values, s.changes())
	}
	treated, both := scores(own).Over(scores(m.mass), s.changes()), scores(all).Over(scores(m.mass), s.changes())

	treatedDF, othersDF := max(0, s.nuisances.effective(m.mass)-1), s.nuisances.effective(m.load)-1
	placebo := difference * difference * m.placebo / (mass * mass) * s.noisiness()
	if alone := linear.Dot(m.lent, m.lent); alone > 0 { // the design effect of the groups
		placebo *= max(1, scores(m.lent).Variance()*float64(len(own))*float64(len(own))/alone)
	}
	if outcome != 0 {
		placebo += float64(treated.Variance() * (1 + 1/max(treatedDF, 1))) // the others say nothing of how the levels of the treated differ
	}
	seen := treated.Variance() * (treatedDF + 1) / (treatedDF + borrowed)
	moderated := seen + placebo*borrowed/(treatedDF+borrowed)
	variance := max(0, both.Variance()-treated.Variance()) + moderated
	df := 1 / (1/crossfit.Satterthwaite(variance, moderated, treatedDF+borrowed) + 1/crossfit.Satterthwaite(variance, variance-seen, max(othersDF, 1)))
	e = &inference.SamplingError{Variance: inference.Interval{Low: variance, High: variance}, DF: df}
	if othersDF < 0.5 && difference != 0 { // one unit says nothing of how units vary
		e.Allowance = inference.Interval{Low: s.changes().Width(), High: s.changes().Width()}
	}
	return treated.Mean(), e, true
}

// noisiness returns how much more the treated varied from one time to the next before they started than the others did, or 1.
func (s *study) noisiness() float64 {
	if s.otherNoise.squares == 0 {
		return 1
	}
	return max(1, (s.ownNoise.squares*s.otherNoise.count/s.otherNoise.squares+borrowed)/(s.ownNoise.count+borrowed))
}

// test returns the p-value of a summary's being zero.
func (s *study) test(m *summary) (p float64, ok bool) {
	estimate, e, ok := s.mean(m, 1, 0)
	if !ok || e.Allowance.High > 0 {
		return 1, false
	}
	if math.Abs(estimate) <= 1e-9*s.y.Gross.Width() {
		return 1, true // it is rounding, however small the variance
	}
	return 2 * portable.StudentSurvival(math.Abs(estimate)/math.Sqrt(e.Variance.Low), e.DF), true
}

// changes returns what a difference in differences can be.
func (s *study) changes() inference.Interval {
	return inference.Interval{Low: -2 * s.y.Gross.Width(), High: 2 * s.y.Gross.Width()}
}

// value returns all times the mean outcome of the treated, less off times their effect.
// If whole, its range also holds whatever would have become of those that cannot be compared.
func (s *study) value(all, off float64, detrended, whole bool, r inference.Resampling) inference.Value {
	untreated := s.y.Gross
	if s.y.Measured {
		untreated.Add(1, s.changes()) // the treated might have gone where no row did
	}
	var possible inference.Interval
	possible.Add(all-off, s.y.Gross)
	possible.Add(off, untreated)
	estimate, e, ok := s.mean(s.after, -off, all)
	if !ok {
		return inference.Unknown(possible, 1, r)
	}
	mass := portable.Sum(s.after.mass)
	if drift, driftError, ok := s.mean(s.trend, off*s.reach/mass, 0); ok && detrended {
		deviation := math.Sqrt(e.Variance.Low) + math.Sqrt(driftError.Variance.Low)
		estimate, e.Variance = estimate+drift, inference.Interval{Low: deviation * deviation, High: deviation * deviation}
	}
	ends, share := inference.Interval{Low: estimate, High: estimate}, s.alone/(s.alone+mass)
	if share == 0 || !whole {
		return valueOf(estimate, ends, possible, 0, e, r)
	}
	known := float64((1-share)*estimate) + float64(share*(all-off)*s.aloneSum/s.alone)
	if ends = (inference.Interval{Low: known, High: known}); off == 0 {
		return valueOf(known, ends, possible, 0, e, r)
	}
	ends.Add(share*off, s.y.Gross)
	return valueOf(estimate, ends.Hull(inference.Interval{Low: estimate, High: estimate}), possible, share, e, r)
}

func valueOf(estimate float64, ends, possible inference.Interval, unsupported float64, e *inference.SamplingError, r inference.Resampling) inference.Value {
	if r.Resamples == 0 {
		e = nil
	}
	return inference.NewValue(&estimate, ends, possible, unsupported, e, r.Level)
}
