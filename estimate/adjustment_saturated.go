package estimate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

const (
	// filledCell is the least number of rows of a stratum and an arm that is well filled.
	filledCell = 5
	// thinShare is the most of the population that may lie in thin cells for the plug-in to be chosen.
	thinShare = 0.01
	// benchmarkShare is the share of units whose odds a covariate moves by no more than its benchmark.
	benchmarkShare = 0.95
)

// saturated has a mean and a propensity for each cell of a stratum and an arm.
type saturated struct {
	fit           *AdjustmentFit
	strata, cells partition
	stratumMass   []float64
	cellMass      []float64
	cellRows      []float64 // that have an outcome
	cellAt        map[[2]int32]int32

	sums, weights []float64 // scratch, by stratum
	places        []int32
}

// strataOf divides the rows by the conditions' levels and the covariates' values, or gives up at more than most strata.
// Only a plug-in that was asked for takes a covariate's bins in place of its numbers.
func (f *AdjustmentFit) strataOf(covariates pag.Set, bins bool, most float64) (partition, bool) {
	strata := onePart(len(f.index))
	for _, c := range f.conditions {
		strata = strata.byLevel(c, f.index)
	}
	for _, c := range f.columns(covariates) {
		if float64(strata.size()) > most {
			break
		}
		if c.Numbers == nil || bins && c.Scale == dataset.Binned {
			strata = strata.byLevel(c, f.index)
		} else {
			strata = strata.byNumber(c, f.index)
		}
	}
	return strata, float64(strata.size()) <= most
}

// stratify returns the strata, and whether saturated nuisances should be used.
//
// A cell is thin if it has few rows because its stratum is small. A large stratum in which
// an arm has few rows or none lacks overlap, which no model would mend.
func (f *AdjustmentFit) stratify() (partition, bool) {
	if f.Nuisance == Saturated {
		return f.strataOf(f.Covariates, true, math.Inf(1))
	}
	n := portable.Sum(f.copies)
	strata, ok := f.strataOf(f.Covariates, false, max(n/filledCell, filledCell))
	if !ok || n <= filledCell {
		return strata, ok
	}
	cells := strata.refine(f.treatments.size(), func(row int) uint64 { return uint64(f.treatments.of[row]) })
	sizes, armSizes := strata.sums(f.copies), f.treatments.sums(f.copies)
	small := func(stratum int32, arm int) bool {
		return sizes[stratum] < math.Sqrt(n) && sizes[stratum]*armSizes[arm]/n < 4*filledCell
	}
	var thin float64
	for stratum, size := range sizes {
		for arm := range armSizes {
			thin += float64(size * indicator(small(int32(stratum), arm)))
		}
	}
	for cell, rows := range cells.sums(f.recordedCopies()) {
		row := cells.first[cell]
		thin -= float64(sizes[strata.of[row]] * indicator(rows >= filledCell && small(strata.of[row], int(f.treatments.of[row]))))
	}
	return strata, thin <= thinShare*n*float64(len(armSizes))*indicator(!f.Strict)
}

func (r *scoredRows) recordedCopies() []float64 {
	copies := slices.Clone(r.copies)
	for row, response := range r.response {
		copies[row] *= indicator(response > 0)
	}
	return copies
}

// newSaturated scales the rows' inverse weights so that those of each cell sum to its stratum's mass.
func (f *AdjustmentFit) newSaturated(strata partition) *saturated {
	s := &saturated{fit: f, strata: strata, stratumMass: strata.sums(f.all.mass), cellAt: map[[2]int32]int32{},
		sums: make([]float64, strata.size()), weights: make([]float64, strata.size()), places: make([]int32, strata.size())}
	s.cells = strata.refine(f.treatments.size(), func(row int) uint64 { return uint64(f.treatments.of[row]) })
	s.cellMass, s.cellRows = s.cells.sums(f.all.mass), s.cells.sums(f.recordedCopies())
	for cell, row := range s.cells.first {
		s.cellAt[[2]int32{strata.of[row], f.treatments.of[row]}] = int32(cell)
	}
	all, recorded := make([]float64, s.cells.size()), make([]float64, s.cells.size())
	for row, cell := range s.cells.of {
		w := float64(f.all.mass[row] * f.inverse[row])
		all[cell] += w
		recorded[cell] += float64(w * f.responseOf(int32(row)))
	}
	for row, cell := range s.cells.of {
		f.inverse[row] *= s.stratumMass[strata.of[row]] / all[cell]
		if f.response != nil && f.response[row] > 0 {
			f.response[row] = all[cell] / recorded[cell]
		}
	}
	return s
}

