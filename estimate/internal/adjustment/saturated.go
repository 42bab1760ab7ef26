package adjustment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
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
	fit           *Fit
	strata, cells crossfit.Partition
	stratumMass   []float64
	cellMass      []float64
	cellRows      []float64 // that have an outcome
	cellAt        map[[2]int32]int32

	sums, weights []float64 // scratch, by stratum
	places        []int32
}

// strataOf divides the rows by the conditions' levels and the covariates' values, or gives up at more than most strata.
// Only a plug-in that was asked for takes a covariate's bins in place of its numbers.
func (f *Fit) strataOf(covariates pag.Set, bins bool, most float64) (crossfit.Partition, bool) {
	strata := crossfit.OnePart(len(f.Index))
	for _, c := range f.conditions {
		strata = strata.ByLevel(c, f.Index)
	}
	for _, c := range f.ColumnsByName(covariates) {
		if float64(strata.Len()) > most {
			break
		}
		if c.Numbers == nil || bins && c.Scale == dataset.Binned {
			strata = strata.ByLevel(c, f.Index)
		} else {
			strata = strata.ByNumber(c, f.Index)
		}
	}
	return strata, float64(strata.Len()) <= most
}

// stratify returns the strata, and whether saturated nuisances should be used.
//
// A cell is thin if it has few rows because its stratum is small. A large stratum in which
// an arm has few rows or none lacks overlap, which no model would mend.
func (f *Fit) stratify() (crossfit.Partition, bool) {
	if f.Nuisance == Saturated {
		return f.strataOf(f.Covariates, true, math.Inf(1))
	}
	n := portable.Sum(f.Copies)
	strata, ok := f.strataOf(f.Covariates, false, max(n/filledCell, filledCell))
	if !ok || n <= filledCell {
		return strata, ok
	}
	cells := strata.Refine(f.Arms.Len(), func(row int) uint64 { return uint64(f.Arms.Of[row]) })
	sizes, armSizes := strata.Sums(f.Copies), f.Arms.Sums(f.Copies)
	small := func(stratum int32, arm int) bool {
		return sizes[stratum] < math.Sqrt(n) && sizes[stratum]*armSizes[arm]/n < 4*filledCell
	}
	var thin float64
	for stratum, size := range sizes {
		for arm := range armSizes {
			thin += float64(size * crossfit.Indicator(small(int32(stratum), arm)))
		}
	}
	for cell, rows := range cells.Sums(f.recordedCopies()) {
		row := cells.First[cell]
		thin -= float64(sizes[strata.Of[row]] * crossfit.Indicator(rows >= filledCell && small(strata.Of[row], int(f.Arms.Of[row]))))
	}
	return strata, thin <= thinShare*n*float64(len(armSizes))*crossfit.Indicator(!f.Strict)
}

func (r *weightedRows) recordedCopies() []float64 {
	copies := slices.Clone(r.Copies)
	for row, response := range r.response {
		copies[row] *= crossfit.Indicator(response > 0)
	}
	return copies
}

// newSaturated scales the rows' inverse weights so that those of each cell sum to its stratum's mass.
func (f *Fit) newSaturated(strata crossfit.Partition) *saturated {
	s := &saturated{fit: f, strata: strata, stratumMass: strata.Sums(f.Mass), cellAt: map[[2]int32]int32{},
		sums: make([]float64, strata.Len()), weights: make([]float64, strata.Len()), places: make([]int32, strata.Len())}
	s.cells = strata.Refine(f.Arms.Len(), func(row int) uint64 { return uint64(f.Arms.Of[row]) })
	s.cellMass, s.cellRows = s.cells.Sums(f.Mass), s.cells.Sums(f.recordedCopies())
	for cell, row := range s.cells.First {
		s.cellAt[[2]int32{strata.Of[row], f.Arms.Of[row]}] = int32(cell)
	}
	all, recorded := make([]float64, s.cells.Len()), make([]float64, s.cells.Len())
	for row, cell := range s.cells.Of {
		w := float64(f.Mass[row] * f.Inverse[row])
		all[cell] += w
		recorded[cell] += float64(w * f.responseOf(int32(row)))
	}
	for row, cell := range s.cells.Of {
		f.Inverse[row] *= s.stratumMass[strata.Of[row]] / all[cell]
		if f.response != nil && f.response[row] > 0 {
			f.response[row] = all[cell] / recorded[cell]
		}
	}
	return s
}

