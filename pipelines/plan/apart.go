package plan

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// apartShare is the part of its own graph's rows below which a question gets that graph.
const apartShare = 0.5

// apart groups the questions by the columns with gaps that they name, and plans each group
// as a job of its own. It returns the plans whose graph gains enough rows by that.
func apart(p *Plan, segment *dataset.Table) ([]*Plan, error) {
	rows := float64(p.Table.Complete().Total())
	if rows >= apartShare*float64(p.Table.Total()) {
		return nil, nil
	}
	var gaps []pag.Set
	var jobs []config.Job
	group := func(named pag.Set) *config.Job {
		if named = incomplete(p.Table, named); !slices.Contains(gaps, named) {
			job := p.Job
			job.Queries, job.Policies = nil, nil
			gaps, jobs = append(gaps, named), append(jobs, job)
		}
		return &jobs[slices.Index(gaps, named)]
	}
	for i, q := range p.Queries {
		job := group(q.Variables())
		job.Queries = append(job.Queries, p.Job.Queries[i])
	}
	// Policies are compared on the same rows, so they stay together.
	if len(p.Policies) > 0 {
		var named pag.Set
		for _, policy := range p.Policies {
			named = named.Union(policy.Query().Variables())
		}
		group(named).Policies = p.Job.Policies
	}
	var plans []*Plan
	for _, job := range jobs {
		own, err := (&binder{job: job, table: segment}).plan(nil)
		if err != nil {
			return nil, err
		}
		if rows < apartShare*float64(own.Table.Complete().Total()) {
			plans = append(plans, own)
		}
	}
	return plans, nil
}
