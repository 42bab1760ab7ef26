package plan

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// apart groups the questions by the sparse columns that they name, and plans each group as a job of its own.
// It returns the plans that do without one of those columns, since a formula that used it would lose most rows.
func apart(p *Plan, whole, segment *dataset.Table) ([]*Plan, error) {
	var all pag.Set
	for _, q := range p.Questions() {
		all = all.Union(q.Variables())
	}
	sparse := sparseIn(p.Table, all).Union(entangled(p)) // which cost the graph in another way
	if sparse.Empty() {
		return nil, nil
	}
	var gaps []pag.Set
	var jobs []config.Job
	group := func(named pag.Set) *config.Job {
		if named = named.Intersect(sparse); !slices.Contains(gaps, named) {
			job := p.Job
			job.Queries, job.Policies = nil, nil
			gaps, jobs = append(gaps, named), append(jobs, job)
		}
		return &jobs[slices.Index(gaps, named)]
	}
	for i, q := range p.Queries {
		if q.AsksForDrivers() {
			continue // it is about every column
		}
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
		own, err := (&binder{job: job, table: segment, whole: whole}).plan(nil)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(sparse.Names(p.Table.Names()), func(name string) bool { return !slices.Contains(own.Table.Names(), name) }) {
			plans = append(plans, own)
		}
	}
	return plans, nil
}
