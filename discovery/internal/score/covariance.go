package score

import (
	"math"

	"github.com/dopag/dopag/citest/moments"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// Covariance scores a set as if its features were normal. An edge then has one parameter
// for each two features of its ends, however many other causes there are.
type Covariance struct {
	moments *moments.Moments
	overfit []float64 // by the number of features: what their likelihood gains on average by chance
	clear   float64   // the z-value at which an edge of one parameter pays for itself
}

// NewCovariance returns the score of some moments.
func NewCovariance(m *moments.Moments) *Covariance {
	s := &Covariance{moments: m, overfit: []float64{0}}
	for v := range pag.Node(m.Len()) {
		for range m.Features(v) {
			// By Bartlett's decomposition, feature i keeps a share of 1 - i/n of its variance given i others.
			// Sets of more features than half of the rows are priced out.
			i := float64(len(s.overfit) - 1)
			gain := float64(m.Rows * i)
			if 2*i < m.Rows {
				gain = float64(-m.Rows / 2 * portable.Log1p(-i/m.Rows))
			}
			s.overfit = append(s.overfit, s.overfit[len(s.overfit)-1]+gain)
		}
	}
	s.clear = math.Sqrt(2 * (portable.Log(float64(max(m.Len(), 10))) + float64(portable.Log(min(max(m.Rows, 200), 1e6))/4)))
	return s
}

// Len implements [Score].
func (s *Covariance) Len() int { return s.moments.Len() }

// Rows implements [Score].
func (s *Covariance) Rows() float64 { return s.moments.Rows }

func (s *Covariance) features(nodes []pag.Node) (n int) {
	for _, v := range nodes {
		n += s.moments.Features(v)
	}
	return n
}

// Misfit implements [Score].
func (s *Covariance) Misfit(nodes []pag.Node) float64 {
	return float64(s.moments.Rows * s.moments.Entropy(nodes))
}

// Work implements [Score].
func (s *Covariance) Work(nodes []pag.Node) dataset.Work {
	n := s.features(nodes)
	return dataset.Work(100 + 4*n*n + n*n*n/6)
}

// Size implements [Score].
func (s *Covariance) Size(nodes []pag.Node) float64 { return s.overfit[s.features(nodes)] }

// Edge implements [Score]. The root of a χ² variable is about as far above the root of its mean whatever
// the degrees of freedom (Fisher 1922), so every edge is kept at about the same p-value.
func (s *Covariance) Edge(a, b pag.Node) float64 {
	df := float64(s.moments.Features(a) * s.moments.Features(b))
	root := math.Sqrt(max(df, 1)) - 1 + s.clear
	return (float64(s.moments.DesignEffect(a, b)*root*root) - df) / 2
}

// Level implements [Score].
func (s *Covariance) Level() float64 { return portable.ChiSquaredSurvival(s.clear*s.clear, 1) }

// Gains sets gains[u] to how much the score falls if u joins the parents of v, for every other u. It returns its work.
func (s *Covariance) Gains(v pag.Node, parents []pag.Node, gains []float64) dataset.Work {
	s.moments.Information(v, parents, gains)
	tail := s.features(parents)
	family, all := tail+s.moments.Features(v), len(s.overfit)-1
	for u := range pag.Node(len(gains)) {
		k := s.moments.Features(u)
		overfit := s.overfit[min(family+k, all)] - s.overfit[min(tail+k, all)] - s.overfit[family] + s.overfit[tail]
		gains[u] = float64(s.moments.Rows*gains[u]) - overfit - s.Edge(u, v)
	}
	return dataset.Work(all * (40 + family*(family+8)/2))
}
