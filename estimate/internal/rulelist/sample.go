package rulelist

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
)

// sample is a problem with its columns binned, and the rows that then look alike merged into cells.
type sample struct {
	Problem
	actions, units int
	columns        []*column

	// The cells are in the order of their folds.
	cellOf  []int32 // by row
	all     []int32 // 0, 1, 2, …
	start   []int   // the first cell of each fold, and then their number
	weights []float64
	// unknown is, cell by cell, the share of the weight for which each action has no score. It is nil if all have one.
	unknown []float64
}

// column has each cell's bin: a level or a range of numbers. The last bin is for missing values.
type column struct {
	*dataset.FrameColumn
	cuts []float64
	size int // the number of bins
	bins []uint16
}

func (c *column) ordered() bool { return c.Numbers != nil }

func (c *column) missing() int { return c.size - 1 }

func (c *column) binOf(at int32) int {
	switch {
	case c.ordered() && !math.IsNaN(c.Numbers[at]):
		return int(dataset.BinOf(c.Numbers[at], c.cuts))
	case c.ordered() || c.Codes[at] == dataset.Missing:
		return c.missing()
	}
	return int(c.Codes[at])
}

// sumByBin adds up values, which lie beside cells.
func (c *column) sumByBin(cells []int32, values []float64) []float64 {
	sums, bins := make([]float64, c.size), c.bins
	for i, v := range values[:len(cells)] {
		sums[bins[cells[i]]] += v
	}
	return sums
}

func newSample(p Problem) *sample {
	s := &sample{Problem: p, actions: len(p.Cost)}
	for _, r := range p.Rows {
		s.units = max(s.units, int(r.Unit)+1)
	}
	for _, f := range p.Context {
		c := &column{FrameColumn: f, size: len(f.Labels) + 1}
		if c.ordered() {
			weights := make([]float64, len(f.Numbers))
			for _, r := range p.Rows {
				weights[r.At] += r.Weight
			}
			c.cuts = Cuts(f.Numbers, weights)
			c.size = len(c.cuts) + 2
		}
		s.columns = append(s.columns, c)
	}
	s.mergeRows()
	s.findUnknown()
	return s
}

func (s *sample) cellsOf(folds ...int) (cells []int32) {
	for _, fold := range folds {
		cells = append(cells, s.all[s.start[fold]:s.start[fold+1]]...)
	}
	return cells
}

func (s *sample) mergeRows() {
	s.cellOf = make([]int32, len(s.Rows))
	key := make([]byte, 2*len(s.columns))
	for fold := range s.Folds {
		s.start = append(s.start, len(s.all))
		cells := map[string]int32{}
		for row, r := range s.Rows {
			if r.Fold != fold {
				continue
			}
			for j, c := range s.columns {
				binary.LittleEndian.PutUint16(key[2*j:], uint16(c.binOf(r.At)))
			}
			cell, ok := cells[string(key)]
			if !ok {
				cell = int32(len(s.all))
				cells[string(key)], s.all, s.weights = cell, append(s.all, cell), append(s.weights, 0)
				for j, c := range s.columns {
					c.bins = append(c.bins, binary.LittleEndian.Uint16(key[2*j:]))
				}
			}
			s.cellOf[row] = cell
			s.weights[cell] += r.Weight
		}
	}
	s.start = append(s.start, len(s.all))
}

func (s *sample) findUnknown() {
	scores := make([]float64, s.actions)
	for row, r := range s.Rows {
		s.Scores(row, scores)
		for a, score := range scores {
			if !math.IsNaN(score) {
				continue
			}
			if s.unknown == nil {
				s.unknown = make([]float64, len(s.all)*s.actions)
			}
			s.unknown[int(s.cellOf[row])*s.actions+a] += r.Weight / s.weights[s.cellOf[row]]
		}
	}
}

// score writes a row's scores, with the mean of the known ones less a penalty in place of each unknown one.
func (s *sample) score(row int, byAction []float64, penalty float64) {
	if s.Scores(row, byAction); s.unknown == nil {
		return
	}
	var sum, known float64
	for _, score := range byAction {
		if !math.IsNaN(score) {
			sum, known = sum+score, known+1
		}
	}
	for a, score := range byAction {
		if math.IsNaN(score) {
			byAction[a] = sum/max(known, 1) - penalty
		}
	}
}

// rules words a list in the columns' own levels and numbers.
func (s *sample) rules(l list) []Rule {
	for len(l) > 1 && slices.Equal(l[len(l)-2].choose, l[len(l)-1].choose) {
		l = slices.Delete(l, len(l)-2, len(l)-1)
	}
	rules := make([]Rule, len(l))
	for i, r := range l {
		rules[i].Choose = r.choose
		for _, c := range r.when {
			rules[i].When = append(rules[i].When, c.worded())
		}
	}
	return rules
}

func (r region) worded() Condition {
	var bins []dataset.Level
	for bin, in := range r.has {
		if in {
			bins = append(bins, dataset.Level(bin))
		}
	}
	if !r.ordered() {
		return Condition{Var: r.Var, Levels: bins}
	}
	ends := slices.Concat([]float64{math.Inf(-1)}, r.cuts, []float64{math.Inf(1)})
	return Condition{Var: r.Var, Range: &dataset.Range{Low: ends[bins[0]], High: ends[bins[len(bins)-1]+1]}}
}

// region is some bins of a column. The zero region holds everything.
type region struct {
	*column
	has []bool
}

func (r region) holds(cell int32) bool { return r.column == nil || r.has[r.bins[cell]] }

func (r region) complement() region {
	has := make([]bool, len(r.has))
	for bin := range has {
		has[bin] = !r.has[bin]
	}
	return region{r.column, has}
}
