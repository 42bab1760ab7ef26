package estimate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
)

// ErrNoCompliers means that compliers are not defined: the treatment has not two levels, or the instrument has one.
var ErrNoCompliers = errors.New("compliers need a treatment of two levels, and an instrument that varies")

// Compliers are the units whose treatment changes when the instrument goes from one of two levels to the other.
// What is said of them holds if the instrument is unconfounded, and moves no unit the other way (Imbens and Angrist 1994).
type Compliers struct {
	// From and To are the instrument's levels. To makes the treatment's later level more common.
	From, To dataset.Level
	Share    Value

	f      *InstrumentalFit
	r      Resampling
	uptake *Utility
	later  int32 // among the treatments taken
}

// Compliers returns those of the two levels whose uptake differs most clearly. The intervals allow for that choice.
func (f *InstrumentalFit) Compliers(ctx context.Context, r Resampling) (*Compliers, error) {
	levels := f.arms.treatments
	if f.taken.size() != 2 || levels.size() < 2 {
		return nil, ErrNoCompliers
	}
	r.Level = 1 - (1-r.Level)/float64(levels.size()*(levels.size()-1)/2) // Bonferroni
	c := &Compliers{f: f, r: r, later: int32(indicator(slices.Compare(f.taken.levels[0], f.taken.levels[1]) < 0))}
	c.uptake = &Utility{Event: f.taken.levels[c.later]}
	uptake, rows, clearest := f.uptake(c.later), levels.sums(f.arms.copies), -1.0
	for from := range uptake {
		for to := range uptake {
			if z := (uptake[to] - uptake[from]) / math.Sqrt(1/rows[from]+1/rows[to]); from != to && z > clearest {
				c.From, c.To, clearest = levels.levels[from][0], levels.levels[to][0], z
			}
		}
	}
	s, err := c.intentionToTreat(ctx, c.uptake, nil)
	if err != nil {
		return nil, err
	}
	s.possible = anyProbability
	c.Share = s.value(1, r)
	return c, nil
}

// uptake returns the share that takes a treatment at each level of the instrument.
func (f *InstrumentalFit) uptake(x int32) []float64 {
	shares, whole := make([]float64, f.arms.treatments.size()), make([]float64, f.arms.treatments.size())
	for row, z := range f.arms.treatments.of {
		w := float64(f.arms.all.mass[row] * f.arms.inverse[row])
		shares[z], whole[z] = shares[z]+float64(w*indicator(f.taken.of[row] == x)), whole[z]+w
	}
	for z := range shares {
		shares[z] /= whole[z]
	}
	return shares
}

// intentionToTreat scores the instrument's effect on a utility, among the units that could have had both levels.
func (c *Compliers) intentionToTreat(ctx context.Context, u *Utility, given []dataset.Level) (*scored, error) {
	terms := []Term{{Weight: 1, Do: []dataset.Level{c.To}, Utility: u}, {Weight: -1, Do: []dataset.Level{c.From}, Utility: u}}
	s, err := c.f.arms.score(ctx, Target{Terms: terms, Given: given, Paired: true}, false)
	if err != nil {
		return nil, err
	}
	return s.overlapping(ctx)
}

