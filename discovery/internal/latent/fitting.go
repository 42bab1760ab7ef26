package latent

import (
	"math"
	"slices"

	"github.com/dopag/dopag/internal/linear"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// standIns returns the regression of a node on the means of some hidden nodes given all other equations, and their covariance.
func (m model) standIns(v pag.Node, hidden []int) (r regression, spread linear.Matrix) {
	means, spread := make([]variable, len(hidden)), m.matrix(len(hidden))
	if len(hidden) > 0 {
		p := m.posterior(m.families[v])
		for i, h := range hidden {
			covariances := p.covariances(h)
			means[i] = p.pull(covariances)
			for j, g := range hidden {
				spread.Row(i)[j] = covariances[g]
			}
		}
	}
	return m.regression(means, len(means), m.features[v]), spread
}

// mostShare is the most of a node's noise that hidden causes account for. All of it would leave the likelihood no maximum.
const mostShare = 0.95

// refit gives a node the best equation with some hidden causes, given all other equations. This is a step of iterative
// conditional fitting (Drton, Eichler and Richardson 2009). With candidates, it also chooses the parents.
func (m model) refit(v pag.Node, parents []pag.Node, hidden []int, candidates []pag.Node) {
	r, spread := m.standIns(v, hidden)
	if candidates != nil {
		parents = r.stepwise(parents, choice{
			candidates: candidates,
			gain:       func(information float64, _ linear.Matrix) float64 { return float64(m.rows * information) },
			penalty:    func(u pag.Node) float64 { return m.edge(u, v) },
			may:        func(u pag.Node, add bool) bool { return add && m.mayCause(u, v) || !add && !m.declared(u, v) },
		})
	}
	f, size := r.factor(parents), r.size()
	loadings, left := m.vectors(len(hidden), size), m.trailing(f, size)
	for i := 0; i < size && len(hidden) > 0; i++ {
		for h, loading := range r.coefficients(f, i)[f.Size-size-len(hidden):] {
			loadings[h][i] = loading
		}
	}
	share, relative := 0.0, m.floats(size)
	for h := range hidden {
		copy(relative, loadings[h])
		left.Divide(relative)
		for g := range hidden {
			share += float64(spread.At(h, g) * linear.Dot(relative, loadings[g]))
		}
	}
	for h := 0; h < len(hidden) && share > mostShare; h++ {
		linear.Scale(loadings[h], math.Sqrt(mostShare/share))
	}
	m.families[v] = m.equation(v, parents, hidden, &r, f, spread, loadings)
}

// trailing returns the last rows and columns of a Cholesky factor.
func (w *window) trailing(f linear.Matrix, size int) linear.Matrix {
	t := w.matrix(size)
	for i := range size {
		copy(t.Row(i), f.Row(f.Size - size + i)[f.Size-size:][:i+1])
	}
	return t
}

// equation returns a node's best one with given loadings, from the factor of its regression on [model.standIns].
func (m model) equation(v pag.Node, parents []pag.Node, hidden []int, r *regression, f, spread linear.Matrix, loadings [][]float64) *family {
	size := r.size()
	regressors := f.Size - size - len(hidden)
	// A row of the factor is a variable in uncorrelated parts, of which the parents explain the first.
	parts, direct, noise := m.vectors(size, f.Size), make([]variable, size), m.matrix(size)
	for i, feature := range m.features[v] {
		copy(parts[i], f.Row(f.Size - size + i)[:f.Size-size+i+1])
		for h := range hidden {
			linear.AddScaled(parts[i][:regressors+h+1], -loadings[h][i], f.Row(regressors+h))
		}
		for j := range i + 1 {
			noise.Row(i)[j] = linear.Dot(parts[i][regressors:], parts[j][regressors:])
			for h := range hidden {
				for g := range hidden {
					noise.Row(i)[j] -= float64(loadings[h][i] * spread.At(h, g) * loadings[g][j])
				}
			}
		}
		if len(hidden) > 0 {
			f.SolveTransposed(parts[i][:regressors])
			direct[i] = m.zero()
			m.add(direct[i], 1, feature)
			for j, coefficient := range parts[i][:regressors] {
				m.add(direct[i], -coefficient, r.columns[j])
			}
		}
	}
	fitted, misfit := &family{parents: parents, hidden: hidden, precision: m.matrix(len(hidden))}, noise.Factorise().LogDiagonal(0)
	for i := 0; i < size && len(hidden) > 0; i++ {
		covariances := m.floats(size)
		for j := range size {
			covariances[j] = direct[i].covariance(direct[j])
		}
		noise.Divide(covariances)
		misfit += float64((covariances[i] - 1) / 2)
	}
	for h := range hidden {
		weights, pull := m.floats(size), m.zero()
		copy(weights, loadings[h])
		noise.Divide(weights)
		for i, weight := range weights {
			linear.AddScaled(pull, weight, direct[i])
		}
		for g := range hidden {
			fitted.precision.Row(h)[g] = linear.Dot(weights, loadings[g])
		}
		fitted.pulls, fitted.cost = append(fitted.pulls, pull), fitted.cost+m.link(v)
	}
	for _, u := range parents {
		fitted.cost += m.edge(u, v)
	}
	fitted.cost += float64(m.rows * misfit)
	m.work += 600
	return fitted
}

// refitCause gives a hidden node the best equation, given all others. With candidates, it also chooses the parents.
func (m model) refitCause(h int, parents, candidates []pag.Node) {
	if m.causes[h] = (&cause{cost: hiddenPenalty}); parents == nil && candidates == nil {
		return
	}
	// The likelihood is that of a regression of what the children say of the node, with a known variance.
	p := m.posterior(nil)
	covariances := p.covariances(h)
	weight := max(1-covariances[h], 1e-3)
	linear.Scale(covariances, 1/weight)
	r := m.regression([]variable{p.pull(covariances)}, 0, nil)
	if candidates != nil {
		children := m.children(h)
		parents = r.stepwise(parents, choice{
			candidates: without(candidates, children...),
			gain: func(information float64, f linear.Matrix) float64 {
				left := f.At(f.Size-1, f.Size-1)
				return float64(m.rows * weight * left * left * (1 - portable.Exp(-2*information)) / 2)
			},
			penalty: m.link,
			may: func(u pag.Node, add bool) bool {
				return !add || !m.reachesOut(h) && !slices.ContainsFunc(children, func(v pag.Node) bool { return !m.mayCause(u, v) })
			},
		})
	}
	fitted := &cause{parents, m.zero(), hiddenPenalty}
	for j, coefficient := range r.coefficients(r.factor(parents), 0) {
		m.add(fitted.mean, coefficient, r.columns[j])
	}
	for _, u := range parents {
		fitted.cost += m.link(u)
	}
	fitted.cost += float64(m.rows * fitted.mean.covariance(fitted.mean) / 2)
	m.causes[h] = fitted
}

// sow adds a hidden node that has two children, in place of their edge.
func (m *model) sow(a, b pag.Node) (h int) {
	h, m.causes = len(m.causes), append(m.causes, &cause{cost: hiddenPenalty})
	// One loading is a guess, and the other then fits.
	parents, others := without(m.families[a].parents, b), m.families[a].hidden
	r, spread := m.standIns(a, []int{h})
	f := r.factor(parents)
	loadings, left := m.vectors(1, r.size()), m.trailing(f, r.size())
	for i := range loadings[0] {
		loadings[0][i] = float64(left.At(i, 0) / 2)
	}
	m.families[a] = m.equation(a, parents, []int{h}, &r, f, spread, loadings)
	m.refit(b, without(m.families[b].parents, a), with(m.families[b].hidden, h), nil)
	m.refit(a, parents, with(others, h), nil)
	return h
}
