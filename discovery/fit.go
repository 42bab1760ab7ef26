package discovery

import (
	"cmp"
	"context"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pag"
)

// Fit is the outcome of testing the independencies that a graph implies.
type Fit struct {
	// Tests is the number of independencies that could be tested.
	Tests int
	// Threshold is the level divided by Tests (Bonferroni's correction).
	Threshold float64
	// Violations has the worst test of each pair that falls below Threshold, worst first.
	Violations []Separation
	// Untested has the pairs for which no implied independence could be tested.
	Untested []Separation
}

// CheckFit tests whether a DAG or MAG is an I-map of the data; for a PAG, pass
// its [pag.Member]. Each pair without an edge is tested given the minimal
// separating set nearest to either end. Pairs with a common neighbour, whose
// sets decide the graph's marks, are also tested with each further neighbour
// that keeps them separated. A true graph has a violation with probability at most level.
func CheckFit(ctx context.Context, mag *pag.Graph, test citest.Test, level float64, workers int) (*Fit, error) {
	type row struct {
		tests           int
		worst, untested []Separation
	}
	rows := make([]row, mag.Len())
	err := parallel.For(ctx, workers, len(rows), func(_, i int) error {
		b := pag.Node(len(rows) - 1 - i)
		connected := mag.Connected(pag.SetOf(b), pag.Set{})
		for a := range b {
			if mag.Adjacent(a, b) || ctx.Err() != nil {
				continue
			}
			var worst Separation
			for j, given := range implied(mag, a, b, connected.Has(a)) {
				r := test.Test(a, b, given.Nodes())
				if r.Verdict != citest.Untestable {
					rows[b].tests++
				}
				if j == 0 || r.Verdict != citest.Untestable && (worst.Verdict == citest.Untestable || r.P < worst.P) {
					worst = Separation{pag.Pair{A: a, B: b}, given, r}
				}
			}
			if worst.Verdict == citest.Untestable {
				rows[b].untested = append(rows[b].untested, worst)
			} else if worst.P < level {
				rows[b].worst = append(rows[b].worst, worst)
			}
		}
		return nil
	})
	fit := &Fit{}
	for _, r := range rows {
		fit.Tests += r.tests
		fit.Violations, fit.Untested = append(fit.Violations, r.worst...), append(fit.Untested, r.untested...)
	}
	fit.Threshold = level / float64(max(fit.Tests, 1))
	fit.Violations = slices.DeleteFunc(fit.Violations, func(s Separation) bool { return s.P >= fit.Threshold })
	slices.SortStableFunc(fit.Violations, func(s, t Separation) int {
		return cmp.Or(cmp.Compare(s.P, t.P), cmp.Compare(t.Statistic, s.Statistic))
	})
	return fit, err
}

// implied lists the sets given which a and b are to be tested.
func implied(mag *pag.Graph, a, b pag.Node, connected bool) []pag.Set {
	sets := []pag.Set{{}}
	if connected {
		sets = slices.Compact([]pag.Set{mag.Separator(a, b), mag.Separator(b, a)})
	}
	ofA, ofB := pag.SetOf(mag.Neighbours(a)...), pag.SetOf(mag.Neighbours(b)...)
	if !ofA.Meets(ofB) {
		return sets
	}
	for _, minimal := range slices.Clone(sets) {
		for w := range ofA.Union(ofB).Minus(minimal).All() {
			if more := minimal.With(w); !slices.Contains(sets, more) && mag.Separated(pag.SetOf(a), pag.SetOf(b), more) {
				sets = append(sets, more)
			}
		}
	}
	return sets
}