// Contrast returns the Wald ratio for a target that is the effect at one treatment minus that at the other.
// If the instrument is too weak to bound it, there is no estimate, and the interval is all that is possible.
func (c *Compliers) Contrast(ctx context.Context, t Target) (Value, error) {
	if len(t.Terms) != 2 || t.Terms[0].Do == nil || t.Terms[1].Do == nil || t.Among != nil {
		return Value{}, errors.New("the compliers' effect is a contrast of two treatments")
	}
	y, err := c.f.asked.outcomeOf(t.Terms[0].Utility)
	if err != nil {
		return Value{}, err
	}
	possible := y.gross.minus(y.gross)
	unknown := Value{Range: possible, possible: possible}
	if c.r.Resamples > 0 {
		unknown.Interval = &possible
	}
	u, ok := c.f.completed(y)
	if !ok || max(c.f.taken.find(t.Terms[0].Do), c.f.taken.find(t.Terms[1].Do)) > 1 {
		return unknown, nil
	}
	effect, err := c.intentionToTreat(ctx, u, t.Given)
	if err != nil {
		return Value{}, err
	}
	share, err := c.intentionToTreat(ctx, c.uptake, t.Given)
	if err != nil || effect.population == 0 {
		return unknown, err
	}
	ratio, interval, bounded := fieller(effect, share, cmp.Or(c.r.Level, 0.95))
	if c.f.taken.find(t.Terms[0].Do) != c.later {
		ratio, interval = -ratio, Interval{}.minus(interval)
	}
	// An interval that misses all that is possible says that the assumptions are wrong, and not what the effect is.
	if !bounded || interval.Low > possible.High || interval.High < possible.Low {
		return unknown, nil
	}
	v := newValue(&ratio, Interval{ratio, ratio}, possible, 0, nil, 0)
	if c.r.Resamples > 0 {
		v.Interval = new(possible.clip(interval))
	}
	return v, nil
}

// completed returns a utility that stands for y in the adjustment for the instrument, with missing outcomes
// imputed. It reports false if some cell has no outcome to impute from.
func (f *InstrumentalFit) completed(y *outcome) (*Utility, bool) {
	key := fmt.Sprint("completed ", y.key)
	if u := f.utilities[key]; u != nil {
		return u, true
	}
	values, byFrameRow := make([]float64, len(f.arms.index)), make([]float64, f.arms.frame.Len())
	for row, at := range f.arms.index {
		values[row] = y.of(at)
	}
	var mean, unknown float64
	for row, v := range values {
		if !math.IsNaN(v) {
			mean += v * f.arms.copies[row] / float64(f.used)
		} else if f.recorded[f.cells.of[row]] == 0 {
			unknown += f.arms.copies[row]
		}
	}
	// So few units cannot move a mean by its standard error, whatever their outcomes.
	if 4*unknown*unknown > float64(f.used) {
		return nil, false
	}
	f.impute(&f.arms.all, values, func(int) float64 { return mean })
	for row, at := range f.arms.index {
		byFrameRow[at] = values[row]
	}
	u := &Utility{}
	f.utilities[key] = u
	f.arms.outcomes[u] = &outcome{
		key: key, of: func(row int32) float64 { return byFrameRow[row] },
		measured: y.measured, gross: y.gross, variance: y.variance, surprise: y.surprise,
	}
	return u, true
}

// fieller returns the ratio of two means of scores, and the β for which numerator − β·denominator cannot be told
// from 0 (Fieller 1954; Anderson and Rubin 1949). It reports false if they have no bound.
func fieller(numerator, denominator *scored, level float64) (ratio float64, set Interval, bounded bool) {
	n, d := numerator.mean(numerator.low), denominator.mean(denominator.low)
	en, ed := numerator.value(1, Resampling{1, level, 0}).error, denominator.value(1, Resampling{1, level, 0}).error
	sums := slices.Clone(numerator.low)
	for k, score := range denominator.low {
		sums[k] += score
	}
	vn, vd := numerator.variance(numerator.low, n), denominator.variance(denominator.low, d)
	covariance := (numerator.variance(sums, n+d) - vn - vd) / 2
	t, unseen := criticalValues(level, en.df)
	t2 := t * t * (1 + 1/en.df)
	a := float64(d*d) - float64(t2*vd) - float64(unseen*unseen*ed.leverage)
	b := float64(n*d) - float64(t2*covariance)
	c := float64(n*n) - float64(t2*vn) - float64(unseen*unseen*en.leverage)
	if !(a > 0) {
		return 0, Interval{}, false
	}
	root := math.Sqrt(max(float64(b*b)-float64(a*c), 0))
	return n / d, Interval{(b - root) / a, (b + root) / a}, true
}
