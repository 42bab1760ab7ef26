package citest

import (
	"context"
	"slices"
	"sync"

	"github.com/dopag/dopag/citest/moments"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// Sample tests independence in a table, whose column i is node i, using the rows that have the variables of each test.
// It tests labels by their counts, and numbers by their values. It allows for sampling weights and units.
type Sample struct {
	*discrete
	rows    *dataset.Table
	numbers pag.Set

	// doubt is the p-value of the likelihood ratio from which on a test with numbers reads the rows.
	doubt float64
	*measured
}

type measured struct {
	measuring sync.Mutex
	moments   *moments.Moments
}

// New returns a test that finds dependence when p ≤ alpha. The statistic is that for labels.
func New(t *dataset.Table, s Statistic, alpha float64) *Sample {
	return &Sample{discrete: newDiscrete(t, s, alpha), rows: t, numbers: moments.Numbers(t), doubt: alpha, measured: &measured{}}
}

// Below implements [Screened].
func (s *Sample) Below(level float64) Metered {
	strict := *s
	strict.doubt = min(level, s.doubt)
	return &strict
}

// Moments returns those of the table. The first call that succeeds computes them, on so many workers.
func (s *Sample) Moments(ctx context.Context, workers int) (m *moments.Moments, err error) {
	s.measuring.Lock()
	defer s.measuring.Unlock()
	if s.moments == nil {
		s.moments, err = moments.Of(ctx, s.rows, workers)
	}
	return s.moments, err
}

// Test implements [Test].
func (s *Sample) Test(x, y pag.Node, given []pag.Node) Result {
	if s.hasNumbers(x, y, given) {
		return s.byValues(s.question(x, y, given))
	}
	r := s.discrete.Test(x, y, given)
	if r.Verdict == Untestable && s.outnumber(given) {
		// A regression can still find a dependence, though not rule every kind out.
		if regressed := s.byValues(s.question(x, y, given)); regressed.Verdict == Dependent {
			regressed.Thin = true
			return regressed
		}
	}
	return r
}

// Work implements [Metered].
func (s *Sample) Work(x, y pag.Node, given []pag.Node) (work dataset.Work) {
	if !s.hasNumbers(x, y, given) {
		if work = s.discrete.Work(x, y, given); !s.outnumber(given) {
			return work
		}
	}
	q := s.question(x, y, given)
	if _, settled := s.screen(q); !settled {
		work += q.ResidualWork(q.x, q.y, q.given)
	}
	return work + dataset.WorkUnit*dataset.Work(2+len(given)*len(given)/16)
}

func (s *Sample) hasNumbers(x, y pag.Node, given []pag.Node) bool {
	return !s.numbers.Empty() && (s.numbers.Has(x) || s.numbers.Has(y) || slices.ContainsFunc(given, s.numbers.Has))
}

// outnumber reports whether the strata of some labels are more than the rows.
func (s *Sample) outnumber(given []pag.Node) bool {
	strata := 1.0
	for _, z := range given {
		strata *= float64(len(s.rows.Labels(dataset.Var(z))))
	}
	return strata > float64(s.rows.Total())
}

func (s *Sample) byValues(q question) Result {
	if r, settled := s.screen(q); settled {
		return r
	}
	return s.strongest(q.Residuals(q.x, q.y, q.given), 1)
}

// question is a test in the numbering and the order of the moments.
type question struct {
	*moments.Moments
	x, y  pag.Node
	given []pag.Node
}

func (s *Sample) question(x, y pag.Node, given []pag.Node) question {
	m, _ := s.Moments(context.Background(), 1) // only a context that ends can make it fail
	q := question{m, pag.Node(min(s.rank[x], s.rank[y])), pag.Node(max(s.rank[x], s.rank[y])), make([]pag.Node, len(given))}
	for i, z := range given {
		q.given[i] = pag.Node(s.rank[z])
	}
	slices.Sort(q.given)
	return q
}

// screen tests by the likelihood ratio, which reads no row. Whatever it assumes wrongly tends to make it reject,
// so it settles the question if it finds no dependence even among independent rows, and there is no interaction to miss.
func (s *Sample) screen(q question) (r Result, settled bool) {
	statistics := q.LikelihoodRatio(q.x, q.y, q.given)
	if r = s.strongest(statistics, 1); r.P < s.doubt || q.MayInteract(q.x, q.y, q.given) || q.Sparse(q.x, q.y, q.given) {
		return r, false
	}
	if effect := q.DesignEffect(q.x, q.y); effect > 1 {
		r = s.strongest(statistics, effect)
	}
	return r, true
}

// strongest tests by the smallest p-value of the components, with Šidák's correction.
func (s *Sample) strongest(statistics moments.Statistics, designEffect float64) Result {
	best, narrower, tried := Result{P: 1, Component: Linear}, 0, 0
	for i, c := range [...]moments.ChiSquared{statistics.Linear, statistics.Curved, statistics.Interaction} {
		if c.DF <= narrower {
			continue
		}
		r := Result{Statistic: c.Value / designEffect, DF: c.DF, Component: Linear + Component(i)}
		if r.P = survival(r.Statistic, r.DF); tried == 0 || r.P < best.P {
			best = r
		}
		narrower, tried = c.DF, tried+1
	}
	best.P, best.Thin = sidak(best.P, max(tried, 1)), thin(statistics.Curved.DF, int64(statistics.Spare/designEffect/2))
	best.Verdict = best.at(s.alpha)
	return best
}
