// Package moments describes each variable of a table by a few features, and all of them by the features' covariance.
//
// A label's features are the indicators of its levels. A number's are the number or its normal score, and any curve of it
// that is clearly related to another variable. After one pass over the rows, the dependence among any set of variables
// costs a small determinant. No result depends on the order of the rows, the workers or the processor.
package moments

import (
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// Moments is the covariance of a table's features. Node i is column i of the table's [dataset.Table.CanonicalOrder].
// It is safe for concurrent use.
type Moments struct {
	// Rows is the number of rows, or with sampling weights their effective number.
	Rows float64

	frame      *dataset.Frame
	all        sample
	rich       features // all functions of each variable
	chosen     features
	means      []float64
	covariance matrix // of the chosen

	seen        matrix    // the share of the rows that has both of two variables; empty if there are no gaps
	clusterSize float64   // the design effect of a variable that is fixed within units
	intraclass  []float64 // by variable

	interactions []Interaction
	modifiers    map[pag.Pair]pag.Set // the third nodes of a pair's interactions
}

// Of computes the moments of a table on so many workers.
func Of(ctx context.Context, t *dataset.Table, workers int) (*Moments, error) {
	m := &Moments{frame: t.Rows(), intraclass: make([]float64, t.Width())}
	m.all = whole(m.frame)
	m.Rows = m.all.effectiveRows(m.frame)
	var shuffled []int32
	if !Numbers(t).Empty() {
		shuffled = t.Shuffled()
	}
	err := m.chooseFeatures(ctx, t, shuffled, workers)
	if err != nil {
		return nil, err
	}
	if m.means, m.covariance, err = m.all.covariance(ctx, workers, m.chosen.width(), m.chosen.fill); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(m.chosen.bases, func(b basis) bool { return b.gaps }) {
		if err := m.countPairs(ctx, workers); err != nil {
			return nil, err
		}
		if err := m.fillGaps(ctx, workers); err != nil {
			return nil, err
		}
	}
	for i := range m.covariance.size {
		m.covariance.row(i)[i] += singular
	}
	if len(m.frame.Units) > 0 {
		m.measureClustering()
	}
	if shuffled != nil {
		if err := m.findInteractions(ctx, workers, func(rows int) sample { return thinned(m.frame, shuffled, t.Total(), rows) }); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Numbers returns the columns that enter by their values.
func Numbers(t *dataset.Table) (numbers pag.Set) {
	for v := range dataset.Var(t.Width()) {
		if t.Scale(v) != dataset.Nominal {
			numbers = numbers.With(pag.Node(v))
		}
	}
	return numbers
}

func (m *Moments) chooseFeatures(ctx context.Context, t *dataset.Table, shuffled []int32, workers int) error {
	const (
		knotRows     = 2000
		choosingRows = 16_000
		choosingWork = 4e9 // products
		allLevels    = 1000
	)
	unweighted := *m.frame
	unweighted.Weights = nil
	order, few := t.CanonicalOrder(), thinned(&unweighted, shuffled, t.Total(), knotRows)
	bases, mostLevels := make([]basis, len(order)), max(min(allLevels/max(len(order), 1), int(math.Sqrt(m.Rows))), 7)
	err := parallel.For(ctx, workers, len(order), func(_, i int) error {
		bases[i] = newBasis(t, &m.frame.Columns[order[i]], few, mostLevels)
		return nil
	})
	if m.rich, m.chosen = join(bases), join(bases); err != nil || shuffled == nil {
		return err
	}
	width := m.rich.width()
	wanted := min(max(int(2*choosingWork/float64(width*width+1)), knotRows), choosingRows)
	_, covariance, err := thinned(m.frame, shuffled, t.Total(), wanted).covariance(ctx, workers, width, m.rich.fill)
	if err == nil {
		m.chosen = join(choose(m.rich, covariance, m.Rows*min(float64(wanted)/float64(t.Total()), 1)))
	}
	return err
}

// Len returns the number of variables.
func (m *Moments) Len() int { return len(m.chosen.bases) }

// Features returns how many features a variable has.
func (m *Moments) Features(v pag.Node) int { return m.chosen.starts[v+1] - m.chosen.starts[v] }

// DesignEffect returns about how much gaps and units inflate a statistic of the dependence between two variables.
func (m *Moments) DesignEffect(a, b pag.Node) float64 {
	effect := 1 + float64(max(m.clusterSize-1, 0)*m.intraclass[a]*m.intraclass[b])
	if m.seen.size > 0 {
		effect /= max(m.seen.at(int(a), int(b)), singular)
	}
	return effect
}

// Sparse reports whether gaps may leave so few rows with all the variables that only those rows can tell.
func (m *Moments) Sparse(x, y pag.Node, given []pag.Node) bool {
	const enough = 100
	if m.seen.size == 0 {
		return false
	}
	share := m.seen.at(int(x), int(y))
	for _, z := range given {
		share -= 1 - m.seen.at(int(z), int(z))
	}
	return share*m.Rows < enough
}

// positions appends those of some variables' features.
func (m *Moments) positions(list []int, nodes ...pag.Node) []int {
	for _, v := range nodes {
		for i := m.chosen.starts[v]; i < m.chosen.starts[v+1]; i++ {
			list = append(list, i)
		}
	}
	return list
}

// factor returns the Cholesky factor of the covariance of some features, in the given space if that is enough.
func (m *Moments) factor(positions []int, space []float64) matrix {
	n := len(positions)
	f := matrix{n, slices.Grow(space[:0], n*n)[:n*n]}
	for i, p := range positions {
		from, to := m.covariance.row(p), f.row(i)
		for j, q := range positions[:i+1] {
			to[j] = from[q]
		}
	}
	return f.factorise()
}

// Entropy returns half the logarithm of the determinant of some variables' covariance:
// up to a constant for each variable, the entropy of a normal distribution.
func (m *Moments) Entropy(nodes []pag.Node) float64 {
	const small = 16
	var list [small]int
	var space [small * small]float64
	return m.factor(m.positions(list[:0], nodes...), space[:0]).logDiagonal(0)
}

// logDiagonal returns the sum of the logarithms of the diagonal, from one row on.
func (m matrix) logDiagonal(from int) (sum float64) {
	product := 1.0
	for i := from; i < m.size; i++ {
		if product *= m.at(i, i); product < 1e-100 {
			sum, product = sum+portable.Log(product), 1
		}
	}
	return sum + portable.Log(product)
}

// Information sets out[u] to the mutual information of v and u given some other variables, for every u outside them.
func (m *Moments) Information(v pag.Node, given []pag.Node, out []float64) {
	positions := m.positions(m.positions(nil, given...), v)
	factor, width := m.factor(positions, nil), m.covariance.size
	// Row i of whitened is the covariance of every feature with the part of feature i that those before it leave.
	whitened := make([]float64, len(positions)*width)
	for i, p := range positions {
		row := whitened[i*width:][:width]
		copy(row, m.covariance.row(p))
		for j, l := range factor.row(i)[:i] {
			addScaled(row, -l, whitened[j*width:])
		}
		scale(row, 1/factor.at(i, i))
	}
	conditions := len(positions) - m.Features(v)
	var space []float64
	for u := range pag.Node(m.Len()) {
		start, size := m.chosen.starts[u], m.Features(u)
		space = slices.Grow(space[:0], 2*size*size)[:2*size*size]
		before, after := matrix{size, space[:size*size]}, matrix{size, space[size*size:]}
		for a := range size {
			for b := range a + 1 {
				left := m.covariance.at(start+a, start+b)
				for i := range positions {
					if i == conditions {
						before.row(a)[b] = left
					}
					left -= float64(whitened[i*width+start+a] * whitened[i*width+start+b])
				}
				if after.row(a)[b] = left; conditions == len(positions) {
					before.row(a)[b] = left
				}
			}
		}
		if size == 1 {
			out[u] = float64(portable.Log(max(space[0], singular)/max(space[1], singular)) / 2)
		} else {
			out[u] = before.factorise().logDiagonal(0) - after.factorise().logDiagonal(0)
		}
	}
}
