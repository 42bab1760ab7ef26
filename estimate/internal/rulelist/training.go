package rulelist

import (
	"iter"
	"math"
	"slices"
)

// training is the scores of some folds of a sample. It knows nothing of the others' scores.
type training struct {
	*sample
	folds []int
	// scores has the mean score of each action, cell by cell. Only differences between actions matter,
	// so each row's scores are centred on their average, weighted by precision.
	scores    []float64
	precision []float64 // by action, summing to 1
	// noise is the variance of a weighted sum of centred scores for each unit of weight, by action, column and bin.
	noise [][][]float64
}

func (s *sample) train(folds []int) *training {
	t := &training{sample: s, folds: folds, scores: make([]float64, len(s.all)*s.actions)}
	t.weighActions()
	for r, scores := range t.rows() {
		cell := int(s.cellOf[r])
		for a, score := range scores {
			t.scores[cell*s.actions+a] += float64(s.Rows[r].Weight / s.weights[cell] * score)
		}
	}
	t.measureNoise()
	return t
}

// rows yields each row of the folds with its scores, which are centred once the actions are weighed.
func (t *training) rows() iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		scores := make([]float64, t.actions)
		for row, r := range t.Rows {
			if !slices.Contains(t.folds, r.Fold) {
				continue
			}
			t.score(row, scores, 0)
			centre := dot(t.precision, scores)
			for a := range scores {
				scores[a] -= centre
			}
			if !yield(row, scores) {
				return
			}
		}
	}
}

// squares returns, by action and cell, the variance of the weighted sum of its scores; and by action their total.
func (t *training) squares() (byCell [][]float64, totals []float64) {
	means, weight := make([]float64, t.actions), 0.0
	for r, scores := range t.rows() {
		weight += t.Rows[r].Weight
		for a, score := range scores {
			means[a] += float64(t.Rows[r].Weight * score)
		}
	}
	totals = make([]float64, t.actions)
	for range t.actions {
		byCell = append(byCell, make([]float64, len(t.all)))
	}
	for r, scores := range t.rows() {
		for a, score := range scores {
			d := t.Rows[r].Weight * (score - means[a]/weight)
			square := d * d / t.Rows[r].Count
			byCell[a][t.cellOf[r]] += square
			totals[a] += square
		}
	}
	return byCell, totals
}

// weighActions keeps the noise of an action that was seldom tried out of the others' centred scores.
func (t *training) weighActions() {
	_, variances := t.squares()
	floor, total := max(slices.Max(variances)/100, math.SmallestNonzeroFloat32), 0.0
	for _, v := range variances {
		total += 1 / max(v, floor)
	}
	for _, v := range variances {
		t.precision = append(t.precision, 1/max(v, floor)/total)
	}
}

// measureNoise gives a bin its own variance, so that one huge score is no evidence,
// but at least that of all rows, so that a bin without events is none either.
func (t *training) measureNoise() {
	weights, total := make([]float64, len(t.all)), 0.0
	for _, cell := range t.cellsOf(t.folds...) {
		weights[cell], total = t.weights[cell], total+t.weights[cell]
	}
	squares, totals := t.squares()
	t.noise = make([][][]float64, t.actions)
	for _, c := range t.columns {
		binWeights := c.sumByBin(t.all, weights)
		for a := range t.noise {
			noise := c.sumByBin(t.all, squares[a])
			for bin, w := range binWeights {
				if w > 0 {
					noise[bin] = max(noise[bin]/w, totals[a]/total)
				}
			}
			t.noise[a] = append(t.noise[a], noise)
		}
	}
}
