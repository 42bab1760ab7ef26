// Package pipelines takes a job to its result.
//
// [config.Load] reads a job file, [plan.Prepare] binds a job to its data, and
// [Analyse] runs the stages:
//
//  1. learn the graph, or take the given one, and test it against the data;
//  2. gather its rivals: the graphs that the data do not rule out;
//  3. identify each query and policy in the graph and in the rivals, which gives the status;
//  4. estimate it, with intervals that hold what the rivals say.
//
// The same plan gives the same result for any number of workers. Package batch
// runs many jobs and stores their results.
package pipelines

import (
	"context"
	"errors"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// Options change how a job runs, and never its result.
type Options struct {
	// Workers is the number of cores to use, or 0 for all.
	Workers int
	// Progress, if set, is called often, from one goroutine at a time.
	Progress func(discovery.Progress)
	// Replicates, if set, has all of the job's [Replicates], computed elsewhere.
	Replicates []Replicate
}

// The phases that follow the search's.
const (
	Checking    discovery.Phase = "checking"
	HalfSamples discovery.Phase = "half-samples"
	Answering   discovery.Phase = "answering"
)

// analysis is a job on its way to a result.
type analysis struct {
	*plan.Plan
	Options
	ctx      context.Context
	names    []string
	complete *dataset.Table // the rows from which the graph is learned or checked
	test     citest.Test
	learned  *discovery.Result // nil if the graph is given
}

func newAnalysis(ctx context.Context, p *plan.Plan, o Options) (*analysis, error) {
	complete := p.Table.Complete()
	if complete.Total() == 0 {
		return nil, errors.New("no row is complete; leave out the emptiest columns with data.columns, or keep missing values as a level with data.missing")
	}
	return &analysis{
		Plan: p, Options: o, ctx: ctx, names: p.Table.Names(),
		complete: complete, test: citest.New(complete, p.Statistic, p.Alpha),
	}, nil
}

// Discover returns the job's graph with the search's evidence. It neither checks the graph nor answers anything.
func Discover(ctx context.Context, p *plan.Plan, o Options) (*result.Result, error) {
	a, err := newAnalysis(ctx, p, o)
	if err != nil {
		return nil, err
	}
	return a.discover()
}

// Analyse runs the whole job. An effect that is not identified is an answer, not an error.
func Analyse(ctx context.Context, p *plan.Plan, o Options) (*result.Result, error) {
	a, err := newAnalysis(ctx, p, o)
	if err != nil {
		return nil, err
	}
	r, err := a.discover()
	if err != nil {
		return nil, err
	}
	c, err := a.convene()
	if err != nil {
		return nil, err
	}
	c.record(r)
	if r.Queries, err = c.answerQueries(); err != nil {
		return nil, err
	}
	if r.Policies, r.Differences, err = c.valuePolicies(); err != nil {
		return nil, err
	}
	for _, own := range p.Apart {
		if err := a.answerApart(r, own); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// answerApart replaces some answers by those from a graph of their own.
func (a *analysis) answerApart(r *result.Result, p *plan.Plan) error {
	own, err := Analyse(a.ctx, p, Options{Workers: a.Workers, Progress: a.Progress})
	if err != nil {
		return err
	}
	note := a.ownGraph(p, own.Data.GraphRows)
	for _, q := range own.Queries {
		q.Reasons = append(q.Reasons, note)
		r.Queries[slices.IndexFunc(r.Queries, func(old result.Query) bool { return old.Name == q.Name })] = q
	}
	for i, policy := range own.Policies {
		policy.Reasons = append(policy.Reasons, note)
		r.Policies[i], r.Differences = policy, own.Differences
	}
	return nil
}

func (a *analysis) discover() (*result.Result, error) {
	r := &result.Result{
		Format: result.Format, Level: a.Resampling.Level, Notices: a.Notices, Data: a.data(),
		Queries: []result.Query{}, Policies: []result.Policy{},
		Evidence: result.Evidence{
			Test: string(a.Statistic), Alpha: a.Alpha, Marks: []result.Orientation{}, Separations: []result.Test{},
		},
	}
	if a.Graph != nil {
		r.Graph = result.GraphOf(a.Graph)
		return r, nil
	}
	o := a.Discovery
	o.Workers, o.Progress = a.Workers, a.Progress
	var err error
	if a.learned, err = discovery.Learn(a.ctx, a.complete, a.test, o); err != nil {
		return nil, err
	}
	r.Graph = result.GraphOf(a.learned.Graph)
	a.recordSearch(&r.Evidence)
	return r, nil
}

func (a *analysis) data() result.Data {
	d := result.Data{Rows: a.Table.Total(), GraphRows: a.complete.Total()}
	for v := range dataset.Var(a.Table.Width()) {
		d.Variables = append(d.Variables, result.Variable{Name: a.Table.Name(v), Levels: a.Table.Labels(v), Missing: a.Table.MissingRows(v)})
	}
	return d
}
