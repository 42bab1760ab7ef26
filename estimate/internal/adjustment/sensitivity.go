package adjustment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
)

// tilt turns the scores of one arm into those of the sharp bounds under the marginal sensitivity
// model (Tan 2006), in the doubly valid form of Dorn, Guo and Kallus (2025).
//
// Among like units that did not get the arm, the mean outcome is at most that among those that did, plus
// (1 − 1/Λ)·E[Λ(Y − q)₊ + (q − Y)₊], where q is the quantile at Λ/(1 + Λ). Any other q gives a wider bound.
type tilt struct {
	cells  [][]treatedRow // each in the order of y
	others []otherRow
}

type treatedRow struct {
	place       int32
	y           float64
	mass        float64 // towards its cell's distribution
	coefficient float64 // times the odds against its getting the arm
}

type otherRow struct {
	place, cell int32
	coefficient float64
}

func (s *scored) newTilt(p *armTerm) *tilt {
	t, cellOf := &tilt{}, s.likeUnits()
	for i, k := range s.at {
		if math.IsNaN(s.m[i]) {
			continue
		}
		row, cell := s.At[k], cellOf(i)
		if missing := int(cell) + 1 - len(t.cells); missing > 0 {
			t.cells = append(t.cells, make([][]treatedRow, missing)...)
		}
		if s.arms[k] != p.arm {
			t.others = append(t.others, otherRow{k, cell, s.c[i]})
		} else if s.own[i] > 0 {
			y, odds := p.y.Of(s.Index[row]), s.own[i]
			if p.y.Measured {
				y -= s.m[i]
			}
			if s.among == everyArm {
				odds = max(odds-s.responseOf(row), 0)
			}
			t.cells[cell] = append(t.cells[cell], treatedRow{k, y, s.Mass[k] * s.own[i], s.c[i] * odds})
		}
	}
	for _, cell := range t.cells {
		slices.SortFunc(cell, func(a, b treatedRow) int { return cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(a.place, b.place)) })
	}
	return t
}

// likeUnits numbers the cells within which quantiles are taken: the strata or, with learned nuisances, ranges of m.
func (s *scored) likeUnits() func(i int) int32 {
	if saturated := s.saturated; saturated != nil {
		cells := map[int32]int32{}
		return func(i int) int32 {
			stratum := saturated.strata.Of[s.At[s.at[i]]]
			if _, seen := cells[stratum]; !seen {
				cells[stratum] = int32(len(cells))
			}
			return cells[stratum]
		}
	}
	var means, cuts []float64
	var rows float64
	for i, w := range s.own {
		if w > 0 {
			means, rows = append(means, s.m[i]), rows+s.Rows.Copies[s.At[s.at[i]]]
		}
	}
	slices.Sort(means)
	cells := int(min(math.Sqrt(rows)/4, 64))
	for cell := 1; cell < cells; cell++ {
		if cut := means[cell*len(means)/cells]; cut < means[len(means)-1] {
			cuts = append(cuts, cut)
		}
	}
	return func(i int) int32 {
		cell, _ := slices.BinarySearch(cuts, s.m[i])
		return int32(cell)
	}
}

// widen moves the scores of the two ends apart.
func (t *tilt) widen(low, high []float64, odds float64) {
	move := func(k int32, coefficient, down, up float64) {
		if coefficient < 0 {
			coefficient, down, up = -coefficient, up, down
		}
		low[k] -= float64(coefficient * down)
		high[k] += float64(coefficient * up)
	}
	excess := func(above float64) float64 { return float64((1 - 1/odds) * max(odds*above, -above)) }
	downs, ups := make([]float64, len(t.cells)), make([]float64, len(t.cells))
	for i, cell := range t.cells {
		var whole float64
		for _, r := range cell {
			whole += r.mass
		}
		lower, upper := quantile(cell, whole/(1+odds)), quantile(cell, whole*odds/(1+odds))
		for _, r := range cell {
			downs[i] += r.mass * excess(lower-r.y) / whole
			ups[i] += r.mass * excess(r.y-upper) / whole
		}
		for _, r := range cell {
			move(r.place, r.coefficient, excess(lower-r.y)-downs[i], excess(r.y-upper)-ups[i])
		}
	}
	for _, r := range t.others {
		move(r.place, r.coefficient, downs[r.cell], ups[r.cell])
	}
}

// quantile returns the least y that has at least some mass at or below it.
func quantile(sorted []treatedRow, mass float64) (y float64) {
	for _, r := range sorted {
		if y, mass = r.y, mass-r.mass; mass <= 0 {
			break
		}
	}
	return y
}

// Sensitivity prepares the bounds of a target.
func (f *Fit) Sensitivity(ctx context.Context, t estimand.Target, r inference.Resampling) (inference.Sensitivity, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	t.Paired = false
	scores, err := f.score(ctx, t, true)
	return func(odds float64) inference.Interval { return scores.value(odds, r).Widest() }, err
}
