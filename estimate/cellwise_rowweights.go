package estimate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/pag"
)

// rowWeights says how rows, with their sampling weights, units and numeric outcome, make up the cells of a tally.
type rowWeights struct {
	parts []rowPart
	// spread is the standard deviation of each cluster's multiplier. A cluster is a unit or, without units, a row with its copies.
	spread      []float64
	multipliers []float64
	units       int
}

type rowPart struct {
	cell, cluster int32
	mass          float64
}

// plainRows stands for cells that hold n alike rows each.
func plainRows(n []float64) *rowWeights {
	w := &rowWeights{multipliers: make([]float64, len(n))}
	for i, rows := range n {
		w.parts, w.spread = append(w.parts, rowPart{int32(i), int32(i), rows}), append(w.spread, 1/math.Sqrt(rows))
	}
	return w
}

// weighRows tallies the complete rows of f, with weights scaled to a mean of 1.
//
// A row's number in the column mean is shared between the two knots around it so as to keep its mean
// (linear binning). Whatever is linear in the outcome's distribution then gives exactly its mean.
func weighRows(f *dataset.Frame, mean pag.Set) (cells factor.Factor, w *rowWeights, knots []float64) {
	w = &rowWeights{}
	var vars []dataset.Var
	outcome := -1
	for j, c := range f.Columns {
		if vars = append(vars, c.Var); mean.Has(pag.Node(c.Var)) {
			outcome, knots = j, knotsOf(c)
		}
	}
	var levels []dataset.Level
	var rows, weight float64
	cell := make([]dataset.Level, len(vars))
	add := func(cluster int32, mass float64) {
		if mass > 0 {
			levels, w.parts = append(levels, cell...), append(w.parts, rowPart{cluster: cluster, mass: mass})
		}
	}
	for i, count := range f.Counts {
		for j, c := range f.Columns {
			cell[j] = c.Codes[i]
		}
		if slices.Contains(cell, dataset.Missing) {
			continue
		}
		mass, cluster := float64(count), int32(len(w.spread))
		if f.Weights != nil {
			mass *= f.Weights[i]
		}
		if f.Units != nil {
			cluster = f.Units[i]
			w.units = max(w.units, int(cluster)+1)
		} else {
			w.spread = append(w.spread, 1/math.Sqrt(float64(count)))
		}
		rows, weight = rows+float64(count), weight+mass
		if outcome < 0 {
			add(cluster, mass)
			continue
		}
		k, upper := cell[outcome], 0.0
		if y := f.Columns[outcome].Numbers[i]; y > knots[k] {
			upper = (y - knots[k]) / (knots[k+1] - knots[k])
		}
		add(cluster, mass*(1-upper))
		cell[outcome]++
		add(cluster, mass*upper)
	}
	w.spread = append(w.spread, slices.Repeat([]float64{1}, w.units)...)
	w.multipliers = make([]float64, len(w.spread))
	masses := make([]float64, len(w.parts))
	for i := range w.parts {
		w.parts[i].mass *= rows / weight
		masses[i] = w.parts[i].mass
	}
	cells = factor.New(vars, levels, masses)
	for i, at := range cells.Find(vars, levels, len(masses)) {
		w.parts[i].cell = at
	}
	return cells, w, knots
}

// knotsOf returns the least number of each level, and then the greatest of all.
func knotsOf(c dataset.FrameColumn) []float64 {
	knots, greatest := slices.Repeat([]float64{math.Inf(1)}, len(c.Labels)), math.Inf(-1)
	for i, l := range c.Codes {
		if y := c.Numbers[i]; !math.IsNaN(y) {
			knots[l], greatest = min(knots[l], y), max(greatest, y)
		}
	}
	if math.IsInf(greatest, -1) {
		greatest = 0
	}
	knots = append(knots, greatest)
	for k := len(knots) - 2; k >= 0; k-- {
		knots[k] = min(knots[k], knots[k+1])
	}
	return knots
}

// fay is how far a cluster's multiplier moves from 1, up or down at random. As in Fay's replication method
// (Judkins 1990), no weight is ever 0, and a resample shows this share of a sampling error.
const fay = 0.5

// redraw makes a multiplier bootstrap resample. The mean of a row's n multipliers has 1/n of their variance.
func (w *rowWeights) redraw(src rand.Source, into []float64) {
	var bits uint64
	for i, spread := range w.spread {
		if i%64 == 0 {
			bits = src.Uint64()
		}
		w.multipliers[i] = 1 + float64(spread*[2]float64{fay, -fay}[bits&1])
		bits >>= 1
	}
	clear(into)
	for _, p := range w.parts {
		into[p.cell] += float64(p.mass * w.multipliers[p.cluster])
	}
}