func (s *saturated) means(_ context.Context, into []float64, y *estimand.Outcome, arm int32, c *cohort, at []int32) error {
	if y.Unexplained == nil && y.Measured {
		y.Unexplained = new(s.unexplained(y))
	}
	for _, k := range at {
		stratum := s.strata.Of[c.At[k]]
		s.sums[stratum], s.weights[stratum] = 0, 0
	}
	for _, k := range at {
		if row := c.At[k]; c.arms[k] == arm && s.fit.responseOf(row) > 0 {
			w := float64(c.Mass[k] * s.fit.Inverse[row])
			s.sums[s.strata.Of[row]] += float64(w * y.Of(s.fit.Index[row]))
			s.weights[s.strata.Of[row]] += w
		}
	}
	for i, k := range at {
		stratum := s.strata.Of[c.At[k]]
		into[i] = s.sums[stratum] / s.weights[stratum]
	}
	return nil
}

// unexplained returns the variance within cells as a share of the whole. Two imagined rows of which nothing is explained keep it positive.
func (s *saturated) unexplained(y *estimand.Outcome) float64 {
	f, means := s.fit, make([]float64, s.cells.Len())
	rows, squares, freedom := f.recordedCopies(), float64(2*y.Variance), 2.0
	for row, cell := range s.cells.Of {
		if rows[row] > 0 {
			means[cell] += rows[row] * y.Of(f.Index[row]) / s.cellRows[cell]
		}
	}
	for row, cell := range s.cells.Of {
		if d := y.Of(f.Index[row]) - means[cell]; rows[row] > 0 {
			squares, freedom = squares+float64(rows[row]*d*d), freedom+float64(rows[row]*(1-1/s.cellRows[cell]))
		}
	}
	if !(squares < freedom*y.Variance) {
		return 1
	}
	return squares / (freedom * y.Variance)
}

func (s *saturated) propensities(_ context.Context, into []float64, arm int32, rows []int32) error {
	for i, row := range rows {
		into[i] = 0
		if cell, ok := s.cellAt[[2]int32{s.strata.Of[row], arm}]; ok {
			into[i] = s.cellMass[cell] / s.stratumMass[s.strata.Of[row]]
		}
	}
	return nil
}

func (s *saturated) gap(int32) gap { return nil }

// benchmark compares each cell's odds with those in the stratum that leaves the covariate out.
// Each log odds ratio is moved towards zero by its standard error.
func (s *saturated) benchmark(v dataset.Var) float64 {
	f := s.fit
	wider := crossfit.OnePart(len(f.Index))
	for _, c := range f.ColumnsByName(f.Covariates.Union(f.Of.Given).Without(pag.Node(v))) {
		wider = wider.ByLevel(c, f.Index)
	}
	widerCells := wider.Refine(f.Arms.Len(), func(row int) uint64 { return uint64(f.Arms.Of[row]) })
	widerMass, widerCellMass := wider.Sums(f.Mass), widerCells.Sums(f.Mass)
	type shift struct{ size, mass float64 }
	shifts := make([]shift, s.strata.Len())
	for cell, row := range s.cells.First {
		stratum := s.strata.Of[row]
		with, withRest := s.cellMass[cell]+0.5, s.stratumMass[stratum]-s.cellMass[cell]+0.5
		without := widerCellMass[widerCells.Of[row]] + 0.5
		size := math.Abs(portable.Log(with/withRest*(widerMass[wider.Of[row]]+1-without)/without)) - math.Sqrt(1/with+1/withRest)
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

// Strata divides the rows by the conditions and, if the nuisances are saturated, by the covariates.
func (f *Fit) Strata() crossfit.Partition {
	if f.saturated != nil {
		return f.saturated.strata
	}
	strata, _ := f.strataOf(pag.Set{}, false, math.Inf(1))
	return strata
}
