package pipelines

import (
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
)

// estimatorFor picks the way to compute an answer that has a formula.
func (a *analysis) estimatorFor(q identify.Query, answer identify.Answer) estimate.Estimator {
	return estimate.PlugIn(q, answer.Formula)
}

// naiveEstimator computes the plain conditional P(y | x, z).
func (a *analysis) naiveEstimator(q identify.Query) estimate.Estimator {
	return estimate.PlugIn(q, formula.Prob{Of: q.Outcome, Given: q.Do.Union(q.Given)})
}
