package latent

import (
	"slices"

	"github.com/dopag/dopag/internal/linear"
	"github.com/dopag/dopag/pag"
)

// regression explains some responses by the features of parents, and by other variables.
type regression struct {
	*window
	extras     []variable
	among      linear.Matrix // their covariance
	regressors int           // how many of the extras explain; the rest are responses
	responses  []int         // and so are these features
	columns    []int         // of the last factor. An extra has the number of features plus its position.
}

func (w *window) regression(extras []variable, regressors int, responses []int) regression {
	r := regression{w, extras, w.matrix(len(extras)), regressors, responses, nil}
	for i, x := range extras {
		for j, y := range extras[:i+1] {
			r.among.Row(i)[j] = x.covariance(y)
		}
	}
	return r
}

func (r *regression) size() int { return len(r.extras) - r.regressors + len(r.responses) }

// factor returns the Cholesky factor of the covariance of the parents' features, the extras and the responses, until the next call.
func (r *regression) factor(parents []pag.Node) linear.Matrix {
	width := r.covariance.Size
	r.columns = r.indexSpace[:0]
	for _, u := range parents {
		r.columns = append(r.columns, r.features[u]...)
	}
	for i := range r.extras {
		r.columns = append(r.columns, width+i)
	}
	r.columns = append(r.columns, r.responses...)
	f := linear.In(r.factorSpace, len(r.columns))
	r.indexSpace, r.factorSpace = r.columns, f.Cells
	for i, a := range r.columns {
		r.gather(f.Row(i)[:i+1], a)
	}
	r.work += f.Size * f.Size * (4 + f.Size/6)
	return f.Factorise()
}

// gather sets a row to the covariances of one column with the first few of the last factor.
func (r *regression) gather(row []float64, a int) {
	width := r.covariance.Size
	if a >= width {
		for j, b := range r.columns[:len(row)] {
			if b < width {
				row[j] = r.extras[a-width].covariances()[b]
			} else {
				row[j] = r.among.At(a-width, b-width)
			}
		}
		return
	}
	covariances := r.covariance.Row(a)
	for j, b := range r.columns[:len(row)] {
		if b < width {
			row[j] = covariances[b]
		} else {
			row[j] = r.extras[b-width].covariances()[a]
		}
	}
}

// coefficients returns those of a response on the regressors, from their factor.
func (r *regression) coefficients(f linear.Matrix, response int) []float64 {
	coefficients := r.floats(f.Size - r.size())
	copy(coefficients, f.Row(len(coefficients)+response))
	f.SolveTransposed(coefficients)
	return coefficients
}

// choice is how a regression's parents are chosen.
type choice struct {
	candidates []pag.Node
	// gain turns the information that a parent has on the responses into nats. The factor is of the parents so far.
	gain    func(information float64, f linear.Matrix) float64
	penalty func(u pag.Node) float64
	may     func(u pag.Node, add bool) bool
}

// stepwise removes and adds single parents for as long as that lowers the score. Removals come first.
func (r *regression) stepwise(parents []pag.Node, c choice) []pag.Node {
	for range 2 * len(r.nodes) { // near-singular covariances could make it go round
		f, best, most := r.factor(parents), pag.Node(-1), 1e-3
		at := 0
		for _, u := range parents {
			size := len(r.features[u])
			if gain := c.gain(-r.loss(f, at, size), f) + c.penalty(u); gain > most && c.may(u, false) {
				best, most = u, gain
			}
			at += size
		}
		if best >= 0 {
			parents = without(parents, best)
			continue
		}
		for _, u := range c.candidates {
			if slices.Contains(parents, u) {
				continue
			}
			if gain := c.gain(r.information(f, r.features[u]), f) - c.penalty(u); gain > most && c.may(u, true) {
				best, most = u, gain
			}
		}
		if best < 0 {
			break
		}
		parents = with(parents, best)
	}
	return parents
}

// information returns that between the responses and some features, given the regressors of a factor.
func (r *regression) information(f linear.Matrix, features []int) float64 {
	return r.logRatio(f, len(features), func(i int, row []float64) {
		r.gather(row, features[i])
	}, func(i, j int) float64 { return r.covariance.At(features[i], features[j]) }, -1)
}

// loss returns the information between the responses and some of a factor's regressors, given the others.
// It is the ratio of their precisions with and without the responses.
func (r *regression) loss(f linear.Matrix, from, size int) float64 {
	return -r.logRatio(f, size, func(i int, row []float64) {
		clear(row)
		row[from+i] = 1
	}, func(_, _ int) float64 { return 0 }, +1)
}

// logRatio solves the factor for some vectors, and adds their products with a sign to a matrix, first up to the responses
// and then through them. It returns half the logarithm of the ratio of the two determinants.
func (r *regression) logRatio(f linear.Matrix, size int, vector func(i int, row []float64), start func(i, j int) float64, sign float64) float64 {
	regressors := f.Size - r.size()
	r.rowSpace = slices.Grow(r.rowSpace[:0], size*(f.Size+2*size))[:size*(f.Size+2*size)]
	row := func(i int) []float64 { return r.rowSpace[2*size*size+i*f.Size:][:f.Size] }
	before, after := linear.In(r.rowSpace, size), linear.In(r.rowSpace[size*size:], size)
	for i := range size {
		vector(i, row(i))
		f.Solve(row(i))
		for j := range i + 1 {
			before.Row(i)[j] = start(i, j) + float64(sign*linear.Dot(row(i)[:regressors], row(j)))
			after.Row(i)[j] = before.At(i, j) + float64(sign*linear.Dot(row(i)[regressors:], row(j)[regressors:]))
		}
	}
	r.work += 60 + size*f.Size*f.Size
	return linear.LogRatio(before, after)
}
