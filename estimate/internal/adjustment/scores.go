package adjustment

import (
	"context"
	"math"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
)

// everyArm stands in place of an arm for all of them.
const everyArm = -2

// scored is the doubly robust score of one target in each row of its cohort.
type scored struct {
	*Fit
	*cohort
	target     estimand.Target
	parts      []*armTerm
	possible   inference.Interval
	among      int32
	inside     []bool  // the rows that have the conditions of the target
	counted    []bool  // those of them that it is about
	population float64 // the mass of those

	// low is the score if every unknown outcome is at its worst, and slack is what the best would add, or nil.
	low, slack []float64
	lacks      []bool // the rows with an unknown outcome, or nil
	sides      [2]side
	sensitive  bool
	tilts      []*tilt

	at        []int32   // scratch for one part: places in the cohort, with
	c, m, own []float64 // their coefficients, means and inverse weights
}

// score returns the scores of a target. If sensitive, they can be turned into bounds for any hidden odds.
func (f *Fit) score(ctx context.Context, t estimand.Target, sensitive bool) (*scored, error) {
	s := &scored{Fit: f, cohort: f.cohortOf(t.Given), target: t, among: everyArm, sensitive: sensitive}
	if err := s.gatherTerms(); err != nil {
		return nil, err
	}
	if f.saturated != nil && t.Within == nil && !f.Logged && f.clusters == nil && !t.Paired {
		if arms := s.namedArms(); arms != nil && 2*len(arms) < f.Arms.Len() {
			s.cohort = f.saturated.pooled(s.cohort, arms, s.worthless)
		}
	}
	s.inside = make([]bool, len(s.At))
	crossfit.Reclaim(len(s.At))
	within := t.Within.On(f.Frame)
	for k, row := range s.At {
		s.inside[k] = within(f.Index[row])
	}
	for _, term := range t.Terms {
		if term.Policy != nil {
			c, _ := f.Reader.Choices(term.Policy) // gatherTerms has read it
			for k, row := range s.At {
				s.inside[k] = s.inside[k] && c.Chances[c.Rule[row]] != nil
			}
		}
	}
	return s, s.sum(ctx)
}

// counts reports whether the target is about the row at place k.
func (s *scored) counts(k int) bool { return s.counted[k] }

func (s *scored) sum(ctx context.Context) error {
	crossfit.Reclaim(len(s.At))
	s.low, s.at, s.c = make([]float64, len(s.At)), make([]int32, 0, len(s.At)), make([]float64, 0, len(s.At))
	s.m, s.own = make([]float64, len(s.At)), make([]float64, len(s.At))
	if s.counted = s.inside; s.among != everyArm {
		s.counted = make([]bool, len(s.At))
		for k, inside := range s.inside {
			s.counted[k] = inside && s.arms[k] == s.among
		}
	}
	for k, mass := range s.Mass {
		s.population += float64(mass * crossfit.Indicator(s.counts(k)))
	}
	for _, p := range s.parts {
		if s.population == 0 || !s.selectRows(p) {
			continue
		}
		if err := s.predict(ctx, p); err != nil {
			return err
		}
		if err := s.weigh(ctx, p); err != nil {
			return err
		}
		s.add(p)
	}
	s.at, s.c, s.m, s.own = nil, nil, nil, nil
	return ctx.Err()
}

// selectRows lists the rows in which a part has a coefficient, and those of its arm. It reports whether any has one.
func (s *scored) selectRows(p *armTerm) (found bool) {
	s.at, s.c = s.at[:0], s.c[:0]
	var action dataset.Level
	if p.policies != nil {
		action = s.Arms.Levels[p.arm][0]
	}
	for k, row := range s.At {
		own, c := p.has(s.arms[k]), 0.0
		if s.counts(k) && (own || !p.observed) || s.inside[k] && own && !p.observed {
			c = p.weight
			for _, policy := range p.policies {
				c += float64(policy.weight * policy.Chances[policy.Rule[row]][action])
			}
		}
		if c != 0 || own {
			s.at, s.c = append(s.at, int32(k)), append(s.c, c)
			found = found || c != 0 && s.counts(k)
		}
	}
	return found
}

