package robustness

import (
	"cmp"
	"context"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// countsCanReject reports whether a test on counts keeps its level given some variables. It does not
// with weights or units, or given numbers, within whose bins a dependence remains.
func (e *Evidence) countsCanReject(given pag.Set) bool {
	return !e.Table.HasUnits() && !e.Table.HasWeights() && !slices.ContainsFunc(estimate.Columns(given), e.hasNumbers)
}

func (e *Evidence) hasNumbers(v dataset.Var) bool { return e.Table.Scale(v) != dataset.Nominal }

// testAll tests some claims on counts and, where those cannot reject or are too thin, on residuals.
func (e *Evidence) testAll(ctx context.Context, claims []identify.Independence) ([]discovery.Separation, error) {
	tests := make([]discovery.Separation, len(claims))
	// Claims about one variable given the same others share its learners.
	var groups []identify.Independence
	members := map[identify.Independence][]int{}
	for i, c := range claims {
		tests[i] = discovery.Separation{Pair: pag.Pair{A: c.A, B: c.B}, Given: c.Given, Result: e.Test.Test(c.A, c.B, c.Given.Nodes())}
		inOneBin := tests[i].DF == 0 && (e.hasNumbers(dataset.Var(c.A)) || e.hasNumbers(dataset.Var(c.B)))
		if c.B = c.A; !e.countsCanReject(c.Given) || tests[i].Thin && !c.Given.Empty() || inOneBin {
			if members[c] == nil {
				groups = append(groups, c)
			}
			members[c] = append(members[c], i)
		}
	}
	for _, g := range groups {
		var others pag.Set
		for _, i := range members[g] {
			others = others.With(claims[i].B)
		}
		residuals, err := estimate.NewResidualTest(ctx, estimate.Sample{Table: e.Table, Seed: e.Seed, Workers: e.Workers}, g.A, others, g.Given)
		if err != nil {
			return nil, err
		}
		for _, i := range members[g] {
			p, err := residuals.P(ctx, claims[i].B)
			if err != nil {
				return nil, err
			}
			if e.countsCanReject(g.Given) && tests[i].DF > 0 {
				p = min(1, 2*min(p, tests[i].P))
			}
			tests[i].P, tests[i].DF = p, max(tests[i].DF, 1)
		}
	}
	return tests, nil
}

// rejected returns the tests of claims that fail at a level, worst first.
func (e *Evidence) rejected(ctx context.Context, claims []identify.Independence, level float64) ([]discovery.Separation, error) {
	tests, err := e.testAll(ctx, claims)
	tests = slices.DeleteFunc(tests, func(t discovery.Separation) bool { return t.DF == 0 || t.P >= level })
	slices.SortStableFunc(tests, func(s, t discovery.Separation) int {
		return cmp.Or(cmp.Compare(s.P, t.P), cmp.Compare(t.Statistic, s.Statistic))
	})
	return tests, err
}

func claimOf(t discovery.Separation) identify.Independence {
	return identify.Independence{A: t.A, B: t.B, Given: t.Given}
}
