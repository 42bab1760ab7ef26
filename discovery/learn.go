package discovery

import (
	"context"
	"errors"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/citest/moments"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery/internal/refine"
	"github.com/dopag/dopag/discovery/internal/score"
	"github.com/dopag/dopag/pag"
)

// Learn finds a legal PAG that obeys the knowledge and has a good penalised likelihood. One wrong test can mislead
// FCI about many marks; the likelihood weighs all the evidence at once. A table of labels starts from FCI's graph, and
// one with numbers or many gaps from a search over causal orders. The table must be the test's.
func Learn(ctx context.Context, t *dataset.Table, test citest.Test, o Options) (*Result, error) {
	if t.Width() == 0 {
		return nil, errors.New("there are no variables to learn a graph of")
	}
	s, err := newSearch(ctx, test, o)
	if err != nil {
		return nil, err
	}
	s.stepwise = o.Refine && !o.SelectionBias
	if complete := t.Complete(); moments.Numbers(t).Empty() && 10*complete.Total() >= 9*t.Total() {
		return s.fromFCI(score.NewTables(complete, t.CanonicalOrder()))
	}
	m, err := s.moments(t)
	if err != nil {
		return nil, err
	}
	if !s.stepwise {
		return s.fromFCI(score.NewCovariance(m))
	}
	return s.fromOrder(m)
}

// moments returns those of the test if it has them, so that they are computed once.
func (s *search) moments(t *dataset.Table) (*moments.Moments, error) {
	if sample, ok := s.source.(*citest.Sample); ok {
		return sample.Moments(s.ctx, s.Workers)
	}
	return moments.Of(s.ctx, t, s.Workers)
}

// conclude returns the result that has the class of a MAG. plain is the graph that the data gave without the knowledge.
func (s *search) conclude(mag, plain *pag.Graph, refined *refine.Search, level float64) (*Result, error) {
	final := pag.OrientClass(mag)
	class := s.restore(final.Graph)
	s.Knowledge.Mark(final)
	final.Close()
	reversed, err := s.rejectedMarks(plain, mag, level)
	if err != nil {
		return nil, err
	}
	r := s.result(final, s.conflicts(plain, reversed))
	r.Class, r.mag, r.refined = class, mag, refined
	return r, nil
}

// markUnsettled records the edges at the nodes whose trials the budget did not allow.
func (s *search) markUnsettled(refined *refine.Search, first []pag.Edge) {
	unsettled := refined.Unsettled()
	if unsettled.Empty() {
		return
	}
	for _, e := range append(refined.Diagram().MAG(s.g.Names()).Edges(), first...) {
		if unsettled.Has(e.From) || unsettled.Has(e.To) {
			s.cutShort(e.From, e.To)
		}
	}
}