// predict sets m, with NaN where the outcome under the part's arm is unknown.
func (s *scored) predict(ctx context.Context, p *armTerm) error {
	s.m = s.m[:len(s.at)]
	switch {
	// With more than two arms, a log does not say how likely a row was to get another arm than its own.
	case int(p.arm) >= s.Arms.Len(), s.Logged && s.among != everyArm && !p.observed && s.Arms.Len() > 2:
		for i := range s.m {
			s.m[i] = math.NaN()
		}
		return nil
	case p.observed && s.response == nil:
		clear(s.m) // it cancels
		return nil
	}
	if err := s.nuisances.means(ctx, s.m, p.y, p.arm, s.cohort, s.at); err != nil {
		return err
	}
	if s.Nuisance == Learned {
		s.allowForGap(p)
	}
	return nil
}

// weigh sets the inverse weights of the arm's own rows. Learned ones are scaled to sum to the population (Hájek 1971),
// and m is shifted so that their residuals sum to zero. Both already hold in a saturated model, and logged
// probabilities need neither to be unbiased.
func (s *scored) weigh(ctx context.Context, p *armTerm) error {
	s.own = s.own[:len(s.at)]
	if s.among != everyArm && !p.observed && !s.Logged {
		if err := s.nuisances.propensities(ctx, s.own, s.among, crossfit.Gather(s.At, s.at)); err != nil {
			return err
		}
	}
	var weights, residuals float64
	for i, k := range s.at {
		row, w := s.At[k], 0.0
		if p.has(s.arms[k]) && s.inside[k] && !math.IsNaN(s.m[i]) {
			switch w = s.responseOf(row); {
			case p.observed:
			case s.among == everyArm:
				w *= s.Inverse[row]
			case s.Logged:
				w *= max(s.Inverse[row]-1, 0)
			default:
				w *= s.Inverse[row] * s.own[i]
			}
		}
		if s.own[i] = w; w > 0 {
			weights += float64(s.Mass[k] * w)
			residuals += float64(s.Mass[k] * w * (p.y.Of(s.Index[row]) - s.m[i]))
		}
	}
	if s.Nuisance == Saturated || s.Logged || weights == 0 || p.observed && s.response == nil {
		return nil
	}
	reached := s.reachedMass(p)
	for i := range s.at {
		s.m[i] += residuals / weights
		s.own[i] *= reached / weights
	}
	return nil
}

// reachedMass returns the mass of the population whose outcome under the part's arm is known.
func (s *scored) reachedMass(p *armTerm) (mass float64) {
	for k := range s.At {
		if s.counts(k) && (!p.observed || s.arms[k] == p.arm) && !p.gap.holds(s.At[k]) {
			mass += s.Mass[k]
		}
	}
	return mass
}

// add adds c·Γ to each row's score, where Γ = m + 1[A = a]·(Y − m)/e.
func (s *scored) add(p *armTerm) {
	var ownRows float64
	for i, k := range s.at {
		ownRows += float64(s.Copies[k] * crossfit.Indicator(s.own[i] > 0))
	}
	for i, k := range s.at {
		c, m, row := s.c[i], s.m[i], s.At[k]
		if c == 0 {
			continue
		}
		arm := p.arm
		if arm == everyArm {
			arm = s.arms[k]
		}
		cost := p.y.CostOf(s.Arms.Levels[arm])
		if math.IsNaN(m) {
			if s.counts(int(k)) && s.Mass[k] > 0 {
				s.addUnknown(p, k, c, p.y.Gross.Minus(inference.Interval{Low: cost, High: cost}))
			}
			continue
		}
		score := float64((m - cost) * crossfit.Indicator(s.counts(int(k))))
		if s.own[i] > 0 {
			score += float64(s.own[i] * (p.y.Of(s.Index[row]) - m))
			s.noteWeight(p, k, c*s.own[i], ownRows)
		}
		s.low[k] += float64(c * score)
	}
	if s.sensitive && !p.observed {
		s.tilts = append(s.tilts, s.newTilt(p))
	}
}

func (s *scored) addUnknown(p *armTerm, k int32, c float64, utility inference.Interval) {
	if s.lacks == nil {
		s.lacks, s.slack = make([]bool, len(s.At)), make([]float64, len(s.At))
	}
	var ends inference.Interval
	ends.Add(c, utility)
	s.lacks[k] = true
	s.low[k] += ends.Low
	s.slack[k] += ends.Width()
	share := math.Abs(c) * s.Mass[k] / s.population
	s.side(c).unsupported += share
	p.unsupported += share
}
