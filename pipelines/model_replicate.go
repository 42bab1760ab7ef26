package pipelines

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// Replicate is the graph learned from a random half of the rows. A bootstrap
// sample would not do: it doubles a null χ² statistic, so its graphs are too dense.
type Replicate struct {
	Number int        `json:"number"`
	Class  []pag.Edge `json:"class"` // the PAG
	Graph  []pag.Edge `json:"graph"` // the same, with the marks of knowledge
}

// Replicates computes the job's replicates from one number up to another, of its
// HalfSamples. Each depends only on the plan and its number. A given graph has none.
func Replicates(ctx context.Context, p *plan.Plan, from, to int, o Options) ([]Replicate, error) {
	return newAnalysis(ctx, p, o).replicate(from, to)
}

// halfSampleStreams keeps these random streams apart from those of the estimates.
const halfSampleStreams = 0x68616c66 << 32

// From this many values on, the workers share one half at a time, so that memory does not grow with their number.
const largeTable = 1 << 24

func (a *analysis) replicate(from, to int) ([]Replicate, error) {
	if a.Graph != nil || from >= to {
		return nil, nil
	}
	// With the columns in the test's order, a half does not depend on their order in the file.
	order := a.test.Order()
	rank, vars := make([]pag.Node, len(order)), make([]dataset.Var, len(order))
	for i, n := range order {
		rank[n], vars[i] = pag.Node(i), dataset.Var(n)
	}
	sorted := a.test.Table().Select(vars...)
	o := a.Discovery
	o.Knowledge, o.Workers = o.Knowledge.Relabel(rank), 1
	atOnce := a.Workers
	if sorted.Distinct()*sorted.Width() > largeTable {
		atOnce, o.Workers = 1, a.Workers
	}
	replicates := make([]Replicate, to-from)
	err := a.each(HalfSamples, atOnce, len(replicates), func(i int) error {
		half, _ := sorted.Split(rand.New(rand.NewPCG(a.Resampling.Seed, halfSampleStreams+uint64(from+i))))
		learned, err := discovery.Learn(a.ctx, half, citest.New(half, a.Statistic, a.Alpha), o)
		if err == nil {
			replicates[i] = Replicate{from + i, learned.Class.Relabel(a.names, order).Edges(), learned.Graph.Relabel(a.names, order).Edges()}
		}
		return err
	})
	return replicates, err
}

// allReplicates returns those of the options, or else computes them.
func (a *analysis) allReplicates() ([]Replicate, error) {
	given := a.Replicates
	if len(given) == 0 {
		return a.replicate(0, a.HalfSamples)
	}
	if len(given) != a.HalfSamples {
		return nil, fmt.Errorf("the job has %d half-samples, and %d were passed", a.HalfSamples, len(given))
	}
	for i, r := range given {
		if r.Number != i || slices.ContainsFunc(slices.Concat(r.Class, r.Graph), a.isForeign) {
			return nil, fmt.Errorf("the replicate passed as number %d is not this job's", i)
		}
	}
	return given, nil
}

func (a *analysis) isForeign(e pag.Edge) bool {
	_, err := pag.ParseMarks(string(e.Marks))
	return err != nil || e.From == e.To || min(e.From, e.To) < 0 || int(max(e.From, e.To)) >= len(a.names)
}

func (a *analysis) graphOf(edges []pag.Edge) *pag.Graph {
	g := pag.New(a.names)
	for _, e := range edges {
		g.Add(e.From, e.Marks, e.To)
	}
	return g
}

// stability counts the kinds of edge of each pair that is adjacent in final or in a replicate.
func (a *analysis) stability(final *pag.Graph, replicates []Replicate) []result.Stability {
	if len(replicates) == 0 {
		return nil
	}
	var graphs []*pag.Graph
	pairs := map[pag.Pair]bool{}
	for _, r := range replicates {
		graphs = append(graphs, a.graphOf(r.Graph))
	}
	for _, g := range append(graphs, final) {
		for _, e := range g.Edges() {
			pairs[pag.PairOf(e.From, e.To)] = true
		}
	}
	var table []result.Stability
	for _, p := range slices.SortedFunc(maps.Keys(pairs), pag.Pair.Compare) {
		counts := map[pag.Marks]float64{}
		for _, g := range graphs {
			counts[g.Between(p.A, p.B)]++
		}
		var shares []result.Share
		for marks, n := range counts {
			shares = append(shares, result.Share{Marks: marks, Share: n / float64(len(graphs))})
		}
		slices.SortFunc(shares, func(s, t result.Share) int {
			return cmp.Or(cmp.Compare(t.Share, s.Share), cmp.Compare(s.Marks, t.Marks))
		})
		table = append(table, result.Stability{A: a.names[p.A], B: a.names[p.B], Shares: shares})
	}
	return table
}
