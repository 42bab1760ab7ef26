package pipelines

import (
	"context"
	"slices"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/plan"
)

// modelled returns the job with its graph, and with the evidence for and against that.
func modelled(ctx context.Context, p *plan.Plan, o Options) (*analysis, error) {
	a := newAnalysis(ctx, p, o)
	err := a.learn()
	if err != nil {
		return nil, err
	}
	in := robustness.Inputs{
		Table: p.Table, Test: a.test, Knowledge: p.Discovery.Knowledge, HiddenOdds: p.HiddenOdds, Copies: p.Copies,
		PAG: p.Graph, Learned: a.learned, Diagram: p.Diagram, SelectionBias: p.Discovery.SelectionBias,
		Level: p.Resampling.Level, Budget: a.budget(), Workers: o.Workers, Progress: o.Progress,
	}
	if a.learned != nil {
		in.PAG = a.learned.Class
	}
	if o.Progress != nil {
		o.Progress(discovery.Progress{Phase: Checking, Total: 1})
	}
	if in.SplitDoubts, err = a.examineTrials(); err != nil {
		return nil, err
	}
	if a.evidence, err = robustness.Gather(ctx, in); err != nil {
		return nil, err
	}
	if a.allCutShort() {
		return a, nil // each half would use up the budget again, and could change no status
	}
	if a.replicates, err = a.allReplicates(); err != nil {
		return nil, err
	}
	for _, r := range a.replicates {
		a.evidence.AddHalfSample(a.graphOf(r.Class))
	}
	return a, nil
}

// learn searches for the graph, unless the job gives it.
func (a *analysis) learn() (err error) {
	if a.Graph == nil {
		o := a.Discovery
		o.Budget, o.Workers, o.Progress = a.budget(), a.Workers, a.Progress
		a.learned, err = discovery.Learn(a.ctx, a.Table, a.test, o)
	}
	return err
}

// needsGraph reports whether the graph is more than a by-product: it is all that the job asks for, or some answer rests on it.
func (a *analysis) needsGraph() bool {
	questions := a.Questions()
	return len(questions) == 0 || a.Diagram == nil && slices.ContainsFunc(questions, func(q identify.Query) bool {
		_, known := identify.FromKnowledge(a.Discovery.Knowledge, q)
		return q.Do.Empty() || !known && !a.IsRollout(q)
	})
}

// budget returns the job's own, or a small one for a graph that is a by-product.
func (a *analysis) budget() int64 {
	if a.Discovery.Budget == discovery.AutoBudget && !a.needsGraph() {
		return discovery.SmallBudget
	}
	return a.Discovery.Budget
}

// allCutShort reports whether the search was cut short, and that within the scope of every question.
func (a *analysis) allCutShort() bool {
	return a.learned != nil && len(a.learned.Unfinished) > 0 && !slices.ContainsFunc(a.Questions(), func(q identify.Query) bool {
		_, cut := a.evidence.CutShort(a.evidence.Scope(q))
		return !cut
	})
}
