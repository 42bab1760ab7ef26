package latent

import (
	"slices"

	"github.com/dopag/dopag/internal/linear"
	"github.com/dopag/dopag/pag"
)

// variable is a weighted sum of the features. It holds the weights, and then its covariance with each feature.
type variable []float64

func (x variable) weights() []float64            { return x[:len(x)/2] }
func (x variable) covariances() []float64        { return x[len(x)/2:] }
func (x variable) covariance(y variable) float64 { return linear.Dot(x.weights(), y.covariances()) }

// family is the fitted equation of an observed node: its features are B parents + Λ hidden + noise of covariance Ψ.
// With d for the features less B parents, it keeps only what the likelihood needs. It is immutable.
type family struct {
	parents []pag.Node
	hidden  []int
	// pulls is Λ'Ψ⁻¹d, and precision is Λ'Ψ⁻¹Λ: what the node says of its hidden causes.
	pulls     []variable
	precision linear.Matrix
	cost      float64 // its share of the score, if they were all 0
}

// cause is the fitted equation of a hidden node: a weighted sum of its parents, plus noise of variance 1. It is immutable.
type cause struct {
	parents []pag.Node
	mean    variable
	cost    float64
}

// model is a linear structural equation model with hidden nodes, or a part of one.
type model struct {
	*window
	// families has one for each of the window's open nodes, and then one that stands for all other equations.
	families []*family
	causes   []*cause // nil where one has gone
}

func (m model) clone() model {
	return model{m.window, slices.Clone(m.families), slices.Clone(m.causes)}
}

// children returns those of a hidden node among the open ones.
func (m model) children(h int) (children []pag.Node) {
	for v, f := range m.families[:m.open] {
		if slices.Contains(f.hidden, h) {
			children = append(children, pag.Node(v))
		}
	}
	return children
}

// posterior is the normal distribution of the hidden nodes given a row, by some of the equations.
type posterior struct {
	model
	without *family
	factor  linear.Matrix // of the precision
}

func (m model) posterior(without *family) posterior {
	p := posterior{m, without, m.matrix(len(m.causes))}
	for h := range m.causes {
		p.factor.Row(h)[h] = 1
	}
	for _, f := range m.families {
		for i := 0; i < len(f.hidden) && f != without; i++ {
			for j, g := range f.hidden {
				p.factor.Row(f.hidden[i])[g] += f.precision.At(i, j)
			}
		}
	}
	p.factor.Factorise()
	return p
}

// covariances returns those of a hidden node with each.
func (p posterior) covariances(h int) []float64 {
	row := p.floats(len(p.causes))
	row[h] = 1
	p.factor.Divide(row)
	return row
}

// pull returns a weighted sum of all that pulls at the hidden nodes. With a node's covariances for weights, that is its mean.
func (p posterior) pull(weights []float64) variable {
	sum := p.zero()
	add := func(h int, x variable) {
		if weights[h] != 0 {
			linear.AddScaled(sum, weights[h], x)
			p.work += len(sum)
		}
	}
	for h, c := range p.causes {
		if c != nil && c.parents != nil {
			add(h, c.mean)
		}
	}
	for _, f := range p.families {
		for i := 0; i < len(f.hidden) && f != p.without; i++ {
			add(f.hidden[i], f.pulls[i])
		}
	}
	return sum
}

// cost returns the model's score: the negative log-likelihood with the hidden nodes integrated out, and the penalties.
func (m model) cost() float64 {
	p := m.posterior(nil)
	total := float64(m.rows * p.factor.LogDiagonal(0))
	for _, f := range m.families {
		total += f.cost
	}
	for h, c := range m.causes {
		if c == nil {
			continue
		}
		// With the precision LL', the pulls t gain half of |L⁻¹t|².
		weights := m.floats(len(m.causes))
		weights[h] = 1
		p.factor.SolveTransposed(weights)
		pull := p.pull(weights)
		total += c.cost - float64(m.rows*pull.covariance(pull)/2)
		if children := m.children(h); len(children) == 2 && c.parents == nil && !m.reachesOut(h) {
			// Only the product of the two loadings shows, which is one parameter.
			total += m.edge(children[0], children[1]) - m.link(children[0]) - m.link(children[1])
		}
	}
	return total
}

// leadsTo reports whether a directed path leads from a to b.
func (m model) leadsTo(a, b pag.Node) bool {
	seen := make([]bool, len(m.nodes))
	var climb func(v pag.Node) bool
	climb = func(v pag.Node) bool {
		if v == a || seen[v] {
			return v == a
		}
		if seen[v] = true; int(v) >= m.open {
			return slices.ContainsFunc(m.above[v], climb) || slices.ContainsFunc(m.hiddenAbove[v], func(h int) bool { return m.causes[h] != nil && slices.ContainsFunc(m.causes[h].parents, climb) })
		}
		return slices.ContainsFunc(m.families[v].parents, climb) ||
			slices.ContainsFunc(m.families[v].hidden, func(h int) bool { return slices.ContainsFunc(m.causes[h].parents, climb) })
	}
	return climb(b)
}

// mayCause reports whether an edge from u to v would make no cycle, and be allowed by the knowledge.
func (m model) mayCause(u, v pag.Node) bool {
	return !m.knowledge.NotDirectCause(m.nodes[u], m.nodes[v]) && !m.leadsTo(v, u)
}

// mayJoin reports whether v could become a child of a hidden node.
func (m model) mayJoin(h int, v pag.Node) bool {
	return !slices.ContainsFunc(m.causes[h].parents, func(u pag.Node) bool { return !m.mayCause(u, v) }) &&
		!slices.ContainsFunc(m.children(h), func(u pag.Node) bool { return m.knowledge.Unconfounded(m.nodes[u], m.nodes[v]) })
}

func (m model) declared(u, v pag.Node) bool { return m.knowledge.DirectCause(m.nodes[u], m.nodes[v]) }

// diagram returns the latent projection of a whole model.
func (m model) diagram() pag.Diagram {
	d := pag.NewDiagram(m.open)
	for v, f := range m.families[:m.open] {
		d.Parents[v] = pag.SetOf(f.parents...)
		for _, h := range f.hidden {
			d.Parents[v] = d.Parents[v].With(m.causes[h].parents...)
			d.Siblings[v] = d.Siblings[v].With(m.children(h)...).Without(pag.Node(v))
		}
	}
	return d
}

// without returns a list less some items, or nil if none is left.
func without[T comparable](list []T, items ...T) (left []T) {
	for _, x := range list {
		if !slices.Contains(items, x) {
			left = append(left, x)
		}
	}
	return left
}

// with returns a list and those of some items that it lacks.
func with[T comparable](list []T, items ...T) []T {
	list = slices.Clip(list)
	for _, x := range items {
		if !slices.Contains(list, x) {
			list = append(list, x)
		}
	}
	return list
}
