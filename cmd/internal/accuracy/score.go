package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

const (
	queriesPerModel = 20
	// realEffect is the least contrast that counts, so that "no effect" about a non-cause earns nothing.
	realEffect = 0.02
)

// score is what one answer says of one contrast, beside the truth.
type score struct {
	truth float64
	// identifiable says that the true PAG and the job's knowledge give a formula.
	identifiable bool
	identified   bool
	interval     result.Interval
}

func (s score) covered() bool { return s.interval[0]-1e-9 <= s.truth && s.truth <= s.interval[1]+1e-9 }

// signed reports whether the answer is identified, with an interval that has the truth's sign throughout.
func (s score) signed() bool {
	return s.identified && (s.truth > 0 && s.interval[0] > 0 || s.truth < 0 && s.interval[1] < 0)
}

func (s study) run(ctx context.Context, seed uint64) ([]score, error) {
	scores := make([][]score, s.models)
	err := parallel.For(ctx, 0, s.models, func(_, i int) error {
		rng := rand.New(rand.NewPCG(seed, uint64(i)))
		m, job := s.draw(rng), config.Default()
		if job.Queries = ask(rng, m); i%2 == 1 {
			job.Knowledge.Tiers = tiers(m)
		}
		t, err := m.sample(rng, s.rows)
		if err != nil {
			return err
		}
		p, err := plan.Bind(job, t)
		if err != nil {
			return err
		}
		scores[i], err = try(ctx, m, p)
		return err
	})
	return slices.Concat(scores...), err
}

// ask draws questions about every true cause of each variable and about one other variable. A third have a condition.
func ask(rng *rand.Rand, m model) []config.Query {
	g := m.graph()
	names, levelled := g.Names(), g.Observed().Minus(m.numeric())
	var queries []config.Query
	for y := range g.Observed().All() {
		for x := range g.DAG().Ancestors(pag.SetOf(y)).With(pag.Node(rng.IntN(len(names)))).Intersect(levelled).Without(y).All() {
			q := config.Query{Name: fmt.Sprint("q", len(queries)), Do: []string{names[x]}, Outcome: []string{names[y]}}
			if others := levelled.Without(x, y).Names(names); len(others) > 0 && rng.IntN(3) == 0 {
				q.Given = []string{others[rng.IntN(len(others))]}
			}
			queries = append(queries, q)
		}
	}
	rng.Shuffle(len(queries), func(i, j int) { queries[i], queries[j] = queries[j], queries[i] })
	return queries[:min(len(queries), queriesPerModel)]
}

// tiers returns the first quarter of a causal order, its middle and its last quarter.
func tiers(m model) [][]string {
	g := m.graph()
	var names []string
	for _, n := range slices.DeleteFunc(causalOrder(g.DAG()), g.Hidden.Has) {
		names = append(names, g.DAG().Name(n))
	}
	k := len(names) / 4
	return [][]string{names[:k], names[k : len(names)-k], names[len(names)-k:]}
}

func try(ctx context.Context, m model, p *plan.Plan) ([]score, error) {
	if p.Table.Width() != m.graph().Observed().Len() {
		return nil, nil // a column that is constant in the sample has been set aside, so the true PAG does not apply
	}
	learned, err := pipelines.Analyse(ctx, p, pipelines.Options{Workers: 1})
	if err != nil {
		return nil, err
	}
	ideal, err := identify.NewClass(m.graph().PAG(), p.Discovery.Knowledge)
	if err != nil {
		return nil, err
	}
	var scores []score
	for i, q := range p.Queries {
		// The contrast to judge is the last one at the commonest condition.
		counts := p.Table.Count(estimate.Columns(q.Given)...)
		given := counts.Cell(slices.Index(counts.N, slices.Max(counts.N)))
		truth := m.contrast(q.Query, given)
		answer, err := ideal.Identify(q.Query)
		if err != nil {
			return nil, err
		}
		if !math.IsNaN(truth) {
			scores = append(scores, score{truth, answer.Formula != nil, learned.Queries[i].Status == result.Identified, lastInterval(p.Table, learned.Queries[i], given)})
		}
	}
	return scores, nil
}

func lastInterval(t *dataset.Table, answer result.Query, given []dataset.Level) result.Interval {
	contrasts := answer.Contrasts
	if len(given) > 0 {
		v, _ := t.Var(answer.Given[0])
		contrasts = slices.DeleteFunc(slices.Clone(contrasts), func(c result.Contrast) bool { return c.Given[t.Name(v)] != t.Labels(v)[given[0]] })
	}
	return *contrasts[len(contrasts)-1].Interval
}
