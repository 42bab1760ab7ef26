package rollout

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/internal/portable"
)

// A summary is a weighted mean of differences in differences, as each unit's part in its sum and in its divisor.
type summary struct {
	own, mass []float64 // as a treated unit
	// lent is the unit's part as a comparison, which sums to 0, and load is the weight that it bears as one.
	lent, load []float64
	// placebo is the variance that the sum of own would have if the treated were as noisy as the others.
	placebo float64

	pending float64 // one unit's part in the root of placebo
}

func newSummary(units int) *summary {
	return &summary{own: make([]float64, units), mass: make([]float64, units), lent: make([]float64, units), load: make([]float64, units)}
}

// study has the comparisons of one outcome among the units with some conditions.
type study struct {
	*Fit
	y                *estimand.Outcome
	means, residuals []float64 // by cell
	inside           []bool    // by unit

	windows []*summary
	after   *summary // all times from the start on
	trend   *summary // the slope of the differences before the start
	unshown *summary // takes the window of the base, whose mean is 0
	// outcomes has the sum of each unit's outcomes in after, and reach the sum of the steps that all those lie from their base.
	outcomes []float64
	reach    float64
	// alone is the mass of the treated cells that nobody can be compared with, and aloneSum the sum of their outcomes.
	alone, aloneSum float64
	// The squares of the changes from one time to the next before the start show how noisy the treated are, and the others.
	ownNoise, otherNoise noise
}

// comparison is what the units of one cohort, and those that can be compared with them, show at one time.
type comparison struct {
	treated, treatedSquares float64 // the sums of their masses, and of the squares of those
	index                   float64 // the treated's mean earliness
	// others has their change since the base, by earliness. Reading it at the treated's calibrates their weights (Deville and Särndal 1992).
	others line
	// The difference enters a window, and some multiple of it a whole.
	window, whole *summary
	factor        float64
}

func (f *Fit) newStudy(ctx context.Context, y *estimand.Outcome, given []dataset.Level) (s *study, err error) {
	n := len(f.units)
	s = &study{Fit: f, y: y, means: f.means(y), inside: make([]bool, n), after: newSummary(n), trend: newSummary(n), unshown: newSummary(n), outcomes: make([]float64, n)}
	if s.residuals, err = f.nuisances.detrend(ctx, f.panel, y, s.means); err != nil {
		return nil, err
	}
	for range f.windows {
		s.windows = append(s.windows, newSummary(n))
	}
	conditions := estimand.Columns(f.Of.Given)
	for i, u := range f.units {
		s.inside[i] = true
		for j, level := range given {
			s.inside[i] = s.inside[i] && f.frame.Column(conditions[j]).Codes[u.first] == level
		}
	}
	for _, c := range f.cohorts {
		if c.units = slices.DeleteFunc(slices.Clone(c.units), func(i int) bool { return !s.inside[i] }); len(c.units) > 0 && ctx.Err() == nil {
			byTime := s.compare(c)
			s.assign(c, byTime)
			s.addTreated(c, byTime)
			s.addOthers(c, byTime)
		}
	}
	return s, ctx.Err()
}

// others yields the units that start after a cohort and are seen at its base, each with its baseline.
func (s *study) others(c cohort) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for _, i := range s.byCells {
			if s.units[i].start <= c.start || !s.inside[i] {
				continue
			}
			if base, seen := s.cellAt(s.units[i], c.base); seen && !yield(i, s.baseline(i, base)) {
				return
			}
		}
	}
}

// baseline returns a unit's mean over the window that ends at one of its cells. Where times are many, one alone would add needless noise.
func (s *study) baseline(unit, base int) float64 {
	first := base
	for first > s.units[unit].from && s.inBaseline(s.cells[first-1].time, s.cells[base].time) {
		first--
	}
	return portable.Sum(s.residuals[first:base+1]) / float64(base+1-first)
}

func (s *study) inBaseline(time, base int32) bool { return s.steps[base]-s.steps[time] < s.width }

func (s *study) weight(unit int, c cohort, time int32) float64 {
	return s.units[unit].mass * s.nuisances.odds(unit, c, max(time, c.start))
}

