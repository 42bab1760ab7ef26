package terminal

import (
	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// adjustment prints the weights, and each covariate's balance and strength.
func (p *page) adjustment(a *result.Adjustment) {
	var weights, covariates [][]string
	for _, w := range a.Weights {
		t := words.WeightsOf(w)
		weights = append(weights, []string{t.Action, t.Rows, t.EffectiveRows, t.Largest})
	}
	odds := map[string]string{}
	for _, b := range a.Benchmarks {
		odds[b.Covariate] = words.Factor(b.Odds)
	}
	for _, b := range a.Balance {
		covariates = append(covariates, []string{b.Covariate, words.Imbalance(b.Before), words.Imbalance(b.After), odds[b.Covariate]})
	}
	if len(weights) > 0 {
		p.gap()
		p.table([]column{{"Weights for", false}, {"Rows", true}, {"Effective rows", true}, {"Largest weight", true}}, weights)
	}
	if len(covariates) > 0 {
		p.gap()
		p.table([]column{{"Covariate", false}, {"Standardised difference", true}, {"After weighting", true}, {"Moves the odds by", true}}, covariates)
	}
}
