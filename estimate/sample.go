package estimate

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/pag"
)

// sample is the complete rows over some variables under changing weights. No
// weight is ever 0, so all look-ups can be laid out once for every resample.
type sample struct {
	table      *dataset.Table
	tallies    []*tally // the first has all the variables; each follows its parent
	used, lost int64
}

// tally is the sample summed down to some of its variables.
type tally struct {
	over   pag.Set
	cells  factor.Factor // with the observed counts
	parent *tally
	into   []int32 // the cell that each of the parent's falls into
	n      []float64
	padded []float64 // n, and any rows of unknown outcome that a probe adds
}

func newSample(t *dataset.Table, over pag.Set) *sample {
	s, counts := &sample{table: t}, t.Count(columns(over)...)
	n := make([]float64, len(counts.N))
	for i, count := range counts.N {
		n[i] = float64(count)
		s.used += count
	}
	s.lost = t.Total() - s.used
	s.tallies = []*tally{{over: over, cells: factor.New(counts.Vars, counts.Cells, n), n: n, padded: n}}
	return s
}

// tally returns the weights over some variables, which follow the sample's.
func (s *sample) tally(over pag.Set) *tally {
	parent := s.tallies[0]
	for _, t := range s.tallies {
		if t.over == over {
			return t
		}
		if over.SubsetOf(t.over) && len(t.n) < len(parent.n) {
			parent = t
		}
	}
	cells, into := parent.cells.Marginal(columns(over))
	n := slices.Clone(cells.Values())
	t := &tally{over: over, cells: cells, parent: parent, into: into, n: n, padded: n}
	s.tallies = append(s.tallies, t)
	return t
}

// restore goes back to the observed counts.
func (s *sample) restore() {
	for _, t := range s.tallies {
		copy(t.n, t.cells.Values())
		t.padded = t.n
	}
}

// redraw makes a Bayesian bootstrap resample (Rubin 1981). Each row's weight is
// exponential, so that of a cell of n rows is Gamma(n).
func (s *sample) redraw(src rand.Source) {
	all := s.tallies[0]
	for i, n := range all.cells.Values() {
		all.n[i] = distuv.Gamma{Alpha: n, Beta: 1, Src: src}.Rand()
	}
	for _, t := range s.tallies[1:] {
		sumInto(t.n, t.parent.n, t.into)
	}
}

// pad gives each cell of each tally rows of unknown outcome, until the next
// restore. One such row takes 1/(n+1) of a cell of n rows.
func (s *sample) pad(rows func() float64) {
	for _, t := range s.tallies {
		t.padded = make([]float64, len(t.n))
		for i, n := range t.n {
			t.padded[i] = n + rows()*n/(n+1)
		}
	}
}

func sumInto(sums, values []float64, into []int32) {
	clear(sums)
	for i, j := range into {
		sums[j] += values[i]
	}
}

// lookUp returns values[i], or 0 for the -1 of an absent cell.
func lookUp(values []float64, i int32) float64 {
	if i < 0 {
		return 0
	}
	return values[i]
}