func (s *study) compare(c cohort) []comparison {
	byTime := make([]comparison, len(s.steps))
	for _, i := range c.units {
		for _, cell := range s.cells[s.units[i].from:s.units[i].to] {
			at := &byTime[cell.time]
			at.treated, at.treatedSquares = at.treated+cell.mass, at.treatedSquares+float64(cell.mass*cell.mass)
			at.index += float64((s.nuisances.index[i] - at.index) * cell.mass / at.treated)
		}
	}
	for i, base := range s.others(c) {
		for k := s.units[i].from; k < s.units[i].on; k++ {
			if at := &byTime[s.cells[k].time]; at.treated > 0 {
				at.others.add(s.weight(i, c, s.cells[k].time), s.nuisances.index[i], s.residuals[k]-base)
			}
		}
	}
	return byTime
}

// assign says which summaries a cohort's difference at each time enters. The trend is the least-squares slope within cohorts.
func (s *study) assign(c cohort, byTime []comparison) {
	var before line
	for time, at := range byTime[:c.start] {
		if at.others.w > 0 {
			before.add(at.treated, 0, float64(s.steps[time]))
		}
	}
	for time := range int32(len(byTime)) {
		switch at := &byTime[time]; {
		case at.treated == 0:
		case time >= c.start:
			at.window, at.whole, at.factor = s.windows[s.window(c, time)], s.after, 1
		case s.inBaseline(time, c.base):
			at.window, at.whole, at.factor = s.unshown, s.trend, float64(s.steps[time])-before.at(0)
		default:
			at.window, at.whole, at.factor = s.windows[s.window(c, time)], s.trend, float64(s.steps[time])-before.at(0)
		}
	}
}

func (s *study) addTreated(c cohort, byTime []comparison) {
	for _, i := range c.units {
		u, last := s.units[i], math.NaN()
		base := s.baseline(i, u.on-1)
		for k := u.from; k < u.to; k++ {
			at, mass := &byTime[s.cells[k].time], s.cells[k].mass
			if at.others.w == 0 {
				if k >= u.on {
					s.alone, s.aloneSum = s.alone+mass, s.aloneSum+float64(mass*s.means[k])
				}
				continue
			}
			difference := s.residuals[k] - base - at.others.at(s.nuisances.index[i])
			at.window.add(i, mass, difference, 1)
			at.whole.add(i, mass, difference, at.factor)
			if k >= u.on {
				s.outcomes[i] += float64(mass * s.means[k])
				s.reach += float64(mass * (float64(s.steps[s.cells[k].time]-s.steps[c.base]) + float64(float64(s.width-1)/2)))
			} else {
				s.ownNoise.add(1, difference-last)
			}
			last = difference
		}
	}
}

func (s *study) addOthers(c cohort, byTime []comparison) {
	all := append([]*summary{s.after, s.trend}, s.windows...)
	for i, base := range s.others(c) {
		last := math.NaN()
		for k := s.units[i].from; k < s.units[i].on; k++ {
			time := s.cells[k].time
			at := &byTime[time]
			if at.treated == 0 {
				continue
			}
			w, x := s.weight(i, c, time), s.nuisances.index[i]
			share, leverage := w/at.others.w, at.others.pull(x, w, x)
			// A unit pulls the mean towards itself, which shrinks its residual (MacKinnon and White 1985).
			residual := (s.residuals[k] - base - at.others.at(x)) * crossfit.Indicator(leverage < 1) / math.Sqrt(max(1-float64(leverage), 1e-9))
			load, asTreated := at.treated*at.others.pull(at.index, w, x), math.Sqrt(at.treatedSquares*share)*residual
			at.window.lend(i, load, residual, asTreated)
			at.whole.lend(i, at.factor*load, residual, at.factor*asTreated)
			if time <= c.base {
				s.otherNoise.add(float64(at.treated*share), residual-last)
			}
			last = residual
		}
		for _, m := range all {
			m.placebo, m.pending = m.placebo+float64(m.pending*m.pending), 0
		}
	}
}

// noise sums the squares of some changes.
type noise struct{ squares, count float64 }

func (n *noise) add(weight, change float64) {
	if !math.IsNaN(change) {
		n.squares, n.count = n.squares+float64(weight*change*change), n.count+weight
	}
}

func (m *summary) add(unit int, mass, difference, factor float64) {
	m.own[unit] += float64(factor * mass * difference)
	m.mass[unit] += float64(factor * factor * mass)
}

func (m *summary) lend(unit int, load, residual, asTreated float64) {
	m.lent[unit] -= float64(load * residual)
	m.load[unit] += math.Abs(load)
	m.pending += float64(asTreated)
}
