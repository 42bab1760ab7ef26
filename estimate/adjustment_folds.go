package estimate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/learner"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// scoredRows are the rows of a frame that an adjustment can use, sorted by fold.
// A row of the frame whose copies fall in several folds is one scored row in each.
type scoredRows struct {
	frame      *dataset.Frame
	index      []int32 // the frame's row
	copies     []float64
	ends       [learner.Folds]int
	all        cohort
	treatments *combinations // of their levels: the arms

	// inverse is 1/e of a row's own arm. Where some outcomes are missing, response is 0 for
	// those rows and 1/P(recorded | a, w) for the others; otherwise it is nil.
	inverse, response []float64

	conditions []*dataset.FrameColumn
	groups     *combinations // of the conditions' levels, once a target asks
	members    [][]int32     // of each group
	byGroup    map[int32]*cohort

	units      []float64 // scratch, by unit
	used, lost int64
}

// newScoredRows keeps the rows that have the treatments and the columns in needed.
func newScoredRows(frame *dataset.Frame, a Adjustment, needed pag.Set, folded bool, seed uint64) *scoredRows {
	r := &scoredRows{frame: frame, conditions: frameColumns(frame, a.Of.Given), byGroup: map[int32]*cohort{}}
	if len(frame.Units) > 0 {
		r.units = make([]float64, slices.Max(frame.Units)+1)
	}
	required, outcomes := frameColumns(frame, a.Of.Do.Union(needed)), frameColumns(frame, a.Of.Outcome)
	usable, unrecorded := make([]int32, 0, frame.Len()), false
	for row, n := range frame.Counts {
		if n > 0 && complete(required, row) && (frame.Weights == nil || frame.Weights[row] > 0) {
			if usable = append(usable, int32(row)); complete(outcomes, row) {
				r.used += n
				continue
			}
			unrecorded = true
		}
		r.lost += n
	}
	r.deal(usable, folded, seed)
	r.treatments = newCombinations(frameColumns(frame, a.Of.Do), r.index)
	r.all = cohort{rows: usable[:0], arms: r.treatments.of, sizes: r.copies, mass: r.copies, squares: r.copies}
	for row := range r.index {
		r.all.rows = append(r.all.rows, int32(row))
	}
	if frame.Weights != nil {
		r.weigh()
	}
	r.inverse = slices.Repeat([]float64{1}, len(r.index))
	for _, c := range frameColumns(frame, a.Of.Do) {
		for row := 0; a.Logged && row < len(r.index); row++ {
			r.inverse[row] /= c.Probabilities[r.index[row]]
		}
	}
	if unrecorded {
		r.response = make([]float64, len(r.index))
		for row, at := range r.index {
			r.response[row] = indicator(complete(outcomes, int(at)))
		}
	}
	return r
}

func complete(columns []*dataset.FrameColumn, row int) bool {
	for _, c := range columns {
		if c.Codes[row] == dataset.Missing {
			return false
		}
	}
	return true
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// weigh applies the sampling weights, scaled so that the masses sum to Kish's effective number of rows.
func (r *scoredRows) weigh() {
	r.all.mass, r.all.squares = make([]float64, len(r.index)), make([]float64, len(r.index))
	heaviest := slices.Max(r.frame.Weights)
	for row, at := range r.index {
		w := r.frame.Weights[at] / heaviest
		r.all.mass[row], r.all.squares[row] = r.copies[row]*w, r.copies[row]*w*w
	}
	scale := portable.Sum(r.all.mass) / portable.Sum(r.all.squares)
	for row := range r.index {
		r.all.mass[row] *= scale
		r.all.squares[row] *= scale * scale
	}
}

// deal sends each unit to a random fold or, without units, each copy of a row. It draws in the
// frame's order, so the folds depend only on the seed and on the table's content.
func (r *scoredRows) deal(rows []int32, folded bool, seed uint64) {
	src := rand.NewPCG(seed, 0xf01d5)
	each := func(place func(fold int, row int32, copies int64)) {
		rng := rand.New(new(*src))
		unitFolds := rng.Perm(len(r.units))
		for _, row := range rows {
			var copies [learner.Folds]int64
			switch n := r.frame.Counts[row]; {
			case !folded:
				copies[0] = n
			case r.units != nil:
				copies[unitFolds[r.frame.Units[row]]%learner.Folds] = n
			default:
				copies = dealCopies(rng, n)
			}
			for fold, n := range copies {
				if n > 0 {
					place(fold, row, n)
				}
			}
		}
	}
	var sizes [learner.Folds]int
	each(func(fold int, _ int32, _ int64) { sizes[fold]++ })
	total := 0
	for fold, size := range sizes {
		r.ends[fold], total = total, total+size
	}
	r.index, r.copies = make([]int32, total), make([]float64, total)
	each(func(fold int, row int32, n int64) {
		r.index[r.ends[fold]], r.copies[r.ends[fold]] = row, float64(n)
		r.ends[fold]++
	})
}

// dealCopies sends each of n copies to a random fold. Equal shares would make the folds of a table of
// counts copies of each other, so that nothing was held out. Many copies are dealt by the normal approximation.
func dealCopies(rng *rand.Rand, n int64) (copies [learner.Folds]int64) {
	if n < 40*learner.Folds {
		for range n {
			copies[rng.IntN(learner.Folds)]++
		}
		return copies
	}
	for fold := range copies {
		p := 1 / float64(learner.Folds-fold)
		mean := float64(float64(n) * p)
		copies[fold] = min(max(int64(mean+0.5+float64(math.Sqrt(mean*(1-p))*portable.Normal(rng))), 0), n)
		n -= copies[fold]
	}
	return copies
}

func (r *scoredRows) fold(row int) int {
	fold, _ := slices.BinarySearch(r.ends[:], row+1)
	return fold
}

// responseOf returns the inverse of the chance that a row's outcome is recorded, or 0 if it is not.
func (r *scoredRows) responseOf(row int32) float64 {
	if r.response == nil {
		return 1
	}
	return r.response[row]
}

// rowsPerUnit returns the mean number of rows that a unit has, or 1 without units.
func (r *scoredRows) rowsPerUnit() float64 {
	if r.units == nil {
		return 1
	}
	return max(1, float64(r.used+r.lost)/float64(len(r.units)))
}

// Rows returns the numbers of rows with an outcome, and of the others. Those that lack only the
// outcome still count in the population.
func (r *scoredRows) Rows() (used, lost int64) { return r.used, r.lost }
