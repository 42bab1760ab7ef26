package learner

import (
	"math"

	"github.com/dopag/dopag/internal/portable"
)

// scales is the number of variances that a prior mixes. The first is zero.
const scales = 10

// undersmoothing widens the priors beyond what predicts best. In a doubly robust estimate the errors of
// two models multiply: their noise averages out, and their shrinkage does not.
const undersmoothing = 3

// prior is the distribution of the coefficients of like terms: a mixture of normals whose shares are
// estimated from all those terms, as in adaptive shrinkage (Kim, Wang, Carbonetto and Stephens 2024).
// It acts as a ridge where many covariates matter a little, and selects where a few matter much.
type prior struct {
	variances, shares [scales]float64
	widening          float64
	likelihoods       []*[scales]float64 // of each term, up to a factor
}

// newPrior spans the variances from what the information can just detect to more than any covariate explains.
func newPrior(information, widening float64) *prior {
	const greatest = 8
	p := &prior{widening: widening}
	least := min(0.5/information, 0.1)
	for s := 1; s < scales; s++ {
		p.variances[s] = least * portable.Pow(greatest/least, float64(s-1)/(scales-2))
	}
	for s := range p.shares {
		p.shares[s] = 1.0 / scales
	}
	return p
}

// shrinkage takes a term's scores and their information, and keeps its marginal likelihoods.
// It sets factors so that the estimate of each coefficient is factor × score.
func (p *prior) shrinkage(scores []moments, likelihoods *[scales]float64, factors []float64) {
	best := math.Inf(-1)
	for s, v := range p.variances {
		fit, determinant := 0.0, 1.0
		for _, m := range scores {
			spread := 1 + float64(m.h*v)
			fit += m.g * m.g * v / spread
			if determinant *= spread; determinant > 1e200 {
				fit, determinant = fit-portable.Log(determinant), 1
			}
		}
		likelihoods[s] = float64((fit - portable.Log(determinant)) / 2)
		best = max(best, likelihoods[s])
	}
	for s, l := range likelihoods {
		likelihoods[s] = portable.Exp(l - best)
	}
	clear(factors)
	for s, chance := range p.posterior(likelihoods) {
		if v := p.widening * p.variances[s]; chance > 1e-6 {
			for k, m := range scores {
				factors[k] += chance * v / (1 + float64(m.h*v))
			}
		}
	}
}

func (p *prior) posterior(likelihoods *[scales]float64) (chances [scales]float64) {
	for s, l := range likelihoods {
		chances[s] = float64(p.shares[s] * l)
	}
	whole := portable.Sum(chances[:])
	for s := range chances {
		chances[s] /= whole
	}
	return chances
}

// learn moves the shares towards the most likely by EM. One imagined term keeps them all positive.
func (p *prior) learn() {
	for range 5 {
		var counts [scales]float64
		for _, likelihoods := range p.likelihoods {
			chances := p.posterior(likelihoods)
			addScaled(counts[:], 1, chances[:])
		}
		for s, count := range counts {
			p.shares[s] = (count + 1.0/scales) / float64(len(p.likelihoods)+1)
		}
	}
}
