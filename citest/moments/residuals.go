package moments

import (
	"context"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/linear"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// ChiSquared is a statistic that has the χ² distribution under independence.
type ChiSquared struct {
	Value float64
	DF    int
}

// Statistics measure the dependence of two variables given others. Each holds the one before it.
type Statistics struct {
	Linear      ChiSquared // between the first feature of each
	Curved      ChiSquared // between all their features
	Interaction ChiSquared // also one whose sign changes with a condition
	// Spare is the number of rows less that of the conditions' features.
	Spare float64
}

// LikelihoodRatio returns the statistics that would hold if the features were normal and the rows independent.
// It reads no row, and cannot see an interaction. The conditions are in increasing order, and x is less than y.
func (m *Moments) LikelihoodRatio(x, y pag.Node, given []pag.Node) Statistics {
	const small = 16
	var list [small]int
	var space [small * small]float64
	conditions := len(m.Positions(list[:0], given...))
	f, from := m.factor(m.Positions(m.Positions(list[:0], given...), x, y), space[:0]), conditions+m.Features(x)
	s := Statistics{Spare: m.Rows - float64(conditions) - 1}
	if m.Features(x) == 0 || m.Features(y) == 0 {
		return s
	}
	// The rows of y's features in the factor give their covariance given the conditions alone.
	var ofY [small * small]float64
	size := m.Features(y)
	alone := linear.In(ofY[:0], size)
	for i := range size {
		for j := range i + 1 {
			alone.Row(i)[j] = linear.Dot(f.Row(from + j)[conditions:from+j+1], f.Row(from + i)[conditions:])
		}
	}
	rows, first := max(s.Spare-float64(f.Size-conditions+1)/2, 0), f.At(from, conditions) // Bartlett's correction
	s.Linear = ChiSquared{-rows * portable.Log1p(-first*first/alone.At(0, 0)), 1}
	s.Curved = ChiSquared{max(2*rows*(alone.Factorise().LogDiagonal(0)-f.LogDiagonal(from)), 0), m.Features(x) * size}
	return s
}

// regression is the features of one test: those of the conditions, products of two of them, and then those of x and y.
type regression struct {
	conditions features
	products   [][2]int
	modifiers  []int // the features of the conditions with which the dependence may change
	tested     features
}

// The most features of a tested variable, and the most products of features.
const (
	mostTested   = 8
	mostProducts = 45
)

// regression gives the conditions all their functions and their products, as far as the rows allow.
func (m *Moments) regression(x, y pag.Node, given []pag.Node) (r regression) {
	const rowsPerFeature = 20
	tested := []basis{m.chosen.bases[x], m.chosen.bases[y]}
	for i := range tested {
		tested[i].functions = tested[i].functions[:min(len(tested[i].functions), mostTested)]
	}
	room, conditions := int(min(m.Rows/rowsPerFeature, math.MaxInt32)), make([]basis, len(given))
	for i, z := range given {
		conditions[i], room = m.chosen.bases[z], room-m.Features(z)
	}
	for i, z := range given {
		if more := m.rich.bases[z].functions; conditions[i].ordered && len(more) <= room {
			conditions[i].functions, room = slices.Concat(conditions[i].functions[:min(1, len(more))], more), room-len(more)
		}
	}
	r.conditions, r.tested = join(conditions), join(tested)
	var owners []int
	for i, b := range conditions {
		for j, feature := range r.conditions.of(i) {
			if j == 0 || !b.ordered {
				r.modifiers, owners = append(r.modifiers, feature), append(owners, i)
			}
		}
	}
	for i, a := range r.modifiers {
		for j, b := range r.modifiers[:i] {
			if owners[i] != owners[j] && len(r.products) < min(room, mostProducts) {
				r.products = append(r.products, [2]int{a, b})
			}
		}
	}
	r.modifiers = r.modifiers[:min(len(r.modifiers), mostTested)]
	return r
}

func (r *regression) regressors() int { return r.conditions.width() + len(r.products) }
func (r *regression) width() int      { return r.regressors() + r.tested.width() }

func (r *regression) fill(worker int, rows []int32, b block) {
	r.conditions.fill(worker, rows, b)
	for i, p := range r.products {
		multiply(b.column(r.conditions.width() + i)[:len(rows)], b.column(p[0]), b.column(p[1]))
	}
	r.tested.fill(worker, rows, b.from(r.regressors()))
}

func multiply(products, a, b []float64) {
	for i := range products {
		products[i] = a[i] * b[i]
	}
}

// ResidualWork returns the work of [Moments.Residuals].
func (m *Moments) ResidualWork(x, y pag.Node, given []pag.Node) dataset.Work {
	r := m.regression(x, y, given)
	return dataset.Work(20_000 + len(m.all.rows)*(20+r.width()*(4+r.tested.width()+r.width()/40)))
}

// Residuals returns the statistics of the generalised covariance measure (Shah and Peters 2020), from the rows that have
// all the variables. It regresses the features of x and y on curves and products of the conditions, and tests that the
// products of their residuals have a mean of 0. The variance is the sandwich estimate, so it allows for unequal
// spreads, heavy tails, weights and units. The conditions are in increasing order, and x is less than y.
func (m *Moments) Residuals(x, y pag.Node, given []pag.Node) Statistics {
	r := m.regression(x, y, given)
	rows := m.all.having(slices.Concat(r.conditions.bases, r.tested.bases))
	s := Statistics{Spare: rows.effectiveRows(m.frame) - float64(r.regressors()) - 1}
	if s.Spare <= 0 || m.Features(x) == 0 || m.Features(y) == 0 {
		return s
	}
	means, covariance, _ := rows.covariance(context.Background(), 1, r.width(), r.fill)
	for i := range covariance.Size {
		covariance.Row(i)[i] += linear.Singular
	}
	factor, regressors := covariance.Factorise(), r.regressors()
	// A residual is a sum of the features less a constant. One that is next to nothing stays 0.
	weights, constants := make([][]float64, r.tested.width()), make([]float64, r.tested.width())
	for i := range weights {
		row := factor.Row(regressors + i)
		weights[i] = slices.Clone(row[:regressors])
		factor.SolveTransposed(weights[i])
		weights[i] = append(weights[i], make([]float64, len(weights))...)
		weights[i][regressors+i] = -1
		if variance := linear.Dot(row[regressors:regressors+i+1], row[regressors:]); variance > 100*linear.Singular {
			linear.Scale(weights[i], 1/math.Sqrt(variance))
		} else {
			clear(weights[i])
		}
		constants[i] = linear.Dot(weights[i], means)
	}
	ofX, ofY := r.tested.of(0), r.tested.of(1)
	pairs, modified := len(ofX)*len(ofY), len(r.modifiers)
	features, residuals := make(block, r.width()*chunk), make(block, len(weights)*chunk)
	mean, variance, _ := rows.sandwich(m.frame, pairs+modified, func(worker int, rows []int32, b block) {
		r.fill(worker, rows, features)
		for i, weights := range weights {
			residual := residuals.column(i)[:len(rows)]
			for row := range residual {
				residual[row] = -constants[i]
			}
			for j, weight := range weights {
				if weight != 0 {
					linear.AddScaled(residual, weight, features.column(j))
				}
			}
		}
		for k := range pairs {
			multiply(b.column(k)[:len(rows)], residuals.column(ofX[k/len(ofY)]), residuals.column(ofY[k%len(ofY)]))
		}
		for k, modifier := range r.modifiers {
			multiply(b.column(pairs + k)[:len(rows)], b.column(0), features.column(modifier))
		}
	})
	// Cholesky's method turns the means into uncorrelated scores. The residuals have lost some of their variance to the fit.
	var sum ChiSquared
	linear.Scale(mean, math.Sqrt(m.Rows))
	linear.Scale(variance.Cells, m.Rows*(1+float64(regressors+1)/s.Spare))
	for i := range variance.Size {
		row := variance.Row(i)
		variance.Solve(row[:i])
		if left := row[i] - linear.Dot(row[:i], row); left > 1000*linear.Singular {
			row[i] = math.Sqrt(left)
			mean[i] = (mean[i] - linear.Dot(mean[:i], row)) / row[i]
			sum = ChiSquared{sum.Value + float64(mean[i]*mean[i]), sum.DF + 1}
		} else {
			row[i], mean[i] = math.Inf(1), 0
		}
		if i == 0 {
			s.Linear = sum
		}
		if i < pairs {
			s.Curved = sum
		}
	}
	s.Interaction = sum
	return s
}

// having returns the rows that miss none of some variables.
func (s sample) having(bases []basis) sample {
	if bases = slices.DeleteFunc(bases, func(b basis) bool { return !b.gaps }); len(bases) == 0 {
		return s
	}
	var kept sample
	for i, row := range s.rows {
		complete := true
		for j := range bases {
			complete = complete && !bases[j].missing(row)
		}
		if complete {
			if kept.rows = append(kept.rows, row); s.mass != nil {
				kept.mass = append(kept.mass, s.mass[i])
			}
		}
	}
	return kept
}