func (s *saturated) means(_ context.Context, into []float64, y *outcome, arm int32, c *cohort, at []int32) error {
	if y.unexplained == nil && y.measured {
		y.unexplained = new(s.unexplained(y))
	}
	for _, k := range at {
		stratum := s.strata.of[c.rows[k]]
		s.sums[stratum], s.weights[stratum] = 0, 0
	}
	for _, k := range at {
		if row := c.rows[k]; c.arms[k] == arm && s.fit.responseOf(row) > 0 {
			w := float64(c.mass[k] * s.fit.inverse[row])
			s.sums[s.strata.of[row]] += float64(w * y.of(s.fit.index[row]))
			s.weights[s.strata.of[row]] += w
		}
	}
	for i, k := range at {
		stratum := s.strata.of[c.rows[k]]
		into[i] = s.sums[stratum] / s.weights[stratum]
	}
	return nil
}

// unexplained returns the variance within cells as a share of the whole. Two imagined rows of which nothing is explained keep it positive.
func (s *saturated) unexplained(y *outcome) float64 {
	f, means := s.fit, make([]float64, s.cells.size())
	rows, squares, freedom := f.recordedCopies(), float64(2*y.variance), 2.0
	for row, cell := range s.cells.of {
		if rows[row] > 0 {
			means[cell] += rows[row] * y.of(f.index[row]) / s.cellRows[cell]
		}
	}
	for row, cell := range s.cells.of {
		if d := y.of(f.index[row]) - means[cell]; rows[row] > 0 {
			squares, freedom = squares+float64(rows[row]*d*d), freedom+float64(rows[row]*(1-1/s.cellRows[cell]))
		}
	}
	if !(squares < freedom*y.variance) {
		return 1
	}
	return squares / (freedom * y.variance)
}

func (s *saturated) propensities(_ context.Context, into []float64, arm int32, rows []int32) error {
	for i, row := range rows {
		into[i] = 0
		if cell, ok := s.cellAt[[2]int32{s.strata.of[row], arm}]; ok {
			into[i] = s.cellMass[cell] / s.stratumMass[s.strata.of[row]]
		}
	}
	return nil
}

func (s *saturated) gap(int32) gap { return nil }

// benchmark compares each cell's odds with those in the stratum that leaves the covariate out.
// Each log odds ratio is moved towards zero by its standard error.
func (s *saturated) benchmark(v dataset.Var) float64 {
	f := s.fit
	wider := onePart(len(f.index))
	for _, c := range f.columns(f.Covariates.Union(f.Of.Given).Without(pag.Node(v))) {
		wider = wider.byLevel(c, f.index)
	}
	widerCells := wider.refine(f.treatments.size(), func(row int) uint64 { return uint64(f.treatments.of[row]) })
	widerMass, widerCellMass := wider.sums(f.all.mass), widerCells.sums(f.all.mass)
	type shift struct{ size, mass float64 }
	shifts := make([]shift, s.strata.size())
	for cell, row := range s.cells.first {
		stratum := s.strata.of[row]
		with, withRest := s.cellMass[cell]+0.5, s.stratumMass[stratum]-s.cellMass[cell]+0.5
		without := widerCellMass[widerCells.of[row]] + 0.5
		size := math.Abs(portable.Log(with/withRest*(widerMass[wider.of[row]]+1-without)/without)) - math.Sqrt(1/with+1/withRest)
		shifts[stratum] = shift{max(shifts[stratum].size, size), s.stratumMass[stratum]}
	}
	slices.SortStableFunc(shifts, func(a, b shift) int { return cmp.Compare(a.size, b.size) })
	left := float64(benchmarkShare * portable.Sum(s.stratumMass))
	for _, shift := range shifts {
		if left -= shift.mass; left <= 0 {
			return portable.Exp(shift.size)
		}
	}
	return 1
}
