package adjustment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
)

// gap says how far an arm reaches each scored row. It is nil if the arm reaches all.
type gap []reach

type reach uint8

const (
	reached reach = iota
	// fringe rows lie next to the unreached, where a model blurs the border. They share their fate.
	fringe
	unreached
)

func (g gap) holds(row int32) bool { return g != nil && g[row] != reached }

// findGap sorts the rows by their predicted chance of showing an outcome under an arm, which is usual on average.
// As many from the bottom are unreached as in fact show one less often than least. That is the isotonic calibration
// of the chances, cut at least. So the model only ranks the rows, and what it extrapolates decides nothing.
func (f *Fit) findGap(arm int32, chances []float64, least, usual float64) gap {
	var rows []int32
	for row, chance := range chances {
		if chance < usual*0.8 {
			rows = append(rows, int32(row))
		}
	}
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(cmp.Compare(chances[a], chances[b]), cmp.Compare(a, b)) })
	rarerThan := func(chance, mostMass float64) (end int, mass float64) {
		var seen, shortfall, greatest float64
		for i, row := range rows {
			seen += f.Mass[row]
			shortfall += float64(f.Mass[row] * (chance - crossfit.Indicator(f.Arms.Of[row] == arm && f.responseOf(row) > 0)))
			if shortfall > greatest && seen <= mostMass && (i+1 == len(rows) || chances[rows[i+1]] > chances[row]) {
				greatest, end, mass = shortfall, i+1, seen
			}
		}
		return end, mass
	}
	end, mass := rarerThan(least, math.Inf(1))
	if end == 0 {
		return nil
	}
	found := make(gap, len(chances))
	beyond, _ := rarerThan(float64(usual/2), 1.3*mass)
	for i, row := range rows[:max(end, beyond)] {
		if found[row] = fringe; i < end {
			found[row] = unreached
		}
	}
	return found
}

// allowForGap withdraws the learned means in the arm's gap, unless the gap is too small a share of the
// target to tell from chance: less than 2/√n, about the margin of error that n rows leave anyway.
// It withdraws them all if the target has no row of the arm.
func (s *scored) allowForGap(p *armTerm) {
	gap := s.nuisances.gap(p.arm)
	var shown, counted, inGap, whole float64
	for i, k := range s.at {
		row := s.At[k]
		if s.shows(int(k), p.arm) {
			shown += s.Rows.Copies[row]
		}
		if s.counts(int(k)) {
			w := float64(math.Abs(s.c[i]) * s.Mass[k])
			counted, whole, inGap = counted+s.Rows.Copies[row], whole+w, inGap+float64(w*crossfit.Indicator(gap != nil && gap[row] == unreached))
		}
	}
	if p.gap = nil; inGap*math.Sqrt(min(shown, counted)) > 2*whole {
		p.gap = gap
	}
	for i, k := range s.at {
		if row := s.At[k]; shown == 0 || p.gap.holds(row) && !(p.observed && s.responseOf(row) > 0) {
			s.m[i] = math.NaN()
		}
	}
}

// overlapping returns the scores among the units for which every arm of the target has rows.
func (s *scored) overlapping(ctx context.Context) (*scored, error) {
	for s.lacks != nil {
		rest := &scored{Fit: s.Fit, cohort: s.cohort, target: s.target, parts: s.parts,
			possible: s.possible, among: s.among, inside: slices.Clone(s.inside), sensitive: s.sensitive}
		for k, lacks := range s.lacks {
			rest.inside[k] = rest.inside[k] && !lacks
		}
		if err := rest.sum(ctx); err != nil {
			return nil, err
		}
		s = rest
	}
	return s, nil
}

// Overlapping returns the value of each target among the units for which all its arms have rows.
// It is nil for a target where that is all of the units, or none.
func (f *Fit) Overlapping(ctx context.Context, targets []estimand.Target, r inference.Resampling) ([]*inference.Value, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	values := make([]*inference.Value, len(targets))
	for i, t := range targets {
		all, err := f.score(ctx, t, f.HiddenOdds > 1)
		if err != nil {
			return nil, err
		}
		rest, err := all.overlapping(ctx)
		if err != nil {
			return nil, err
		}
		if rest != all && rest.population > 0 {
			values[i] = new(rest.value(f.HiddenOdds, r))
		}
	}
	return values, nil
}

// shows reports whether the row at place k has the target's conditions, and an outcome under an arm.
func (s *scored) shows(k int, arm int32) bool {
	return s.arms[k] == arm && s.inside[k] && s.responseOf(s.At[k]) > 0
}
