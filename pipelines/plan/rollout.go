package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// maxRolloutTimes is more than the hours of a year.
const maxRolloutTimes = 10_000

// trendNeeds checks the job's parallel trends against its table, and lists the covariates that they name.
func (b *binder) trendNeeds() (needs []need, err error) {
	for i, trend := range b.job.Knowledge.ParallelTrends {
		key := config.At("knowledge", "parallel_trends").Item(i)
		at := b.at(key)
		x, variableErr := b.node(at, trend.Variable)
		covariates, covariatesErr := b.nodes(key.At("given"), trend.Given)
		switch err := cmp.Or(variableErr, covariatesErr); {
		case err != nil:
			return nil, err
		case !b.table.HasUnits() || !b.table.HasTimes():
			return nil, at("parallel trends compare units over time; name their columns as data.unit and data.time")
		case b.table.Calendar().Len() > maxRolloutTimes:
			return nil, at("%s has more than %d different times, and units are compared at each; round it to days or weeks", b.table.Calendar().Name, maxRolloutTimes)
		case len(b.labels(x)) > 2:
			return nil, at("%s has %d levels, and a rollout has two: before and after; merge them with data.recode or data.bins", b.name(x), len(b.labels(x)))
		}
		for n := range covariates.All() {
			needs = append(needs, need{n, at, false})
		}
	}
	return needs, nil
}

// bindRollout gives a query its estimator, if parallel trends answer it: it asks about the rows that have started the treatment.
func (b *binder) bindRollout(q *Query) {
	if len(q.Among) != 1 {
		return
	}
	x := estimate.Columns(q.Do)[0]
	i := slices.IndexFunc(b.job.Knowledge.ParallelTrends, func(t config.Trend) bool { return dataset.Clean(t.Variable) == b.table.Name(x) })
	if i < 0 || !q.Per.Empty() {
		return
	}
	adoption := b.table.Adoption(x, q.Among[0])
	if adoption.Started < b.table.Adoption(x, 1-q.Among[0]).Started {
		return
	}
	traits, groups := b.traits(adoption.Starts)
	traits = traits.Minus(q.Outcome)
	if named := b.job.Knowledge.ParallelTrends[i].Given; named != nil {
		traits = pag.Set{}
		for _, name := range named {
			if v, kept := lookup(b.table, name); kept {
				traits = traits.With(pag.Node(v))
			}
		}
	}
	q.Rollout = &estimate.Rollout{Of: q.Query, On: q.Among[0], Covariates: traits.Minus(q.Do), Groups: groups}
}

// IsRollout reports whether parallel trends answer all of the job's queries that ask q.
func (p *Plan) IsRollout(q identify.Query) bool {
	return slices.ContainsFunc(p.Queries, func(own Query) bool { return own.Query == q }) &&
		!slices.ContainsFunc(p.Queries, func(own Query) bool { return own.Query == q && own.Rollout == nil })
}

// traits returns the columns that never change within a unit, less those that tell when or whether it starts.
// One of those may name groups of units that start together, such as the states of counties. It returns the coarsest.
func (b *binder) traits(starts []int32) (traits, groups pag.Set) {
	ever := make([]int32, len(starts))
	for unit, start := range starts {
		ever[unit] = start / dataset.Never
	}
	fewest, distinctStarts := math.MaxInt, len(slices.Compact(slices.Sorted(slices.Values(starts))))
	for _, name := range slices.Sorted(slices.Values(b.table.Names())) {
		v, _ := b.table.Var(name)
		values, fixed := b.table.Trait(v)
		if !fixed {
			continue
		}
		switch count, together := determines(values, starts); {
		case together && count > distinctStarts && count < fewest:
			fewest, groups = count, pag.SetOf(pag.Node(v))
		case !together:
			if _, tells := determines(values, ever); !tells || slices.Min(ever) == slices.Max(ever) {
				traits = traits.With(pag.Node(v))
			}
		}
	}
	return traits, groups
}

// determines reports whether units that share a value share a key, where most do share one. It also counts the values.
func determines(values []float64, keys []int32) (count int, ok bool) {
	seen, units := map[float64]int32{}, 0
	for unit, value := range values {
		if math.IsNaN(value) {
			continue
		}
		if key, known := seen[value]; known && key != keys[unit] {
			return 0, false
		}
		seen[value], units = keys[unit], units+1
	}
	return len(seen), 2*len(seen) <= units
}
