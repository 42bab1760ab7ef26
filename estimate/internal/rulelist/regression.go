package rulelist

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/internal/portable"
)

// regression fits the centred scores of some cells by componentwise boosting (Bühlmann and Yu 2003).
// Each term is a shape of one column, for one action, within a parent region as in Friedman's MARS.
type regression struct {
	*training
	cells     []int32   // that it learns from
	residuals []float64 // of all cells, laid out like the scores
	parents   []parent  // the first holds everything
	terms     []term
}

// parent is a region with the cells that it holds, and their weight by column and bin.
type parent struct {
	region
	cells   []int32
	weights [][]float64
}

type term struct {
	parent region
	column *column
	action int
	shape
}

const (
	learningRate = 0.5
	patience     = 3     // rounds without a better cross-validated fit
	tolerance    = 0.002 // the least share by which a better fit adds to the gain so far
	maxRounds    = 100
	maxParents   = 4          // searches for an interaction
	minScreened  = 2000       // cells in such a search
	maxScreened  = 20_000_000 // cells times pairs of columns
)

// newRegression starts from each action's mean score in some folds.
func (t *training) newRegression(folds []int) *regression {
	r := &regression{training: t, cells: t.cellsOf(folds...), residuals: slices.Clone(t.scores)}
	r.parents = []parent{r.newParent(region{}, r.cells)}
	means, total := make([]float64, t.actions), 0.0
	for _, cell := range r.cells {
		total += t.weights[cell]
		for a, score := range r.residualsOf(cell) {
			means[a] += float64(t.weights[cell] * score)
		}
	}
	for i := range r.residuals {
		if total > 0 {
			r.residuals[i] -= means[i%t.actions] / total
		}
	}
	return r
}

func (r *regression) residualsOf(cell int32) []float64 {
	return r.residuals[int(cell)*r.actions:][:r.actions]
}

func (r *regression) newParent(within region, cells []int32) parent {
	p := parent{region: within, cells: make([]int32, 0, len(cells))}
	masses := make([]float64, 0, len(cells))
	for _, cell := range cells {
		if within.holds(cell) {
			p.cells, masses = append(p.cells, cell), append(masses, r.weights[cell])
		}
	}
	for _, c := range r.columns {
		p.weights = append(p.weights, c.sumByBin(p.cells, masses))
	}
	return p
}

func (r *regression) loss(cells []int32) (sum float64) {
	for _, cell := range cells {
		for a, residual := range r.residualsOf(cell) {
			sum += float64(r.weights[cell] * r.precision[a] * residual * residual)
		}
	}
	return sum
}

// round adds the best term. Many actions hardly affect each other's centred scores, so several get theirs at once.
func (r *regression) round() {
	best := r.bestTerms(r.parents...)
	for _, t := range best[:min(len(best), max(1, r.actions/4))] {
		if t.gain > best[0].gain/2 {
			r.add(t, learningRate)
			r.terms = append(r.terms, t)
		}
	}
}

// bestTerms returns each action's best term within any of the parents, if it has one, by falling gain.
func (r *regression) bestTerms(parents ...parent) []term {
	best := make([]term, r.actions)
	if r.actions == 2 {
		best = best[:1] // the second's centred scores mirror the first's
	}
	var weighted []float64
	for _, p := range parents {
		weighted = slices.Grow(weighted[:0], len(p.cells))[:len(p.cells)]
		for a := range best {
			for i, cell := range p.cells {
				weighted[i] = r.weights[cell] * r.residuals[int(cell)*r.actions+a]
			}
			for j, c := range r.columns {
				h := histogram{p.weights[j], c.sumByBin(p.cells, weighted)}
				if s := h.fit(c, r.noise[a][j]); s.gain > best[a].gain {
					best[a] = term{p.region, c, a, s}
				}
			}
		}
	}
	best = slices.DeleteFunc(best, func(t term) bool { return t.column == nil })
	slices.SortStableFunc(best, func(a, b term) int { return cmp.Compare(b.gain, a.gain) })
	return best
}

// add takes a multiple of t off its action's residuals, and centres the residuals again.
func (r *regression) add(t term, times float64) {
	share := r.precision[t.action]
	for _, cell := range r.all {
		if t.parent.holds(cell) {
			step, residuals := times*t.values[t.column.bins[cell]]/(1-share), r.residualsOf(cell)
			residuals[t.action] -= step
			for a := range residuals {
				residuals[a] += float64(step * share)
			}
		}
	}
}

// findInteraction tries both halves of each column as a parent, and adds the best pair. The column is
// then split afresh, where its effect changes most within the term that was found.
func (r *regression) findInteraction() {
	// The work grows with the square of the columns, so a large table is searched on part of its cells.
	enough := max(minScreened, maxScreened/(len(r.columns)*len(r.columns)+1))
	var cells []int32
	for i := 0; i < len(r.cells); i += 1 + len(r.cells)/enough {
		cells = append(cells, r.cells[i])
	}
	var best term
	try := func(split region) {
		terms := r.bestTerms(r.newParent(split, cells), r.newParent(split.complement(), cells))
		if len(terms) > 0 && terms[0].gain > best.gain {
			best = terms[0]
		}
	}
	for j, c := range r.columns {
		try(r.half(c, r.parents[0].weights[j]))
	}
	for range 2 {
		if best.column != nil {
			try(upper(best.column, best.values))
		}
	}
	if best.column != nil {
		r.parents = append(r.parents, r.newParent(best.parent, r.cells), r.newParent(best.parent.complement(), r.cells))
	}
}

// half splits c as its first term does or, if it has none, into two parts of about equal weight.
func (r *regression) half(c *column, weights []float64) region {
	if i := slices.IndexFunc(r.terms, func(t term) bool { return t.column == c }); i >= 0 {
		return upper(c, r.terms[i].values)
	}
	half, left := region{c, make([]bool, c.size)}, portable.Sum(weights)
	for bin, w := range weights {
		half.has[bin], left = w < left, left-float64(2*w)
	}
	return half
}

// upper returns the bins whose values lie above the middle of their range.
func upper(c *column, values []float64) region {
	u, middle := region{c, make([]bool, c.size)}, (slices.Min(values)+slices.Max(values))/2
	for bin, v := range values {
		u.has[bin] = v > middle
	}
	return u
}

// predict writes the fitted centred scores of a cell. The penalty for unknown ones is
// taken off only here, since the regression would blur the edge of the region that has it.
func (r *regression) predict(cell int32, byAction []float64) {
	for a, residual := range r.residualsOf(cell) {
		at := int(cell)*r.actions + a
		if byAction[a] = r.scores[at] - residual; r.unknown != nil {
			byAction[a] -= float64(r.Penalty * r.unknown[at])
		}
	}
}

// used returns the columns on which the predictions may depend.
func (r *regression) used() []*column {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool {
		return r.unknown == nil && !slices.ContainsFunc(r.terms, func(t term) bool { return t.column == c || t.parent.column == c })
	})
}
