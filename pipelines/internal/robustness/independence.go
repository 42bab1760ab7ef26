package robustness

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// rejected returns the tests of claims that fail at a level after Bonferroni's correction, worst first.
func rejected(test citest.Test, claims []identify.Independence, level float64) (failed []discovery.Separation) {
	for _, c := range claims {
		if r := test.Test(c.A, c.B, c.Given.Nodes()); r.DF > 0 && r.P < level/float64(len(claims)) {
			failed = append(failed, discovery.Separation{Pair: pag.Pair{A: c.A, B: c.B}, Given: c.Given, Result: r})
		}
	}
	slices.SortStableFunc(failed, func(s, t discovery.Separation) int {
		return cmp.Or(cmp.Compare(s.P, t.P), cmp.Compare(t.Statistic, s.Statistic))
	})
	return failed
}

func claimOf(t discovery.Separation) identify.Independence {
	return identify.Independence{A: t.A, B: t.B, Given: t.Given}
}
