package robustness

import (
	"context"
	"slices"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// checkNoEffect asks for positive evidence where the graph rules an effect out. Without an association,
// the intervals need only hold the plain conditional too. Otherwise the graph explains an association away, by arrowheads
// that rest on tests which merely failed to reject, and the answer must do without the weak ones.
func checkNoEffect(ctx context.Context, a *Case) ([]finding, error) {
	answer, err := a.Main.Model.Identify(a.Query)
	if err != nil || a.Do.SubsetOf(formula.Free(answer.Formula)) && a.Main.Model.Affected(a.Do).Meets(a.Outcome) {
		return nil, err
	}
	var findings []finding
	plain := identify.Answer{Formula: identify.AdjustmentFormula(a.Query, pag.Set{}), Adjustments: []pag.Set{{}}}
	agrees := a.EstimatorFor == nil || formula.Equal(plain.Formula, a.Answer.Formula)
	if !agrees {
		naive := a.EstimatorFor(a.Query, plain)
		if agrees, err = a.agrees(ctx, naive); err != nil && !isTooLarge(err) {
			return nil, err
		} else if agrees {
			findings = append(findings, alsoHold(naive))
		}
	}
	if agrees && !a.associated() {
		return findings, nil
	}
	weak, err := checkWeakMarks(ctx, a)
	return append(findings, weak...), err
}

// associated reports whether some treatment and outcome are adjacent, or dependent: alone, given the conditions, or given one of
// their common neighbours too. That neighbour may be a collider, or lie on a path that cancels a real effect.
func (a *Case) associated() bool {
	for x := range a.Do.All() {
		for y := range a.Outcome.All() {
			if a.PAG.Adjacent(x, y) {
				return true
			}
			sets := slices.Compact([]pag.Set{a.Given, {}})
			for n := range a.Around(pag.SetOf(x)).Intersect(a.Around(pag.SetOf(y))).Minus(a.Variables()).All() {
				sets = append(sets, a.Given.With(n))
			}
			for _, given := range sets {
				if t := a.Test.Test(x, y, given.Nodes()); t.DF > 0 && t.P < FitLevel/float64(len(sets)) {
					return true
				}
			}
		}
	}
	return false
}

// checkWeakMarks puts back, all at once, each missing edge near the question whose marks are not strongly backed.
// That opens further triples, which no test has oriented, so it goes on until all are strong.
func checkWeakMarks(_ context.Context, a *Case) ([]finding, error) {
	names := a.Names()
	about, x, y := a.Do.Union(a.Outcome), a.Do.InWords(names), a.Outcome.InWords(names)
	doubt := Doubt{
		names.Reason(UnprovenZero, about, "%s and %s are associated, alone or given another column. The graph puts that down to other causes, but only because some tests found no dependence, which weak links that nearly cancel would also explain.", x, y),
		names.Reason(UnprovenZero, about, "Declare which of %s and %s came first, or how %[1]s was assigned.", x, y),
	}
	var weak []discovery.Separation
	for skeleton, open := a.PAG.Skeleton(), a.open; ; open, _ = findOpenPairs(skeleton, a.Test.Order()) {
		before := len(weak)
		for _, p := range a.inScope(open) {
			if a.strength(p) >= strongMarks {
				continue
			}
			if weak = append(weak, a.separation(p.Pair)); len(weak) > mostMissingEdges {
				return certain(doubt), nil
			}
			skeleton.Add(p.A, "o-o", p.B)
		}
		switch len(weak) {
		case 0:
			return nil, nil
		case before:
			return []finding{rivalled(a.restore(weak), func(*Rival) Doubt { return doubt })}, nil
		}
	}
}
