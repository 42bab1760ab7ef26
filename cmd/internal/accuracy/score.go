package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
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

// claim is what one answer says of one contrast.
type claim struct {
	identified, covered bool
	signed              bool // identified, with an interval that has the truth's sign throughout
}

// score is a claim from the data, beside the truth and the claim under the true PAG.
type score struct {
	truth          float64
	learned, ideal claim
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
	p.Graph = m.graph().PAG()
	ideal, err := pipelines.Analyse(ctx, p, pipelines.Options{Workers: 1})
	if err != nil {
		return nil, err
	}
	var scores []score
	for i, q := range p.Queries {
		// The contrast to judge is the last one at the commonest condition.
		counts := p.Table.Count(estimate.Columns(q.Given)...)
		given := counts.Cell(slices.Index(counts.N, slices.Max(counts.N)))
		truth := m.contrast(q.Query, given)
		if !math.IsNaN(truth) {
			scores = append(scores, score{truth, judge(p.Table, learned.Queries[i], given, truth), judge(p.Table, ideal.Queries[i], given, truth)})
		}
	}
	return scores, nil
}

func judge(t *dataset.Table, answer result.Query, given []dataset.Level, truth float64) claim {
	contrasts := answer.Contrasts
	if len(given) > 0 {
		v, _ := t.Var(answer.Given[0])
		contrasts = slices.DeleteFunc(slices.Clone(contrasts), func(c result.Contrast) bool { return c.Given[t.Name(v)] != t.Labels(v)[given[0]] })
	}
	low, high := contrasts[len(contrasts)-1].Interval[0], contrasts[len(contrasts)-1].Interval[1]
	identified := answer.Status == result.Identified
	return claim{identified, low-1e-9 <= truth && truth <= high+1e-9, identified && (truth > 0 && low > 0 || truth < 0 && high < 0)}
}

const heading = `| Models | Rows | Real effects | Identified | Their intervals miss | Signs settled, over the true graph's | Coverage of all answers |
|---|--:|--:|--:|--:|--:|--:|`

func summary(scores []score) string {
	real := slices.DeleteFunc(slices.Clone(scores), func(s score) bool { return math.Abs(s.truth) <= realEffect })
	count := func(among []score, test func(score) bool) (n float64) {
		for _, s := range among {
			if test(s) {
				n++
			}
		}
		return n
	}
	identified := count(real, func(s score) bool { return s.learned.identified })
	misses := count(real, func(s score) bool { return s.learned.identified && !s.learned.covered })
	signed, possible := count(real, func(s score) bool { return s.learned.signed }), count(real, func(s score) bool { return s.ideal.signed })
	return fmt.Sprintf("%d | %.0f | %.1f%% | %.0f%% | %.1f%%", len(real), identified, 100*misses/max(identified, 1), 100*signed/max(possible, 1),
		100*count(scores, func(s score) bool { return s.learned.covered })/float64(len(scores)))
}
