package synth

import (
	"slices"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// Effect is the exact P(outcome | do, given) at every level.
type Effect struct {
	do, given        pag.Set
	joint, condition bayesnet.Distribution
}

// Effect computes P(outcome | do(do), given) for three disjoint sets.
func (m Model) Effect(do, outcome, given pag.Set) Effect {
	// In a trial that assigns do at random, conditioning on it is intervening.
	variables := m.Net.Variables()
	for n := range do.All() {
		v := &variables[n]
		v.Parents, v.Table = nil, slices.Repeat([]float64{1 / float64(len(v.Labels))}, len(v.Labels))
	}
	trial := Model{Net: must(bayesnet.New(variables))}
	e := Effect{do, given, trial.Joint(do.Union(given).Union(outcome)), bayesnet.Distribution{P: []float64{1}}}
	if condition := do.Union(given); !condition.Empty() {
		e.condition = trial.Joint(condition)
	}
	return e
}

// At returns the probability at the given levels, each list in node order.
// It is NaN where the condition cannot occur.
func (e Effect) At(do, given, outcome []dataset.Level) float64 {
	at := func(d bayesnet.Distribution) float64 {
		levels := make([]dataset.Level, 0, len(d.Nodes))
		do, given, outcome := do, given, outcome
		for _, n := range d.Nodes {
			switch {
			case e.do.Has(n):
				levels, do = append(levels, do[0]), do[1:]
			case e.given.Has(n):
				levels, given = append(levels, given[0]), given[1:]
			default:
				levels, outcome = append(levels, outcome[0]), outcome[1:]
			}
		}
		return d.At(levels...)
	}
	return at(e.joint) / at(e.condition)
}
